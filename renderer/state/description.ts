import { AppError } from '../../shared/domain/errors.ts';
import {
  copyFrontmatterField,
  getFieldSource,
  setFrontmatterField,
} from '../../shared/domain/frontmatter-edit.ts';
import { sendRequest } from '../ipc/client.ts';
import type { DocumentModel, DocumentState } from './document-model.ts';

// The Tests tab has no copy of the description. It edits this field in the `DocumentModel` of `SKILL.md`.

const DESCRIPTION_KEY = 'description';

/** Returns the YAML source of the description in the current text, which is empty if there is none. */
export const getDescriptionSource = ({ editorState }: DocumentState): string =>
  getFieldSource(editorState.doc.toString(), DESCRIPTION_KEY);

export const isDescriptionUnsaved = (file: DocumentState): boolean =>
  file.isDirty && getDescriptionSource(file) !== getFieldSource(file.base.doc.toString(), DESCRIPTION_KEY);

/** Parses the description in the current text. */
export const readDescription = ({ state }: DocumentModel): Promise<string> =>
  sendRequest('triggers.parseDescription', { text: state.editorState.doc.toString() });

export function setDescription(model: DocumentModel, description: string): void {
  model.editText((text) => setFrontmatterField(text, DESCRIPTION_KEY, description.trim()));
}

/** Restores the saved description with its original formatting. Other unsaved changes stay. */
export function revertDescription(model: DocumentModel): void {
  model.editText((text) => copyFrontmatterField(text, model.state.base.doc.toString(), DESCRIPTION_KEY));
}

/**
 * Sets and saves `description`. Other unsaved changes stay unsaved. Resolves to false if the model has a
 * conflict or an error instead.
 */
export async function saveDescription(model: DocumentModel, description: string): Promise<boolean> {
  await model.reload();
  const applyDescription = (text: string) => setFrontmatterField(text, DESCRIPTION_KEY, description.trim());
  const text = applyDescription(model.state.base.doc.toString());
  if ((await sendRequest('triggers.parseDescription', { text })) !== description.trim())
    throw new AppError('description-not-set');
  setDescription(model, description);
  return model.save(applyDescription);
}
