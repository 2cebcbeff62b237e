/** The view in which the user resolves an alert: a chat, or the Tests tab of a top-level skill. */
export interface AlertTarget {
  kind: 'chat' | 'tests';
  workspaceId: number;
  /** The id of the chat or skill. */
  id: string;
}

/** A chat or test run that needs user attention. An `approval` is cleared when answered, others when viewed. */
export interface Alert extends AlertTarget {
  reason: 'approval' | 'failed' | 'step-limit';
  /** The chat's title or the skill's directory name. */
  title: string;
}

/** A target has at most one alert. */
export const getAlertKey = ({ kind, workspaceId, id }: AlertTarget): string => `${kind} ${workspaceId} ${id}`;
