import './escaped-text.css';

/** Matches characters that are invisible, resemble a space or change the bidirectional order. */
const INVISIBLE_CHARACTER = /((?![ \t\n])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

const formatCodePoint = (character: string): string =>
  `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;

/** Renders `text` for review, with each invisible character replaced by its code point. */
export function EscapedText({ text }: { text: string }) {
  return text.split(INVISIBLE_CHARACTER).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <mark key={index} className="escaped-character">
        {formatCodePoint(part)}
      </mark>
    ),
  );
}
