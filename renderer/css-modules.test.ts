import { globSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const findFiles = (pattern: string) =>
  globSync(pattern, { cwd: import.meta.dirname }).map((path) => join(import.meta.dirname, path));
const findCaptures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]);

/** Returns `<stylesheet path>: <class name>` for each local class in the CSS Module at `path`. */
function listDefinedClasses(path: string): string[] {
  const css = readFileSync(path, 'utf8').replace(/\/\*.*?\*\/|:global\(.*?\)/gs, '');
  return findCaptures(css, /\.([a-z][\w-]*)/gi).map((name) => `${path}: ${name}`);
}

/** Returns `<stylesheet path>: <class name>` for each CSS Module class that the source file at `path` reads. */
function listReferencedClasses(path: string): string[] {
  const source = readFileSync(path, 'utf8');
  return [...source.matchAll(/^import (\w+) from '(.+\.module\.css)'/gm)].flatMap(([, binding, specifier]) =>
    findCaptures(source, new RegExp(`\\b${binding}\\.(\\w+)`, 'g')).map(
      (name) => `${join(dirname(path), specifier)}: ${name}`,
    ),
  );
}

const definedClasses = new Set(findFiles('**/*.module.css').flatMap(listDefinedClasses));
const referencedClasses = new Set(findFiles('**/*.{ts,tsx}').flatMap(listReferencedClasses));

test('every class that a component reads is defined in its CSS Module', () => {
  expect(referencedClasses.size).toBeGreaterThan(0);
  expect([...referencedClasses.difference(definedClasses)]).toEqual([]);
});

test('every local class is read by a component, so no global class lacks :global()', () => {
  expect([...definedClasses.difference(referencedClasses)]).toEqual([]);
});

test('every global class that a component or a CSS Module references is defined in ui/', () => {
  const readFiles = (pattern: string) => findFiles(pattern).map((path) => readFileSync(path, 'utf8'));
  const globalClasses = new Set(
    readFiles('ui/**/*.css').flatMap((css) => findCaptures(css, /\.([a-z][\w-]*)/gi)),
  );
  const selectorClasses = readFiles('**/*.module.css').flatMap((css) =>
    findCaptures(css, /:global\(\.([\w-]+)\)/g),
  );
  const attributeClasses = readFiles('**/*.tsx')
    .flatMap((source) => findCaptures(source, /className=(?:"|\{`)([^"`]*)/g))
    .flatMap((value) => value.replaceAll(/\$\{.*?\}/gs, '').match(/\S+/g) ?? []);

  expect([...new Set([...selectorClasses, ...attributeClasses]).difference(globalClasses)]).toEqual([]);
});

test('every stylesheet outside ui/ is a CSS Module', () => {
  const stylesheets = findFiles('{app,features,widgets}/**/*.css');
  expect(stylesheets.filter((path) => !path.endsWith('.module.css'))).toEqual([]);
});
