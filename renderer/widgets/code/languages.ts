// Syntax highlighting for CodeMirror, shared by the editor and the preview.
import { javascript } from '@codemirror/lang-javascript';
import { json } from '@codemirror/lang-json';
import { markdown, markdownLanguage } from '@codemirror/lang-markdown';
import { python } from '@codemirror/lang-python';
import { yaml, yamlFrontmatter } from '@codemirror/lang-yaml';
import { HighlightStyle, LanguageSupport, StreamLanguage, syntaxHighlighting } from '@codemirror/language';
import { shell } from '@codemirror/legacy-modes/mode/shell';
import { tags } from '@lezer/highlight';
import { getFileExtension } from '../../../shared/domain/previews.ts';

/** Each pattern matches a file extension or the info string of a code fence. */
const CODE_LANGUAGES: [RegExp, LanguageSupport][] = [
  [/^ya?ml$/, yaml()],
  [/^(py|python)$/, python()],
  [/^([cm]?js|jsx|javascript)$/, javascript({ jsx: true })],
  [/^([cm]?ts|typescript)$/, javascript({ typescript: true })],
  [/^tsx$/, javascript({ typescript: true, jsx: true })],
  [/^json[cl]?$/, json()],
  [/^(sh|bash|zsh|shell)$/, new LanguageSupport(StreamLanguage.define(shell))],
];

const findCodeLanguage = (name: string) =>
  CODE_LANGUAGES.find(([pattern]) => pattern.test(name.toLowerCase()))?.[1];

const MAX_MARKDOWN_DEPTH = 40;
const MAX_INLINE_LENGTH = 5000;

/** Leaves deeper blocks and longer paragraphs unhighlighted, because parsing them can take quadratic time. */
const markdownLimits: NonNullable<Parameters<typeof markdown>[0]>['extensions'] = {
  parseBlock: [
    {
      name: 'DepthLimit',
      before: 'LinkReference',
      parse(context) {
        if (context.depth <= MAX_MARKDOWN_DEPTH) return false;
        context.nextLine();
        return true;
      },
    },
  ],
  parseInline: [
    {
      name: 'LengthLimit',
      before: 'Escape',
      parse: ({ offset, end }) => (end - offset > MAX_INLINE_LENGTH ? end : -1),
    },
  ],
};

const markdownSupport = yamlFrontmatter({
  content: markdown({
    base: markdownLanguage,
    codeLanguages: (name) => findCodeLanguage(name)?.language ?? null,
    completeHTMLTags: false,
    extensions: markdownLimits,
  }),
});

export const isMarkdown = (path: string): boolean => /^(md|markdown)$/.test(getFileExtension(path));

export const getLanguageSupport = (path: string): LanguageSupport | undefined =>
  isMarkdown(path) ? markdownSupport : findCodeLanguage(getFileExtension(path));

export const highlightExtension = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.heading, fontWeight: '700' },
    { tag: tags.strong, fontWeight: '700' },
    { tag: tags.emphasis, fontStyle: 'italic' },
    { tag: tags.strikethrough, textDecoration: 'line-through' },
    { tag: [tags.link, tags.url], color: 'var(--accent-text)' },
    { tag: [tags.keyword, tags.bool, tags.null], color: 'var(--code-keyword)' },
    { tag: [tags.string, tags.regexp, tags.monospace], color: 'var(--code-string)' },
    { tag: [tags.number, tags.typeName, tags.standard(tags.variableName)], color: 'var(--code-number)' },
    {
      tag: [tags.propertyName, tags.attributeName, tags.className, tags.function(tags.variableName)],
      color: 'var(--code-name)',
    },
    { tag: [tags.comment, tags.meta, tags.quote, tags.contentSeparator], color: 'var(--muted)' },
  ]),
);
