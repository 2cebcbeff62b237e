// Converts stored events from the formats of earlier releases. No other module knows those formats.
import type { StoredEvent, ToolResult } from '../../shared/domain/chat.ts';
import { isRecord } from '../../shared/domain/json.ts';
import type { SkillResult } from '../../shared/domain/skills.ts';
import {
  getErrorStatus,
  getSkillDetails,
  type CommandDetails,
  type ToolDetails,
  type ToolStatus,
} from '../../shared/domain/tool-results.ts';

/** A result as version 0.1.0 stored it, with no `status` or `details`. */
type LegacyResult = Omit<ToolResult, 'status'> & { failed: boolean; cutOff?: 'stopped' | 'interrupted' };

interface CallState {
  tool: string;
  approval?: 'pending' | 'denied' | 'granted';
}

const COMMAND_TRAILER =
  /\n\[(?:Exit code (?<exitCode>-?\d+)|Ended by (?<signal>\w+)|(?<timeout>Ended at the time limit .*)|Stopped before it finished\.)\]$/;

/** Adds `status` and `details` to the tool results in `events` that lack them, in place. */
export function upgradeLegacyEvents(events: StoredEvent[]): StoredEvent[] {
  const calls = new Map<string, CallState>();
  for (const event of events) {
    if (event.type === 'tool-call') calls.set(event.callId, { tool: event.tool });
    if (!('callId' in event)) continue;
    const call = calls.get(event.callId) ?? { tool: '' };
    if (event.type === 'approval') call.approval = 'pending';
    if (event.type === 'answer') call.approval = event.answer.verdict === 'no' ? 'denied' : 'granted';
    if (event.type !== 'tool-result' || event.status) continue;
    const result = event as unknown as LegacyResult;
    const details = inferDetails(result, call);
    Object.assign(event, { status: inferStatus(result, call) }, details && { details });
  }
  return events;
}

function inferStatus({ failed, cutOff, reason }: LegacyResult, { approval }: CallState): ToolStatus {
  if (!failed) return 'completed';
  if (approval === 'denied') return 'denied';
  if (cutOff) return cutOff === 'stopped' ? 'cancelled' : 'interrupted';
  return getErrorStatus(reason);
}

function inferDetails(result: LegacyResult, call: CallState): ToolDetails | undefined {
  if (call.tool === 'shell') return inferCommandDetails(result, call);
  const { output } = result;
  const isSkillLoad = call.tool === 'skill' && isRecord(output) && typeof output.id === 'string';
  return isSkillLoad ? getSkillDetails(output as unknown as SkillResult) : undefined;
}

function inferCommandDetails(
  { output, failed, cutOff }: LegacyResult,
  { approval }: CallState,
): CommandDetails | undefined {
  const trailer = typeof output === 'string' ? COMMAND_TRAILER.exec(output)?.groups : undefined;
  if (!failed) {
    if (trailer?.signal) return { kind: 'command', signal: trailer.signal };
    return { kind: 'command', exitCode: Number(trailer?.exitCode ?? 0) };
  }
  if (trailer) return { kind: 'command', ...(trailer.timeout && { timedOut: true }) };
  const mayHaveStarted = cutOff === 'interrupted' && (approval ?? 'granted') === 'granted';
  return mayHaveStarted ? { kind: 'command' } : undefined;
}
