import type { Extension } from '@codemirror/state';
import { EditorView } from '@codemirror/view';

const applyOpacity = (colorVariable: string, percent: number) =>
  `color-mix(in srgb, var(${colorVariable}) ${percent}%, transparent)`;

const createUnderlineStyle = (colorVariable: string) => ({
  backgroundImage: 'none',
  paddingBottom: '0',
  textDecoration: `underline wavy ${applyOpacity(colorVariable, 75)} 1px`,
  textDecorationSkipInk: 'none',
  textUnderlineOffset: '3px',
});

const smallButtonStyle = {
  height: '24px',
  padding: '0 8px',
  border: '1px solid var(--border-strong)',
  borderRadius: 'var(--radius)',
  background: 'var(--bg-raised)',
  color: 'var(--text)',
  fontSize: '12px',
};

/** The CSS variables depend on the color scheme, so this theme covers both light and dark. */
const editorTheme = EditorView.theme({
  '&': { height: '100%' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--mono)', fontSize: '12.5px', lineHeight: '20px' },
  '.cm-content': { padding: '10px 0 48px', userSelect: 'text' },
  '.cm-line': { padding: '0 16px 0 4px' },
  '.cm-gutters': { border: 'none', background: 'var(--bg)', color: 'var(--muted)', fontSize: '11px' },
  '.cm-lineNumbers .cm-gutterElement': { minWidth: '40px', padding: '0 10px 0 8px' },
  '.cm-activeLine, .cm-activeLineGutter': { background: 'none' },
  '&.cm-focused .cm-activeLine': { background: 'var(--hover)' },
  '&.cm-focused .cm-activeLineGutter': { background: 'var(--hover)', color: 'var(--text)' },
  '.cm-cursor': { borderLeft: '2px solid var(--accent-text)', marginLeft: '-1px' },
  '.cm-selectionBackground': { background: 'var(--pressed)' },
  '&.cm-focused > .cm-scroller > .cm-selectionLayer .cm-selectionBackground': {
    background: applyOpacity('--accent', 28),
  },
  '&.cm-focused .cm-matchingBracket': { background: 'var(--pressed)' },
  '&.cm-focused .cm-nonmatchingBracket': { background: 'none' },
  '.cm-specialChar': { color: 'var(--danger)' },

  '.cm-panels': { zIndex: '1', background: 'var(--bg-sunken)', color: 'var(--text)' },
  '.cm-panels-top, .cm-panels-bottom': { borderColor: 'var(--border)' },
  '.cm-panel.cm-search': { padding: '4px 28px 4px 12px' },
  '.cm-panel.cm-search label': {
    display: 'inline-flex',
    alignItems: 'center',
    gap: '2px',
    fontSize: '12px',
    verticalAlign: 'middle',
  },
  '.cm-panel.cm-search .cm-textfield': { width: '130px' },
  '.cm-panel.cm-search [name=close]': { top: '6px', right: '10px', color: 'var(--muted)', fontSize: '16px' },
  '.cm-button, .cm-button:active, .cm-textfield': smallButtonStyle,
  '.cm-searchMatch': { background: applyOpacity('--warning', 22) },
  '.cm-searchMatch-selected': { background: applyOpacity('--warning', 45) },

  '.cm-tooltip': {
    overflow: 'hidden',
    border: 'none',
    borderRadius: '8px',
    background: 'var(--bg-raised)',
    boxShadow: 'var(--shadow)',
  },
  '.cm-tooltip.cm-tooltip-autocomplete > ul': { maxHeight: '250px', padding: '4px', fontSize: '12px' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': {
    padding: '0 8px',
    borderRadius: '4px',
    fontFamily: 'var(--mono)',
    lineHeight: '24px',
  },
  '.cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--accent-soft)', color: 'inherit' },
  '.cm-completionMatchedText': { color: 'var(--accent-text)', fontWeight: '700', textDecoration: 'none' },
  '.cm-completionDetail': {
    marginLeft: '12px',
    color: 'var(--muted)',
    fontFamily: 'system-ui',
    fontStyle: 'normal',
  },

  '.cm-lintRange-error': createUnderlineStyle('--danger'),
  '.cm-lintRange-warning': createUnderlineStyle('--warning'),
  '.cm-lintRange-info': { backgroundImage: 'none' },
  '.cm-diagnostic': { maxWidth: '420px', margin: '0', padding: '8px 12px', border: 'none' },
  '.cm-diagnosticAction': smallButtonStyle,

  '.cm-deletedChunk': { paddingLeft: '4px', background: 'var(--danger-soft)' },
  '.cm-deletedChunk .cm-chunkButtons': {
    position: 'static',
    display: 'flex',
    justifyContent: 'end',
    marginLeft: '-4px',
    padding: '4px 8px',
    background: 'var(--bg-sunken)',
    fontFamily: 'system-ui',
  },
  '.cm-deletedChunk .cm-chunkButtons button': { ...smallButtonStyle, cursor: 'default' },
  '&.cm-merge-b .cm-changedLine': { background: applyOpacity('--success', 8) },
  '&.cm-merge-b .cm-changedText': { background: applyOpacity('--success', 14) },
  '&.cm-merge-b .cm-deletedChunk .cm-deletedText': { background: applyOpacity('--danger', 14) },
  '.cm-collapsedLines': { background: 'var(--bg-sunken)', color: 'var(--muted)', fontFamily: 'system-ui' },
  '.cm-collapsedLines:before, .cm-collapsedLines:after': { display: 'none' },
});

/** Includes the nonce without which the Content Security Policy blocks CodeMirror's `<style>`. */
export const createThemeExtension = (): Extension => [
  EditorView.cspNonce.of(document.querySelector<HTMLElement>('meta[property=csp-nonce]')?.nonce ?? ''),
  editorTheme,
];
