/** The longest file name that all common file systems accept. */
export const MAX_NAME_BYTES = 255;
/** The format's limit, in characters. At four bytes per character, it exceeds `MAX_NAME_BYTES`. */
export const MAX_SKILL_NAME_LENGTH = 64;
export const RESERVED_ON_WINDOWS = /^(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\.|$)/i;

// Only names reserved by tools. `build`, `dist` and `vendor` are omitted, because they are also skill names.
export const VERSION_CONTROL_NAMES = ['.git', '.hg', '.svn', '.jj'];

export const DEPENDENCY_NAMES = new Set(
  [
    VERSION_CONTROL_NAMES,
    ['node_modules', 'bower_components', '.pnpm-store', '.yarn', '.next', '.nuxt', '.turbo'],
    ['.venv', 'venv', 'site-packages', '__pycache__', '__pypackages__', '.tox', '.nox', '.pixi'],
    ['.mypy_cache', '.pytest_cache', '.ruff_cache', '.gradle', '.terraform', '.direnv', '__macosx'],
  ].flat(),
);

/** Returns the lowercase words of `name`, in any script, joined by hyphens. */
export function slugifyName(name: string): string {
  const words = name
    .toLowerCase()
    .normalize()
    .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu);
  return words?.join('-') ?? '';
}

/** Converts `name` to a skill's directory name, which is valid on every platform. */
export function toSafeDirectoryName(name: string): string {
  const characters = Array.from(slugifyName(name) || 'skill').slice(0, MAX_SKILL_NAME_LENGTH);
  // `encodeURIComponent` writes each byte of a non-ASCII character as `%XX`.
  if (encodeURIComponent(characters.join('')).replace(/%../g, '.').length > MAX_NAME_BYTES) characters.pop();
  const slug = characters.join('').replace(/-$/, '');
  return RESERVED_ON_WINDOWS.test(slug) || DEPENDENCY_NAMES.has(slug) ? `${slug}-skill` : slug;
}

/** Whether the user-entered `name` is `currentName`, which need not be in the form of a new name. */
export function isSameName(name: string, currentName: string): boolean {
  return name.trim().normalize() === currentName.trim().normalize();
}
