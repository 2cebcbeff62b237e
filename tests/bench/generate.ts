import { existsSync, mkdirSync, mkdtempSync, realpathSync, renameSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeDirectory, createSkillFile, writeTree, type Tree } from '../support/files/tree.ts';

/** Increment it when the generated content changes, to invalidate the cached directories. */
const FIXTURE_VERSION = 1;
const VOCABULARY_SIZE = 50_000;
const BODY_BYTES = 9000;
const SUPPORTING_FILES = [
  'LICENSE.txt',
  'references/guide.md',
  'references/api.md',
  'scripts/run.py',
  'assets/form.json',
];
const COMMON_WORDS =
  'the to and a of for in use with is when or if on that it this as from each file user'.split(' ');
const SYLLABLES = Array.from('bcdfghklmnprstvz').flatMap((first) =>
  Array.from('aeiou', (vowel) => first + vowel),
);

/** Returns the cached temporary directory `name`. On first use, `populate` fills it, and it is renamed atomically. */
export function ensureCachedDirectory(name: string, populate: (directory: string) => void): string {
  const cacheDirectory = join(realpathSync.native(tmpdir()), 'skillwright-bench');
  const directory = join(cacheDirectory, name);
  if (existsSync(directory)) return directory;
  console.error(`Preparing ${directory}`);
  mkdirSync(cacheDirectory, { recursive: true });
  const stagingDirectory = mkdtempSync(`${directory}-draft-`);
  try {
    populate(stagingDirectory);
    if (!existsSync(directory)) renameSync(stagingDirectory, directory);
  } finally {
    removeDirectory(stagingDirectory);
  }
  return directory;
}

function createWord(rank: number): string {
  let word = '';
  for (let remainder = rank * 37 + 80; remainder > 0; remainder = Math.floor(remainder / SYLLABLES.length))
    word += SYLLABLES[remainder % SYLLABLES.length];
  return COMMON_WORDS[rank] ?? word;
}

const WORDS = Array.from({ length: VOCABULARY_SIZE }, (_, rank) => createWord(rank));

/** Generates Zipf-distributed words, 20% of them from 40 topic words. The output is determined by `seed`. */
export function createTextGenerator(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1) >>> 1 || 1;
  const nextRandom = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const sampleZipf = (size: number) => Math.floor((size + 1) ** nextRandom()) - 1;
  const topic = Array.from(
    { length: 40 },
    () => WORDS[200 + Math.floor(nextRandom() ** 2 * (VOCABULARY_SIZE - 200))],
  );
  const sampleWord = () =>
    nextRandom() < 0.2 ? topic[sampleZipf(topic.length)] : WORDS[sampleZipf(VOCABULARY_SIZE)];
  return {
    topic,
    generateWords: (count: number) => Array.from({ length: count }, sampleWord).join(' '),
    generateChinese: (count: number) =>
      String.fromCodePoint(...Array.from({ length: count }, () => 0x4e00 + sampleZipf(3000))),
  };
}

/** Formats a YAML scalar by `index`: half are plain, the rest quoted, folded, literal or multi-line. */
function formatDescription(index: number, first: string, second: string): string {
  const styles = [
    `"${first} Use when: ${second}"`,
    `'${first} Use when: ${second}'`,
    `>-\n  ${first}\n  Use when ${second}`,
    `|\n  ${first}\n  Use when ${second}`,
    index % 20 < 10 ? `"${first} Use for \\"${second}\\""` : `${first}\n  Use when ${second}`,
  ];
  return styles[index % 10] ?? `${first} Use when ${second}`;
}

/** The skill depends only on `index`, not on the library size. One in 25 is in Chinese. */
export function generateSkill(index: number): { name: string; text: string } {
  const { topic, generateWords, generateChinese } = createTextGenerator(index);
  const generateProse = (count: number) =>
    index % 25 === 24 ? `${generateChinese(count * 2)}。` : `${generateWords(count)}.`;
  const name = `${topic[0]}-${topic[1]}-${index}`;
  const frontmatterLines = [
    `name: ${name}`,
    `description: ${formatDescription(index, generateProse(18), generateProse(22))}`,
    ...(index % 3 === 0
      ? ['license: MIT', 'metadata:', '  version: "1.2"', `  tags: [${topic[2]}, ${topic[3]}]`]
      : []),
    ...(index % 7 === 0 ? ['allowed-tools:', '  - Read', '  - Bash'] : []),
  ];
  let text = `---\n${frontmatterLines.join('\n')}\n---\n\n# ${generateWords(3)}\n\n`;
  while (Buffer.byteLength(text) < BODY_BYTES - 300) {
    const code = `\`\`\`sh\npython scripts/run.py --${generateWords(2)}\n\`\`\``;
    text += `## ${generateProse(3)}\n\n${generateProse(60)} See [the guide](references/guide.md).\n\n- ${generateProse(12)}\n- ${generateProse(12)}\n\n${code}\n\n`;
  }
  return { name, text: index % 50 === 7 ? text.replaceAll('\n', '\r\n') : text };
}

export interface GeneratedLibrary {
  count: number;
  /** Shared between runs, so a benchmark that modifies it must revert the modification. */
  workspace: string;
  /** The directory that contains the skills. Baseline tools scan the same path. */
  root: string;
  rootId: string;
}

/** Returns a workspace with one root of `count` skills of 9 KB, each with five supporting files. */
export function generateLibrary(count: number): GeneratedLibrary {
  const workspace = ensureCachedDirectory(`skills-${count}-v${FIXTURE_VERSION}`, (directory) => {
    for (let index = 0; index < count; index++) {
      const { name, text } = generateSkill(index);
      const supportingFiles = Object.fromEntries(
        SUPPORTING_FILES.map((path) => [path, `${path} of ${name}\n`]),
      );
      writeTree(join(directory, '.claude/skills', name), { 'SKILL.md': text, ...supportingFiles });
    }
  });
  return { count, workspace, root: join(workspace, '.claude/skills'), rootId: 'workspace/.claude/skills' };
}

/**
 * Returns a workspace of 200,000 files in 20,000 directories and 200 packages.
 * It has a first-level root, and a root in every tenth package.
 */
export function generateMonorepo(): string {
  return ensureCachedDirectory(`monorepo-v${FIXTURE_VERSION}`, (directory) => {
    const sources: Tree = Object.fromEntries(
      Array.from({ length: 10 }, (_, fileIndex) => [`file-${fileIndex}.ts`, '']),
    );
    writeTree(directory, { 'skills/release/SKILL.md': createSkillFile('release') });
    for (let index = 0; index < 200; index++) {
      const packageDirectory = join(directory, 'packages', `package-${index}`);
      for (let partIndex = 0; partIndex < 100; partIndex++)
        writeTree(join(packageDirectory, `src/area-${partIndex % 10}/part-${partIndex}`), sources);
      if (index % 10 === 0)
        writeTree(packageDirectory, {
          [`.agents/skills/build-${index}/SKILL.md`]: createSkillFile(`build-${index}`),
        });
    }
  });
}
