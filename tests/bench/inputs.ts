const WORDS = {
  en: 'read the recipe and check each ingredient before shopping then scale portions for guests while noting allergies'.split(
    ' ',
  ),
  zh: '阅读 食谱 并 检查 每种 食材， 购物 之前 按照 人数 调整 份量， 同时 记录 过敏 情况。'.split(' '),
};

/** Returns at least `minBytes` of Markdown with headings, links and code. The output is determined by `seed`. */
export function generateBody(minBytes: number, language: keyof typeof WORDS = 'en', seed = 1): string {
  const vocabulary = WORDS[language];
  let state = seed;
  const sampleWord = () => vocabulary[(state = (state * 48_271) % 2_147_483_647) % vocabulary.length];
  const generateProse = (count: number) =>
    Array.from({ length: count }, sampleWord).join(language === 'en' ? ' ' : '');
  const sections: string[] = [];
  for (let size = 0; size < minBytes; size += Buffer.byteLength(sections.at(-1) ?? '')) {
    const step = sections.length;
    const code = `\`\`\`sh\npython scripts/plan.py --step ${step} --seed ${state}\n\`\`\``;
    sections.push(
      `## ${generateProse(3)}\n\n${generateProse(90)} See [the notes](references/notes.md#${step}).\n\n${code}\n\n`,
    );
  }
  return sections.join('');
}
