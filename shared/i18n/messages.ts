import { appErrors } from './errors/app.ts';
import { chatErrors } from './errors/chat.ts';
import { evalErrors } from './errors/evals.ts';
import { libraryErrors } from './errors/library.ts';
import { localModelErrors } from './errors/local-models.ts';
import { previewErrors } from './errors/previews.ts';
import { sandboxErrors } from './errors/sandbox.ts';
import { skillErrors } from './errors/skills.ts';
import { sourceErrors } from './errors/sources.ts';
import { toolErrors } from './errors/tools.ts';
import { lintRules } from './lint-rules.ts';
import { promptTexts } from './prompts.ts';

export type Language = 'en' | 'zh';

/**
 * Maps each code to a template in each language. `{name}` is replaced with the parameter `name`. A segment in
 * `[[ ]]` is omitted when its parameter is absent, as in messages that were stored before the parameter existed.
 * `[[segment||fallback]]` is then replaced with `fallback`.
 */
export type Catalog = Record<string, Record<Language, string>>;

/** Chats and test results store codes and parameter names, so neither can be renamed or removed. */
export const catalog = {
  ...appErrors,
  ...chatErrors,
  ...evalErrors,
  ...libraryErrors,
  ...localModelErrors,
  ...previewErrors,
  ...sandboxErrors,
  ...skillErrors,
  ...sourceErrors,
  ...toolErrors,
  ...lintRules,
  ...promptTexts,
} satisfies Catalog;

export type MessageCode = keyof typeof catalog;
export type MessageParams = Record<string, string | number>;

/** An error, problem or finding. It is passed and stored as a code, and formatted where it is displayed. */
export interface Message {
  code: MessageCode;
  params?: MessageParams;
}

export function formatMessage({ code, params = {} }: Message, language: Language = 'en'): string {
  return catalog[code][language]
    .replace(
      /\[\[(.*?\{(\w+)\}.*?)\]\]/g,
      (_, segment: string, key: string) => segment.split('||')[params[key] ? 0 : 1] ?? '',
    )
    .replace(/\{(\w+)\}/g, (placeholder, key: string) => String(params[key] ?? placeholder));
}

export function getLocaleLanguage(locale: string): Language {
  return locale.toLowerCase().startsWith('zh') ? 'zh' : 'en';
}
