import { useTranslation } from 'react-i18next';
import { isSameName, slugifyName, toSafeDirectoryName } from '../../shared/domain/file-names.ts';
import { TextField } from '../ui/Field.tsx';

interface DirectoryNameFieldProps {
  label: string;
  value: string;
  /** The skill's current directory name, which is accepted without conversion. */
  currentName?: string;
  onChange: (value: string) => void;
}

/** Returns the directory name that the main process derives from `name`, or `''` if it rejects `name` as blank. */
export function previewDirectoryName(name: string): string {
  return slugifyName(name) && toSafeDirectoryName(name);
}

/** A field for a skill's directory name. If the entered text will be converted, it shows the result. */
export function DirectoryNameField({ currentName = '', ...field }: DirectoryNameFieldProps) {
  const { t } = useTranslation();
  const name = isSameName(field.value, currentName) ? '' : previewDirectoryName(field.value);
  return (
    <TextField
      {...field}
      hint={
        name && name !== field.value ? t('authoring.convertedName', { name }) : t('authoring.directoryHint')
      }
      spellCheck={false}
      onFocus={({ target }) => target.select()}
    />
  );
}
