import type { ChatEvent, StoredEvent, ContextWindowSource } from '../../shared/domain/chat.ts';
import type { SkillCatalog } from '../library/skill-catalog.ts';
import type { ApprovalHandler } from './approvals/approval-handler.ts';
import type { ModelTier } from '../../shared/domain/models.ts';
import type { Model } from '../providers/model.ts';
import type { CommandTracker } from './command-changes/command-tracker.ts';
import type { Tool, ToolContext } from './tool-support/define-tool.ts';
import type { TurnBudget } from './turn-budget.ts';

/** The dependencies that the lead agent and the sub-agents of one run share. */
export interface RunContext {
  model: Model;
  skills: SkillCatalog;
  /** The workspace's real path. */
  workspace: string;
  /** The real path of the run's working directory, `$CHAT_DIR`. It exists. */
  chatDirectory: string;
  attachmentPaths: NonNullable<ToolContext['attachmentPaths']>;
  /** The text of the workspace's `AGENTS.md`. */
  instructions?: string;
  /** Whether ranking waits for the index of skill bodies. Set it in a process that has just started. */
  waitsForIndex?: boolean;
  /** Whether the ranker loads a clear best match itself for a small model. Defaults to the stored setting. */
  rankerLoads?: boolean;
  approvalHandler: ApprovalHandler;
  /** If set, it replaces every write, edit and command, including those that need no approval. */
  refuseMutatingCall?: () => Promise<never>;
  prefetchVersion?: ToolContext['prefetchVersion'];
  waitUntilWritable?: ToolContext['waitUntilWritable'];
  backUpFile: ToolContext['backUpFile'];
  recordVersion: ToolContext['recordVersion'];
  commandTracker?: CommandTracker;
  signal: AbortSignal;
}

/** The lead agent or a sub-agent. All agents of a run append to one log, and each reads only its own events. */
export interface Agent extends RunContext {
  isSubAgent: boolean;
  tier: ModelTier;
  /**
   * The tools of the latest request. `skill_search` is included only while the skills list exceeds its
   * budget.
   */
  tools: Tool[];
  /** The model's known limits. A rejected request lowers them for the rest of the run. */
  limits: { contextWindow: number; windowSource: ContextWindowSource; acceptsImages: boolean };
  budget: TurnBudget;
  getEvents: () => StoredEvent[];
  getLeadEvents: () => StoredEvent[];
  emit: (event: ChatEvent) => void;
  /**
   * Returns `id`, or a new id if `id` is empty or in use. Some servers reuse the same call ids in every
   * reply.
   */
  ensureUniqueCallId: (id: string) => string;
}
