/** Returns `undefined` if `text` is not valid JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value at `path` in parsed JSON of unknown shape, or `undefined` if a step is missing. */
export function getAtPath(value: unknown, ...path: (string | number)[]): unknown {
  return path.reduce<unknown>(
    (parent, key) => (typeof parent === 'object' && parent ? Reflect.get(parent, key) : undefined),
    value,
  );
}

/** The objects in `value`. Empty if it is not an array. */
export function getRecords(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

/** Formats one UTF-16 code unit as `\uXXXX`, which is valid in both JSON and YAML. */
export function escapeCodeUnit(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
