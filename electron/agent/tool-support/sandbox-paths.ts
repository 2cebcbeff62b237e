// Separate from sandbox-adapter.ts, so that the prefetch does not load the sandbox library.
import { prefetchSecretPaths } from '../../sandbox/file-system-policy.ts';
import { isRootEnabled, listFixedRoots, type ScanContext } from '../../skills/roots.ts';

/** Returns the sandbox's paths that are the same for every command in `workspace`. */
export function getWorkspacePaths(workspace: string, scanContext: ScanContext) {
  const { locations, hiddenDirectory } = scanContext;
  const roots = listFixedRoots(scanContext).map(({ id, path }) => ({
    path,
    isEnabled: isRootEnabled(scanContext, id),
  }));
  return { workspace, home: locations.home, dataDirectory: locations.data, roots, hiddenDirectory };
}

/** Does in the background what would delay the first confined command in a large `workspace`. Never rejects. */
export async function prefetchSandboxPaths(workspace: string, scanContext: ScanContext): Promise<void> {
  if (process.platform === 'win32') return;
  try {
    await prefetchSecretPaths(getWorkspacePaths(workspace, scanContext));
  } catch {
    // The first command repeats the search, and reports its error.
  }
}
