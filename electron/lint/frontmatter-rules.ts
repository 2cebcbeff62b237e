import { CJK_LETTERS } from '../../shared/domain/message-syntax.ts';
import type { Finding } from '../../shared/domain/skills.ts';
import type { Field } from '../../shared/domain/frontmatter-block.ts';
import type { SkillFile } from '../skills/frontmatter/parse.ts';
import { NOT_A_STRING } from '../skills/frontmatter/values.ts';
import { readYaml } from '../skills/frontmatter/yaml.ts';
import type { LintSource } from './context.ts';

const toAlternation = (words: string) => words.trim().split(/\s+/).join('|');

/** Words that introduce a condition for using the skill. */
const TRIGGER_WORD = new RegExp(
  String.raw`\b(?:when(?:ever)?|if|before|after|during|while|trigger\w*|invoke\w*|activate\w*|use[ds]?|for)\b|` +
    toAlternation(`时 時 当 當 如果 若 用于 用於 用来 用來 适用 適用 适合 適合 触发 觸發 场景 場景 需要 使用
      とき 場合 際 たら なら ため 向け 使う 使い 利用 用の トリガー`),
  'i',
);

const TASK_VERBS =
  toAlternation(`access add analy[sz]e answer apply ask assess audit automate brainstorm build calculate
  capture check choose clean compare compile compute configure connect convert create debug define delete deploy
  design detect develop diagnose discover download draft draw edit estimate evaluate execute explain explore export
  extract fetch fill find fix format generate identify implement import improve inspect install integrate
  investigate launch list look maintain make manage map master measure merge migrate monitor optimi[sz]e organi[sz]e parse perform
  plan prepare process produce publish query read record refactor remove render research resolve retrieve review
  rewrite route run scaffold scan search send set show simulate solve suggest summari[sz]e sync test track train transform
  translate troubleshoot turn update upgrade upload validate verify visuali[sz]e write`);
/** First words of a description that name no task. */
const GENERIC_FIRST_WORDS = toAlternation(
  'helps assists does provides offers contains is has this various tools utilities skills',
);

/** A task implies its trigger: "Formats C# files" applies when C# files need formatting. */
const TASK_PHRASE = new RegExp(
  String.raw`^(?:\w+ly )?(?!(?:${GENERIC_FIRST_WORDS})\b)[a-z]+[^\Wsiu]s,? \S|\b(?:${TASK_VERBS})(?:e?s)?,? \S|\b[a-z]{3,}ing \S|` +
    toAlternation(`生成 创建 建立 编写 撰写 分析 检查 审查 转换 翻译 整理 规划 计划 安排 制定 制作 查询 搜索 提取 修复
      部署 测试 设计 总结 计算 处理 管理 优化 格式化 把 将 將 創建 編寫 檢查 轉換 翻譯 規劃 處理
      作成 抽出 構築 評価 改善 変換 分類 処理 設計 を する ます`),
  'i',
);

/** A longer description has enough words for a model to match requests, regardless of its phrasing. */
const MAX_CHECKED_DESCRIPTION_LENGTH = 100;
const CJK_LETTER = new RegExp(`[${CJK_LETTERS}]`, 'gu');
/** The word lists cover English, Chinese and Japanese. Descriptions in other languages are not reported. */
const OTHER_LANGUAGE_LETTER = /[^\P{L}a-z\p{sc=Han}\p{scx=Hiragana}\p{scx=Katakana}]/iu;
const OTHER_LANGUAGE_WORD =
  /\b(?:de|del|des|el|la|le|les|para|pour|und|der|die|das|wenn|een|voor|di|il|che|que|untuk)\b/;

export function* checkDescription({ createWarning }: LintSource, skill: SkillFile): Generator<Finding> {
  const { description, whenToUse, modelInvocable, fields } = skill;
  if (description === '' || whenToUse || !modelInvocable) return;
  // One Chinese or Japanese character is weighted as three letters.
  if (description.replace(CJK_LETTER, '...').length > MAX_CHECKED_DESCRIPTION_LENGTH) return;
  if (
    [TRIGGER_WORD, TASK_PHRASE, OTHER_LANGUAGE_LETTER, OTHER_LANGUAGE_WORD].some((pattern) =>
      pattern.test(description),
    )
  )
    return;
  yield createWarning(
    fields.findLast(({ key }) => key === 'description')?.from ?? 0,
    'description-without-when',
  );
}

