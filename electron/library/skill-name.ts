import { setFrontmatterField } from '../../shared/domain/frontmatter-edit.ts';
import { foldName } from '../../shared/domain/ids.ts';
import { encodeAsOriginal } from '../platform/save-file.ts';
import { decodeText } from '../platform/text.ts';
import { parseSkillMetadata } from '../skills/frontmatter/parse.ts';

// The `name` in a `SKILL.md` follows a rename only if it was the directory's name. Any other `name` is preserved.

/** Returns `''` if the `SKILL.md` `text` has no `name`. */
export function parseSkillName(text: string): string {
  return parseSkillMetadata(text, '').name;
}

/** Returns the `SKILL.md` `text` with `newName` as its `name`, if that is now one of `oldNames` in any letter case. */
function replaceSkillName(text: string, oldNames: string[], newName: string): string {
  const name = parseSkillName(text);
  const isOldName = name !== newName && oldNames.some((oldName) => foldName(oldName) === foldName(name));
  return isOldName ? setFrontmatterField(text, 'name', newName) : text;
}

/** Like `replaceSkillName`, and preserves the encoding. Returns `bytes` itself if the name is unchanged. */
export function replaceSkillNameInBytes(bytes: Buffer, oldNames: string[], newName: string): Buffer {
  const text = decodeText(bytes);
  const newText = replaceSkillName(text, oldNames, newName);
  return newText === text ? bytes : encodeAsOriginal(bytes, newText);
}
