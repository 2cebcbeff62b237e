import * as fc from 'fast-check';
import { createElement } from 'react';
import { renderToStaticMarkup } from 'react-dom/server';
import { expect, test } from 'vitest';
import '../../i18n/i18n.ts';
import { Blocks } from './Blocks.tsx';
import { highlightCode } from './highlight.ts';
import { findReferences, splitBlocks } from './parser.ts';

const renderMarkdown = (text: string, isStreaming = false) =>
  renderToStaticMarkup(createElement(Blocks, { text, isStreaming }));

const createTable = (columnCount: number, row: string, rowCount: number) =>
  `${'|a'.repeat(columnCount)}\n${'|-'.repeat(columnCount)}\n${`${row}\n`.repeat(rowCount)}`.trimEnd();

test.each([
  ['1,000 nested lists', `${'- '.repeat(1000)}x`],
  ['40 KB of nested lists', `${'- '.repeat(20_000)}x`],
  ['nested ordered lists', `${'1. '.repeat(13_000)}x`],
  ['nested quotes', `${'>'.repeat(40_000)}x`],
  ['nested footnotes', `${'[^a]: '.repeat(7000)}x`],
  ['nested emphasis', `${'*a **a '.repeat(3000)}x${' a** a*'.repeat(3000)}`],
  ['a huge table', createTable(20, '|b'.repeat(20), 2000)],
  ['a table of missing cells', createTable(250, 'b', 250)],
])('%s is plain text, and the blocks around it are not', (_, block) => {
  const source = block.replaceAll('>', '&gt;');
  expect(renderMarkdown(`# Before\n\n${block}\n\n# After`)).toContain(
    `<h1>Before</h1><p class="markdown-source">${source}</p><h1>After</h1>`,
  );
});

test.each([
  ['brackets', `${'['.repeat(100_000)}a${']'.repeat(100_000)}`],
  ['images', `${'!['.repeat(40_000)}a${'](b)'.repeat(40_000)}`],
  ['unclosed links', '[a](<b'.repeat(40_000)],
  ['unclosed paths with spaces', '[a](b c.d '.repeat(20_000)],
  ['unmatched emphasis', '*a_ '.repeat(50_000)],
  ['backticks', Array.from({ length: 600 }, (_, index) => `a${'`'.repeat(index)}`).join('')],
  ['addresses', 'a@b.co www.a.b.'.repeat(15_000)],
  ['footnote labels', `[^a]: b\n\n${'[^'.repeat(100_000)}`],
  ['code blocks', '```\n```\n'.repeat(25_000)],
  ['tables', `${createTable(250, 'b', 250)}\n\n`.repeat(130)],
])('200 KB of %s renders with a bounded element count, also while streaming', (_, text) => {
  const html = renderMarkdown(`${text}\nEND`, true);
  expect(html).toContain('END');
  expect(html.split('<').length).toBeLessThan(50_000);
});

test.each([
  ['a\nb  \nc', '<p>a\nb<br/>\nc</p>'],
  ['3. a\n\n   more\n\n4. b', '<ol start="3"><li><p>a</p><p>more</p></li><li><p>b</p></li></ol>'],
  ['- [x] done', 'checked=""/> done</li>'],
  ['|a|\n|-:|\n|b<br>c|', '<td style="text-align:right">b<br/>c</td>'],
  ['**注意：**这是~~旧~~', '<strong>注意：</strong>这是<s>旧</s>'],
  ['<script>a</script>', '<p>&lt;script&gt;a&lt;/script&gt;</p>'],
  ['[a](javascript:b)', '<p><span>a</span></p>'],
  ['README.md, www.example.com/a.', 'README.md, <a href="http://www.example.com/a"'],
  ['[a]\n\nb\n\n[a]: https://example.com', '<a href="https://example.com"'],
  ['a[^1]\n\n[^1]: Note', '<sup>1</sup></p><div class="markdown-footnote"><span>1.</span><div><p>Note</p>'],
  ['````md\n```\n\nb\n```\n````', '<code>```\n\nb\n```</code>'],
])('%j renders %j', (text, expectedHtml) => {
  expect(renderMarkdown(text)).toContain(expectedHtml);
});

test.each([
  ['a very long line', 'let a = 1; '.repeat(1000)],
  ['deep nesting', '`${\n'.repeat(5000)],
])('code with %s is not highlighted', (_, code) => {
  expect(highlightCode(code, 'js')).toBe(code);
});

test.each([
  ['[a](Q1 report.xlsx) ![b]($CHAT_DIR/sales (1).png)', ['Q1%20report.xlsx'], ['$CHAT_DIR/sales%20(1).png']],
  ['[a](<a b.md>) [b](b.md "A title") [c](c.md) and (d.md)', ['a%20b.md', 'b.md', 'c.md'], []],
  ['![a][chart]\n\n[chart]: chart.png', [], ['chart.png']],
  ['`![a](a.png)` and f[0](a + b.size)\n\n```\n![a](a.png)\n```', [], []],
])('%j links to %j and shows %j', (text, links, images) => {
  expect(findReferences(text)).toEqual({ links, images });
});

test('unclosed syntax is closed only while streaming', () => {
  expect([renderMarkdown('**a', true), renderMarkdown('**a')]).toEqual([
    '<p><strong>a</strong></p>',
    '<p>**a</p>',
  ]);
});

test('the blocks concatenate to the input', async () => {
  const unit = fc.constantFrom('a', '\n', '```', '~~~', '- ', '  ', '> ', '[a]: b', '[^a]: ', '菜');
  const property = fc.property(fc.string({ unit }), (content) => {
    const markdown = `${content}\n\nend`;
    expect(
      splitBlocks(markdown)
        .blocks.map(({ text }) => text)
        .join('\n'),
    ).toBe(markdown);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});
