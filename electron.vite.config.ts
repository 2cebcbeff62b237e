import { chmodSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import react from '@vitejs/plugin-react';
import { defineConfig } from 'electron-vite';
import { NONCE_PLACEHOLDER } from './electron/desktop/nonce-placeholder.ts';

const resolveProjectPath = (path: string) => resolve(import.meta.dirname, path);

/** The modules that every start of the app or the CLI imports, each at a different time. */
const STARTUP_MODULES = ['main', 'desktop/launch', 'desktop/desktop', 'cli/cli', 'cli/program'];

interface ModuleGraph {
  getModuleInfo(id: string): { importers: string[]; isEntry: boolean } | null;
}

/**
 * Names a chunk after the `STARTUP_MODULES` that statically import the module `id`. By default, every lazy import
 * would split those chunks further, and Node takes about 1 ms to load each file.
 */
function getStartupChunkName(id: string, graph: ModuleGraph): string | undefined {
  if (graph.getModuleInfo(id)?.isEntry) return undefined;
  const importerIds = new Set([id]);
  for (const importerId of importerIds)
    for (const nextId of graph.getModuleInfo(importerId)?.importers ?? []) importerIds.add(nextId);
  const importerPaths = new Set(importerIds.values().map((importerId) => resolve(importerId)));
  const names = STARTUP_MODULES.filter((name) =>
    importerPaths.has(resolveProjectPath(`electron/${name}.ts`)),
  );
  // Other modules keep the default chunks, since the CLI imports some lazily and must not load `electron` with them.
  return names.includes('cli/program') ? names.map((name) => basename(name)).join('-') : undefined;
}

export default defineConfig({
  main: {
    // npm sets this bit only when it links the command, and each build recreates the file.
    plugins: [
      { name: 'executable-cli', writeBundle: () => chmodSync(resolveProjectPath('out/main/cli.js'), 0o755) },
    ],
    build: {
      // Only `dependencies` are installed with the app. The rest are bundled, and so load in a fraction of the time.
      // `diff` is both bundled and installed: imports use the bundle, and one rare case requires the package.
      externalizeDeps: { exclude: ['diff'] },
      rolldownOptions: {
        input: {
          main: resolveProjectPath('electron/main.ts'),
          cli: resolveProjectPath('electron/cli/cli.ts'),
        },
        output: {
          codeSplitting: { groups: [{ name: getStartupChunkName, includeDependenciesRecursively: false }] },
        },
      },
    },
  },
  preload: {
    build: {
      // A sandboxed preload script can't be an ES module.
      rolldownOptions: {
        input: { preload: resolveProjectPath('electron/preload.ts') },
        output: { format: 'cjs' },
      },
    },
  },
  renderer: {
    root: resolveProjectPath('renderer'),
    plugins: [react()],
    html: { cspNonce: NONCE_PLACEHOLDER },
    build: {
      minify: true,
      // The default limit assumes a network, and this page loads from the disk.
      chunkSizeWarningLimit: 1500,
      rolldownOptions: {
        input: resolveProjectPath('renderer/index.html'),
        output: {
          // PDF.js imports its image decoders by their own names.
          assetFileNames: ({ names }) =>
            names[0]?.endsWith('_nowasm_fallback.js')
              ? 'assets/[name][extname]'
              : 'assets/[name]-[hash][extname]',
        },
      },
    },
  },
});
