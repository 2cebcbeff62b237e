import i18next from 'i18next';
import { initReactI18next, useTranslation } from 'react-i18next';
import { formatMessage, type Language, type Message } from '../../shared/i18n/messages.ts';
import { alerts, app, common, desktop } from '../../shared/i18n/ui/app.ts';
import { cards, chat, composer, usage, restart } from '../../shared/i18n/ui/chat.ts';
import { files, steps } from '../../shared/i18n/ui/results.ts';
import { editor } from '../../shared/i18n/ui/editor.ts';
import { evals, triggers } from '../../shared/i18n/ui/evals.ts';
import { authoring, problems, history, routing, skills } from '../../shared/i18n/ui/library.ts';
import { preview } from '../../shared/i18n/ui/preview.ts';
import { erasure, localModels, mcp, settings } from '../../shared/i18n/ui/settings.ts';
import { sources } from '../../shared/i18n/ui/sources.ts';

const namespaces = {
  app,
  authoring,
  cards,
  chat,
  common,
  composer,
  desktop,
  alerts,
  editor,
  erasure,
  evals,
  files,
  history,
  localModels,
  mcp,
  preview,
  problems,
  usage,
  restart,
  routing,
  settings,
  skills,
  sources,
  steps,
  triggers,
};

declare module 'i18next' {
  interface CustomTypeOptions {
    interpolationPrefix: '{';
    interpolationSuffix: '}';
    resources: { translation: { [Name in keyof typeof namespaces]: (typeof namespaces)[Name]['en'] } };
  }
}

const getResources = (language: Language) => ({
  translation: Object.fromEntries(Object.entries(namespaces).map(([name, texts]) => [name, texts[language]])),
});

void i18next.use(initReactI18next).init({
  lng: 'en',
  resources: { en: getResources('en'), zh: getResources('zh') },
  initAsync: false,
  // Placeholders are `{name}`, as in the message catalogs and the prompts. React escapes what it renders.
  interpolation: { prefix: '{', suffix: '}', escapeValue: false },
});

export function setLanguage(language: Language): void {
  document.documentElement.lang = language === 'zh' ? 'zh-CN' : 'en';
  if (i18next.language !== language) void i18next.changeLanguage(language);
}

/** Formats an error, problem or finding in the current language. */
export function localizeMessage(message: Message): string {
  return formatMessage(message, i18next.language === 'zh' ? 'zh' : 'en');
}

/** Returns `localizeMessage`, and renders the calling component again when the language changes. */
export function useMessageFormatter(): typeof localizeMessage {
  useTranslation();
  return localizeMessage;
}
