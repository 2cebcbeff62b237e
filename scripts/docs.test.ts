import { existsSync, globSync, readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { expect, test } from 'vitest';

const projectDirectory = join(import.meta.dirname, '..');
const pages = globSync(['README*.md', 'CHANGELOG.md', 'docs/*.md'], { cwd: projectDirectory });

const readProse = (path) => readFileSync(path, 'utf8').replace(/^```[^]*?^```/gm, '');

/** Returns the heading anchors that GitHub generates for the file at `path`. */
const readAnchors = (path) =>
  [...readProse(path).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

function readRelativeLinks(page) {
  const prose = readProse(join(projectDirectory, page)).replace(/`[^`\n]*`/g, '');
  return [...prose.matchAll(/\]\((?!\w+:)([^)\s]+)\)/g)].map(([, link]) => link);
}

test.each(pages)('every relative link in %s resolves to a file and a heading', (page) => {
  const pagePath = join(projectDirectory, page);
  const brokenLinks = readRelativeLinks(page).filter((link) => {
    const [file, anchor] = link.split('#');
    const target = file ? resolve(dirname(pagePath), file) : pagePath;
    return !existsSync(target) || (anchor && !readAnchors(target).includes(anchor));
  });
  expect(brokenLinks).toEqual([]);
});

test.each(['README.md', 'README.zh-CN.md'])('%s lists every page', (readme) => {
  const linkedPages = readRelativeLinks(readme).map((link) => join(link));
  expect(pages.filter((page) => page !== readme && !linkedPages.includes(page))).toEqual([]);
});
