import type { LoadSource } from './chat.ts';

/** Whether a load is still sent to the model, or else what removed it from the context. */
export type ContextStatus = 'in-context' | 'compacted' | 'rewound' | 'sub-agent-ended';

/** One page of a skill or of one of its files. */
export interface RecordedLoad {
  seq: number;
  /** The current id, after any rename. */
  id: string;
  /** Relative to the top-level skill's directory, with `/`. */
  path: string;
  by: 'person' | 'model' | 'ranker' | 'sub-agent';
  tokens: number;
  contextStatus: ContextStatus;
  source?: LoadSource;
  /** The file's state since the load. Absent if it is unchanged. */
  fileStatus?: 'changed' | 'missing';
}

export interface LoadedSkill {
  id: string;
  name: string;
  loads: RecordedLoad[];
}

export interface AdvertisedSkill {
  id: string;
  /** In the instructions' list, or among a message's matches. */
  placement: 'listed' | 'matched';
  inContext: boolean;
}

export interface ChatSkillUsage {
  loadedSkills: LoadedSkill[];
  advertisedSkills: AdvertisedSkill[];
}

/** The number of chats that loaded a top-level skill, and the total tokens of those loads. */
export interface SkillUsage {
  id: string;
  chatCount: number;
  tokens: number;
}

/** A skill's entry in a list for the model. A small budget truncates the description, then the name. */
export interface ListedSkill {
  id: string;
  name: string;
  description: string;
}

/** The share of the selected model's skills budget that the model-invocable skills use. */
export interface BudgetUsage {
  budget: number;
  /** The token count of the skills section, excluding a message's matches. */
  tokens: number;
  skillCount: number;
  /** Absent while every skill is listed in full. */
  overflow?: BudgetOverflow;
}

export interface BudgetOverflow {
  /** The ids of the skills that are listed with their descriptions, and of those listed without. */
  describedIds: string[];
  undescribedIds: string[];
  /** The number of pinned skills whose descriptions did not fit the budget. */
  omittedPinCount: number;
}
