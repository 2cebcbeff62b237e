const TESTS = '\\.test\\.ts$';

const createRule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });
const toPackagePattern = (...names) => `(^|/)node_modules/(${names.join('|')})/`;

const FEATURES = ['library', 'editor', 'chat', 'evals', 'sources', 'settings'];

/**
 * The subdirectories of each directory, in rows. Each imports only from earlier rows, so directories in one
 * row don't import each other. `.` stands for the files directly in the directory.
 */
const LAYERS = {
  shared: [['i18n'], ['domain'], ['ipc']],
  'shared/i18n': [['errors', 'ui'], ['.']],
  electron: [
    ['platform'],
    ['store', 'providers', 'sandbox'],
    ['skills'],
    ['search', 'lint'],
    ['library'],
    ['sources'],
    ['agent'],
    ['chats', 'evals', 'mcp'],
    ['workers'],
    ['services'],
    ['desktop', 'cli'],
    ['.'],
  ],
  'electron/platform': [['secrets'], ['.']],
  'electron/store': [['migrations'], ['.']],
  'electron/providers': [['.'], ['hosted', 'local'], ['downloads']],
  'electron/skills': [['frontmatter'], ['.']],
  'electron/agent': [['approvals', 'media'], ['tool-support'], ['tools', 'command-changes'], ['.']],
  renderer: [['ipc', 'i18n'], ['ui'], ['state'], ['widgets'], ['features'], ['app'], ['.']],
  'renderer/ui': [['.'], ['markdown']],
  'renderer/features': [FEATURES],
};

function createLayerRules([parent, rows]) {
  const toPattern = (name) => (name === '.' ? `^${parent}/[^/]+$` : `^${parent}/${name}/`);
  const layerRules = rows.flatMap((row, rowIndex) =>
    row.map((name) =>
      createRule(
        `layer-${parent}/${name}`,
        'A directory imports only from the rows before its own in LAYERS.',
        { path: toPattern(name), pathNot: TESTS },
        { path: `^${parent}/`, pathNot: [name, ...rows.slice(0, rowIndex).flat()].map(toPattern) },
      ),
    ),
  );
  const unlistedRule = createRule(
    `unlisted-in-${parent}`,
    'Every subdirectory has a row in LAYERS.',
    { path: `^${parent}/`, pathNot: [TESTS, ...rows.flat().map(toPattern)] },
    {},
  );
  return [...layerRules, unlistedRule];
}

export default {
  forbidden: [
    ...Object.entries(LAYERS).flatMap(createLayerRules),
    createRule(
      'only-entry-points-in-electron',
      'Every other module belongs to a layer.',
      { path: '^electron/[^/]+$', pathNot: '^electron/(main|preload)\\.ts$' },
      {},
    ),
    createRule(
      'no-cycles',
      'Runtime imports form no cycle.',
      {},
      { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    ),
    createRule(
      'shared-is-pure',
      'shared/ runs in Node and in the renderer, so it imports only itself and zod.',
      { path: '^shared/', pathNot: TESTS },
      { pathNot: ['^shared/', toPackagePattern('zod')] },
    ),
    createRule(
      'renderer-does-not-import-main',
      'The renderer accesses the main process only through the bridge.',
      { path: '^renderer/', pathNot: TESTS },
      { path: '^electron/' },
    ),
    createRule(
      'renderer-has-no-node',
      'The renderer is sandboxed.',
      { path: '^renderer/', pathNot: TESTS },
      { dependencyTypes: ['core'] },
    ),
    createRule(
      'main-has-no-ui',
      'Code that runs in Node does not import the renderer.',
      { path: '^electron/' },
      { path: '^renderer/' },
    ),
    createRule(
      'electron-only-in-desktop',
      'Everything else runs on plain Node. The store tests mock the electron module.',
      { pathNot: ['^electron/(desktop/|main\\.ts$|preload\\.ts$)', '^tests/support/renderer/'] },
      { path: [toPackagePattern('electron'), '^electron$', '^electron/desktop/'] },
    ),
    createRule(
      'preload-is-only-the-bridge',
      'It runs before every page load, with more privileges than the page.',
      { path: '^electron/preload\\.ts$' },
      {
        pathNot: [toPackagePattern('electron'), '^electron$', '^shared/ipc/channels\\.ts$'],
        dependencyTypesNot: ['type-only'],
      },
    ),
    createRule(
      'runs-start-through-start-run',
      'Every run is assembled by startRun.',
      { pathNot: ['^electron/agent/start-run\\.ts$', TESTS, '^tests/'] },
      { path: '^electron/agent/turn\\.ts$' },
    ),
    createRule(
      'no-test-code-in-the-product',
      'Only tests import test helpers.',
      { pathNot: [TESTS, '^tests/'] },
      { path: ['^tests/', TESTS] },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
