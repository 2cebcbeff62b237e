import manifest from '../package.json' with { type: 'json' };

const { platform, arch } = process;
const isWindows = platform === 'win32';
const llamaTarget = `${{ darwin: 'mac', win32: 'win' }[platform] ?? platform}-${arch}`;

export const LINUX_EXECUTABLE = 'skillwright-app';

/**
 * electron-builder skips signing in a pull request, to protect certificates. Flipping the fuses invalidates Electron's
 * own signature, so that app would not start. The ad hoc signature uses no certificate.
 */
export const buildEnvironment = { CSC_FOR_PULL_REQUEST: 'true' };

/**
 * electron-builder's options. npm installs native code for the host only, so the package targets its platform
 * and architecture.
 */
export const configuration = {
  appId: manifest.appId,
  copyright: 'Skillwright contributors',
  extraMetadata: { author: { name: 'Skillwright contributors' } },
  artifactName: '${name}-${version}-${arch}.${ext}',
  directories: { buildResources: 'packaging' },
  icon: 'resources/icon.png',
  publish: null,
  // Every native module ships N-API binaries, which Electron loads as they are.
  npmRebuild: false,

  files: [
    'out',
    'LICENSE',
    '!**/node_modules/**/*.{map,d.cts,d.mts}',
    // Other architectures, and CUDA, which is 540 MB. Vulkan supports the same GPUs.
    `!node_modules/@node-llama-cpp/!(${llamaTarget}|${llamaTarget}-metal|${llamaTarget}-vulkan){,/**}`,
    '!node_modules/better-sqlite3/lib/{darwin,linux,linuxmusl,win32}-*.js',
    `!node_modules/better-sqlite3/prebuilds/!(${platform}-${arch}.node)`,
    // The sandbox is not used on Windows, and only Linux has a seccomp helper.
    '!node_modules/@anthropic-ai/sandbox-runtime/vendor/{srt-win,java-proxy-agent}',
    `!node_modules/@anthropic-ai/sandbox-runtime/vendor/seccomp/${platform === 'linux' ? `!(${arch})` : '*'}{,/**}`,
    // Files that only a build from source needs.
    '!node_modules/node-llama-cpp/{llama/gitRelease.bundle,templates}',
    '!node_modules/better-sqlite3/{deps,src}',
    '!node_modules/{typescript,@typescript}',
    // One encoding is used, through `require`.
    '!node_modules/gpt-tokenizer/{data,dist,esm,src,cjs/model}',
    '!node_modules/gpt-tokenizer/cjs/bpeRanks/!(o200k_base.js)',
  ],
  asarUnpack: [
    '**/*.node',
    'node_modules/@anthropic-ai/sandbox-runtime/vendor/seccomp/**',
    'node_modules/@node-llama-cpp/**',
    'node_modules/@vscode/ripgrep-*/**',
    'node_modules/trash/lib/*trash*',
  ],
  extraResources: [
    // Skills are real files, because shells and other programs read them. The prompts are bundled.
    { from: 'resources', to: 'shipped', filter: ['**', '!prompts'] },
    { from: `packaging/${isWindows ? 'windows' : 'unix'}`, to: 'bin' },
  ],

  electronFuses: {
    // The command line and the local model run the app's executable as Node.
    runAsNode: true,
    enableNodeOptionsEnvironmentVariable: false,
    enableNodeCliInspectArguments: false,
    onlyLoadAppFromAsar: true,
    enableEmbeddedAsarIntegrityValidation: true,
  },

  // deb.js builds the package from this directory.
  linux: { target: 'dir', executableName: LINUX_EXECUTABLE, category: 'Development' },
  // Signed ad hoc: without any signature, Apple silicon refuses to start it.
  mac: {
    target: 'dmg',
    category: 'public.app-category.developer-tools',
    identity: '-',
    hardenedRuntime: false,
  },
  win: { target: 'nsis' },
  nsis: { include: 'packaging/installer.nsh' },
};
