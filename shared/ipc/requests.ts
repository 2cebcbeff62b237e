import { appRequests, desktopRequests, workspaceRequests } from './app.ts';
import { chatFileRequests } from './chat-files.ts';
import { chatRequests, usageRequests, routingRequests } from './chat.ts';
import { editorRequests, lintRequests } from './editor.ts';
import { evalRequests, triggerRequests } from './evals.ts';
import { authoringRequests, historyRequests, libraryRequests, searchRequests } from './library.ts';
import { erasureRequests, localModelRequests, mcpRequests, providerRequests } from './settings.ts';
import { sourceRequests } from './sources.ts';

/** Every request that the renderer can make. The main process validates each input against its schema. */
export const requests = {
  ...appRequests,
  ...authoringRequests,
  ...chatFileRequests,
  ...chatRequests,
  ...desktopRequests,
  ...editorRequests,
  ...erasureRequests,
  ...evalRequests,
  ...historyRequests,
  ...libraryRequests,
  ...lintRequests,
  ...localModelRequests,
  ...mcpRequests,
  ...providerRequests,
  ...usageRequests,
  ...routingRequests,
  ...searchRequests,
  ...sourceRequests,
  ...triggerRequests,
  ...workspaceRequests,
};
