/** Chinese has no singular form, so it omits the `_one` keys. */
type Translation<English> = { [Key in keyof English as Key extends `${string}_one` ? never : Key]: string };

/** Defines the texts of one namespace. The type checker requires a translation of every key. */
export function defineTexts<const English extends Record<string, string>>(
  en: English,
  zh: Translation<English>,
) {
  return { en, zh };
}
