import * as fc from 'fast-check';
import { dump, FAILSAFE_SCHEMA, load } from 'js-yaml';
import { expect, test } from 'vitest';
import { findFrontmatterEnd, parseSkillFile, parseSkillMetadata } from './parse.ts';
import { parseSimpleScalar } from '../../../shared/domain/frontmatter-edit.ts';
import { parseLongScalar } from './values.ts';

const assertProperty = (property, numRuns = 2000) => fc.assert(property, { seed: 1, numRuns });
const createStringArbitrary = (fragments, maxLength) =>
  fc.array(fc.constantFrom(...fragments), { maxLength, size: 'max' }).map((parts) => parts.join(''));

const specialFragments = [
  ...Array.from('ab 1菜🍜-?:,[]{}#&*!|>\'"%@`\\~\t\u0085\u00A0\u2028\uFEFF\x7F'),
  'word',
  ' ',
  ': ',
  '---',
];
const scalarArbitrary = createStringArbitrary(specialFragments, 6);
const fileArbitrary = createStringArbitrary(
  [
    ...specialFragments,
    '：',
    '\n',
    '\n',
    '\n',
    '\r\n',
    '\n  ',
    '\n---\n',
    '\n- ',
    '\nname: ',
    '\ndescription: ',
    '\nother:',
  ],
  25,
).chain((fragments) => fc.constantFrom(`---\n${fragments}`, `\n---\nname: ${fragments}`, fragments));

test('the fast path agrees with the YAML parser on all that it accepts', async () => {
  let acceptedCount = 0;
  await assertProperty(
    fc.property(scalarArbitrary, fc.constantFrom('', '"', "'"), (innerText, quote) => {
      const rawValue = quote + innerText + quote;
      const fastValue = parseSimpleScalar(rawValue);
      if (fastValue === undefined) return;
      acceptedCount++;
      expect(load(`key: ${rawValue}\n`, { schema: FAILSAFE_SCHEMA }).key).toBe(fastValue);
    }),
    10_000,
  );
  expect(acceptedCount).toBeGreaterThan(2000);
});

test('any output of a YAML serializer round-trips', async () => {
  await assertProperty(
    fc.property(
      createStringArbitrary([...specialFragments, '\n'], 30),
      fc.integer({ min: 10, max: 80 }),
      (description, lineWidth) => {
        const yaml = dump({ description, metadata: { description: 'nested' }, name: 'meals' }, { lineWidth });
        expect(parseSkillFile(`---\n${yaml}---\nBody`, 'directory')).toMatchObject({
          name: 'meals',
          description: description.trim(),
          body: 'Body',
        });
      },
    ),
  );
});

test('any text parses, and a sufficient prefix has the same metadata', async () => {
  await assertProperty(
    fc.property(fileArbitrary, fc.nat(60), (text, length) => {
      const {
        body,
        bodyStart,
        fields: _,
        findings: __,
        preamble: ___,
        ...metadata
      } = parseSkillFile(text, 'meals');
      expect(text.slice(0, bodyStart) + body).toBe(text);
      const prefix = text.slice(0, length);
      expect(parseSkillMetadata(findFrontmatterEnd(prefix) === undefined ? text : prefix, 'meals')).toEqual(
        metadata,
      );
    }),
  );
});

test('no fix changes the name, the description or the body', async () => {
  await assertProperty(
    fc.property(fileArbitrary, (text) => {
      const { name, description, preamble, body, findings } = parseSkillFile(text, 'meals');
      for (const { from, to, insert } of findings.flatMap(({ fix }) => fix ?? [])) {
        const fixedText = text.slice(0, from) + insert + text.slice(to);
        const fixedFile = parseSkillFile(fixedText, 'meals');
        expect(fixedFile).toMatchObject({ name, description });
        // The fix for a banner moves it to the start of the body.
        if (preamble === fixedFile.preamble) expect(fixedFile.body).toBe(body);
        else expect(fixedFile.body.replace(/\s/g, '')).toBe((preamble + body).replace(/\s/g, ''));
      }
    }),
  );
});

test('the long-scalar fast path agrees with the YAML parser', async () => {
  const line = fc.oneof(scalarArbitrary, fc.constantFrom('word', 'two words', 'a \\"b\\"'));
  const continuationArbitrary = fc
    .tuple(fc.constantFrom('\n  ', '\n  ', '\r\n  ', '\n   ', '\n'), line)
    .map((parts) => parts.join(''));
  const firstLineArbitrary = fc.oneof(
    fc.constantFrom('|', '>', '|-', '>-'),
    line,
    line.map((text) => `"${text}"`),
  );
  let acceptedCount = 0;
  await assertProperty(
    fc.property(
      firstLineArbitrary,
      fc.array(continuationArbitrary, { maxLength: 3 }),
      (firstLine, continuations) => {
        const rawValue = firstLine + continuations.join('');
        const value = parseLongScalar(rawValue);
        if (value === undefined) return;
        acceptedCount++;
        expect(load(`value: ${rawValue}\n`, { schema: FAILSAFE_SCHEMA })).toEqual({ value });
      },
    ),
    20_000,
  );
  expect(acceptedCount).toBeGreaterThan(1000);
});
