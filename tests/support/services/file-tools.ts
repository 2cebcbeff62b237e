import { readFileSync } from 'node:fs';
import { appendEvent } from '../../../electron/agent/event-log.ts';
import { editTool } from '../../../electron/agent/tools/edit.ts';
import { globTool } from '../../../electron/agent/tools/glob.ts';
import { grepTool } from '../../../electron/agent/tools/grep.ts';
import { readTool } from '../../../electron/agent/tools/read.ts';
import { writeTool } from '../../../electron/agent/tools/write.ts';
import type { Tool } from '../../../electron/agent/tool-support/define-tool.ts';
import { createHistory } from '../../../electron/library/history.ts';
import { backUpFile, revertFileChanges } from '../../../electron/chats/revert.ts';
import { ensureChatDirectory } from '../../../electron/platform/chat-directories.ts';
import type { ToolAction } from '../../../shared/domain/approvals.ts';
import type { Json, StoredEvent } from '../../../shared/domain/chat.ts';
import type { Tree } from '../files/tree.ts';
import { createTempSkills } from './skills.ts';

/** Creates the file tools in a temporary workspace. Every approval is granted unless `user.answer` throws. */
export function createTempFileTools(tree: Tree = {}) {
  const tempSkills = createTempSkills(tree);
  const { store, workspace, skills } = tempSkills;
  store.chats.add({ id: 'chat', workspaceId: workspace.id, title: '', updatedAt: 0, mode: 'ask' });
  const turn = { store, chatId: 'chat', turn: 0 };
  const chatDirectory = ensureChatDirectory(tempSkills.locations, 'chat');
  const history = createHistory(store);
  const approvalRequests: ToolAction[] = [];
  const user = { answer: (_action: ToolAction): unknown => undefined };

  /** Creates an agent with its own event log, and so its own record of files read. Its tools resolve to their output. */
  function createAgent(workspacePath = workspace.path) {
    const events: StoredEvent[] = [];
    const { signal } = new AbortController();
    const bindTool = (tool: Tool) => async (input: Json) => {
      const callId = `call-${events.length}`;
      appendEvent(events, { type: 'tool-call', callId, tool: tool.name, input, by: 'model' });
      const { output } = await tool.call(input, {
        callId,
        workspace: workspacePath,
        chatDirectory,
        skills,
        signal,
        getEvents: () => events,
        emit: (event) => void appendEvent(events, event),
        backUpFile: (change) => backUpFile(turn, change),
        recordVersion: history.recordVersion,
        async requestApproval(action) {
          approvalRequests.push(action);
          await user.answer(action);
        },
      });
      return output as string;
    };
    const [read, glob, grep, write, edit] = [readTool, globTool, grepTool, writeTool, editTool].map(bindTool);
    return { read, glob, grep, write, edit };
  }

  return {
    ...tempSkills,
    chatDirectory,
    ...createAgent(),
    createAgent,
    history,
    approvalRequests,
    user,
    turn,
    add: tempSkills.write,
    readBytes: (name: string) => readFileSync(tempSkills.getPath(name)),
    readText: (name: string) => readFileSync(tempSkills.getPath(name), 'utf8'),
    revertTurn: (seq = 0) => revertFileChanges({ ...turn, turn: seq }, workspace.path),
  };
}
