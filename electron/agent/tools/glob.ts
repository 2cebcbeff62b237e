import { join } from 'node:path';
import { z } from 'zod';
import { isChatDirectoryPath } from '../../../shared/domain/chat-files.ts';
import { AppError } from '../../../shared/domain/errors.ts';
import { isDirectory } from '../../platform/file-system.ts';
import { searchUnchangedTree } from '../tool-support/chat-directory-search.ts';
import { defineTool } from '../tool-support/define-tool.ts';
import { listFiles } from '../tool-support/ripgrep.ts';
import { assertVisible, createHiddenPathFilter } from '../tool-support/skill-access.ts';
import { resolveSearchPath, takePage, toDisplayPath } from '../tool-support/workspace-files.ts';
import description from '../../../resources/prompts/tools/glob.md?raw';

const MAX_PATHS = 200;

const NO_MATCHES_NOTE =
  'No files match. Links, files that git ignores and dependency folders are left out: to look in such a folder, give it as path.';

export const globTool = defineTool({
  name: 'glob',
  description,
  input: z.object({ pattern: z.string().min(1), path: z.string().nullish() }),
  async run({ pattern, path }, context, setDetails) {
    const { target: directory, glob } = resolveSearchPath(context, path, pattern);
    if (!isDirectory(directory.realPath))
      throw new AppError('not-a-folder', { path: directory.requestedPath });
    assertVisible(directory, context);
    const isHidden = createHiddenPathFilter(context);
    const listedPaths = await searchUnchangedTree(context.chatDirectory, directory, () =>
      listFiles(directory.realPath, context.signal, glob, isChatDirectoryPath(directory.path)),
    );
    const visiblePaths = listedPaths
      .filter((relativePath) => !isHidden(join(directory.realPath, relativePath)))
      .sort();
    if (visiblePaths.length === 0) return NO_MATCHES_NOTE;
    const paths = visiblePaths
      .slice(0, MAX_PATHS)
      .flatMap((relativePath) => toDisplayPath(context, join(directory.realPath, relativePath)) ?? []);
    const page = takePage(paths, MAX_PATHS);
    if (page.length < visiblePaths.length) {
      setDetails({ kind: 'partial' });
      page.push(
        `[${page.length} of ${visiblePaths.length} files. For the rest, narrow the pattern or the path.]`,
      );
    }
    return page.join('\n');
  },
});
