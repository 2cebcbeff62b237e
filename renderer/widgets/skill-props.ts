import type { Skill, SkillMutability, SkillDocument } from '../../shared/domain/skills.ts';

export interface SkillActionProps {
  workspaceId: number;
  /** The top-level skill. */
  skill: Skill;
  document: SkillMutability;
}

export interface SkillDialogProps extends SkillActionProps {
  onClose: () => void;
}

/** The props of each tab in the skill pane. `document` is a new object after each change on disk. */
export interface SkillTabProps {
  workspaceId: number;
  document: SkillDocument;
}