const FORMAT_KEYS = ['name', 'description', 'license', 'compatibility', 'metadata', 'allowed-tools'];

/** Keys that the format doesn't define, and the agents known to support each. */
const AGENTS_BY_EXTENSION_KEY = new Map([
  ['disable-model-invocation', ['Skillwright', 'Claude Code', 'VS Code', 'Cursor']],
  ['user-invocable', ['Skillwright', 'Claude Code', 'VS Code']],
  ['argument-hint', ['Skillwright', 'Claude Code', 'VS Code']],
  ['when_to_use', ['Skillwright', 'Claude Code']],
  ['context', ['Claude Code', 'VS Code']],
  ...['model', 'effort', 'agent', 'hooks', 'paths', 'shell'].map((key): [string, string[]] => [
    key,
    ['Claude Code'],
  ]),
]);

const normalizeKey = (key: string) => key.toLowerCase().replace(/[-_ ]/g, '');
const CANONICAL_KEYS = new Map(
  [...FORMAT_KEYS, ...AGENTS_BY_EXTENSION_KEY.keys()].map((key) => [normalizeKey(key), key]),
);

export function* checkKeys(source: LintSource, fields: Field[]): Generator<Finding> {
  const keys = new Set(fields.map(({ key }) => key));
  for (const field of fields) {
    const { key, from } = field;
    const canonicalKey = CANONICAL_KEYS.get(normalizeKey(key));
    const agents = AGENTS_BY_EXTENSION_KEY.get(key);
    if (agents) {
      const finding = source.createWarning(from, 'key-not-portable', { key, agents: agents.join(', ') });
      yield agents.includes('Skillwright') ? { ...finding, severity: 'info' } : finding;
    } else if (key === 'metadata') yield* checkMetadata(source, field);
    else if (canonicalKey && !keys.has(canonicalKey)) {
      keys.add(canonicalKey);
      // No automatic fix: the corrected key would grant tools, run commands, or change how another agent runs the
      // skill.
      const activatesBehavior =
        canonicalKey === 'allowed-tools' ||
        AGENTS_BY_EXTENSION_KEY.get(canonicalKey)?.includes('Skillwright') === false;
      const fix = { from, to: field.separator.from, insert: canonicalKey };
      yield source.createWarning(
        from,
        'key-misspelled',
        { key, meant: canonicalKey },
        activatesBehavior ? undefined : fix,
      );
    }
  }
}

const METADATA_ENTRY = /^([ \t]+)(["']?)([^\s#][^\r\n]*?)\2:(?:[ \t]+|$)(\S*)/gm;

function* checkMetadata({ text, createWarning }: LintSource, field: Field): Generator<Finding> {
  const rawValue = text.slice(field.value.from, field.value.to);
  const yamlResult = readYaml(`value: ${rawValue}`);
  // Invalid YAML has its own finding.
  if ('error' in yamlResult || !yamlResult.data.value) return;
  const { value } = yamlResult.data;
  if (typeof value !== 'object' || Array.isArray(value)) {
    yield createWarning(field.from, 'metadata-not-map');
    return;
  }
  const matches = [...rawValue.matchAll(METADATA_ENTRY)];
  const entries = new Map(
    matches.filter((match) => match[1] === matches[0]?.[1]).map((match) => [match[3], match]),
  );
  for (const [key, entryValue] of Object.entries(value)) {
    const entry = entries.get(key);
    const offset = entry ? field.value.from + entry.index : field.from;
    if (typeof entryValue !== 'string') yield createWarning(offset, 'metadata-nested', { key });
    else if (NOT_A_STRING.test(entryValue) && entry?.[4] === entryValue) {
      const to = offset + entry[0].length;
      // To a tool that reads the value, the string "false" is truthy, and "true" is not `true`.
      const isKeyword = /^(?:true|false|null|~)$/i.test(entryValue);
      const fix = isKeyword ? undefined : { from: to - entryValue.length, to, insert: `"${entryValue}"` };
      yield createWarning(offset, 'metadata-not-text', { key }, fix);
    }
  }
}
