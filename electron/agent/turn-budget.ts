import { TURN_LIMITS } from '../../shared/domain/chat.ts';

/** A step is one model reply, with its retries and the summary that may precede it. */
export class TurnBudget {
  #remainingSteps = TURN_LIMITS.steps;
  #remainingToolCalls = TURN_LIMITS.toolCalls;

  get isExhausted(): boolean {
    return this.#remainingSteps === 0 || this.#remainingToolCalls === 0;
  }

  /** Consumes one step. Returns false if either limit has been reached. */
  tryConsumeStep(): boolean {
    if (this.isExhausted) return false;
    this.#remainingSteps--;
    return true;
  }

  /** Consumes one tool call. Returns false if none remains. */
  tryConsumeToolCall(): boolean {
    if (this.#remainingToolCalls === 0) return false;
    this.#remainingToolCalls--;
    return true;
  }
}
