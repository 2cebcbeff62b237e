import { createContext, use, type ComponentType } from 'react';
import type { SkillTabProps } from '../../widgets/skill-props.ts';

/** Components and actions of other features that the library shows. `app/` supplies them. */
export interface LibrarySlots {
  /** Rendered inside `Suspense`, so it can be lazy. `fileId` is the file to edit. */
  EditTab: ComponentType<SkillTabProps & { fileId: string }>;
  TestsTab: ComponentType<SkillTabProps>;
  FileTree: ComponentType<SkillTabProps>;
  ReplayBar: ComponentType;
  ImportMenuItem: ComponentType;
  ExportMenuItem: ComponentType<{ workspaceId: number; id: string }>;
  /** Deletes the nested skill or file `id`, and offers Undo. */
  deleteEntry: (workspaceId: number, id: string) => Promise<void>;
  startImport: (sources: string[]) => void;
}

export const LibrarySlotsContext = createContext<LibrarySlots | undefined>(undefined);

export function useLibrarySlots(): LibrarySlots {
  const slots = use(LibrarySlotsContext);
  if (!slots) throw new Error('useLibrarySlots must be called inside LibraryView.');
  return slots;
}
