/** Errors of skill lookup, and of the lint and fix commands. */
export const skillErrors = {
  'lint-path-missing': {
    en: 'Path {path} does not exist.',
    zh: '{path} 不存在。',
  },
  'lint-no-skill': {
    en: '{path} is not a skill, is not in one, and contains none. A skill is a directory with a SKILL.md.',
    zh: '{path} 不是技能，不在技能之中，也不包含技能。技能是含有 SKILL.md 的目录。',
  },
  'lint-nothing-checked': {
    en: 'No skill was found in {path}, so nothing was checked.',
    zh: '在 {path} 中没有找到技能，因此未作任何检查。',
  },
  'lint-fix-gone': {
    en: 'The file has changed since it was checked, so nothing was fixed.',
    zh: '文件在检查之后已有改动，因此未作修复。',
  },
  'problem-has-no-fix': {
    en: 'There is nothing to fix automatically at {id}.',
    zh: '{id} 没有可自动修复的问题。',
  },
  'problem-fix-failed': {
    en: '{id} could not be fixed ({cause}).',
    zh: '无法修复 {id}（{cause}）。',
  },
  'root-unknown': {
    en: 'There is no such root: {ids}',
    zh: '没有这个技能根目录：{ids}',
  },
  'skill-unknown': {
    en: 'There is no such skill: {ids}',
    zh: '没有这个技能：{ids}',
  },
  'skill-not-found': {
    en: 'No enabled skill has that id or name, or contains such a file. Use an id exactly as it was listed.',
    zh: '已启用的技能中没有此 ID、名称或文件。请使用清单中的完整 ID。',
  },
  'skill-not-found-near': {
    en: 'No enabled skill has that id or name, or contains such a file. Nearest ids: {ids}',
    zh: '已启用的技能中没有此 ID、名称或文件。最接近的 ID：{ids}',
  },
  'skill-name-ambiguous': {
    en: 'Several skills have that name. Use one of these ids: {ids}',
    zh: '有多个技能使用此名称，请改用以下 ID 之一：{ids}',
  },
  'skill-id-is-folder': {
    en: 'The id refers to a directory, not a skill or a file. It contains: {ids}',
    zh: '此 ID 指向目录，不是技能或文件。其中包含：{ids}',
  },
  'skill-id-too-deep': {
    en: 'The id is deeper than the limit of {limit} levels.',
    zh: '此 ID 的层级超过了 {limit} 层的上限。',
  },
  'skill-folder-empty': {
    en: 'The id refers to a directory that contains nothing loadable.',
    zh: '此 ID 指向目录，其中没有可加载的内容。',
  },
  'skill-person-only': {
    en: 'Only the user can call that skill, by typing / and its name.',
    zh: '此技能只能由用户输入 / 加名称来调用。',
  },
  'skill-person-only-in-app': {
    en: 'Only the user can call that skill, and only in Skillwright. Tell them, and go on without it.',
    zh: '该技能只能由用户在 Skillwright 中调用。请告知用户，并在不使用它的情况下继续。',
  },
  'skill-model-only': {
    en: 'Only the model can call that skill.',
    zh: '此技能只能由模型调用。',
  },
  'skill-file-withheld': {
    en: 'The file is not served: it usually contains secrets, or belongs to a dependency or tool directory.',
    zh: '此内容不予提供：它通常含有机密信息，或属于依赖、工具目录。',
  },
  'skill-evals-withheld': {
    en: "The evals directory contains the skill's tests. Only the file tools can read it, after the user asks to edit the skill or mentions the path.",
    zh: 'evals 目录存放技能的测试。只有在用户要求编辑该技能或提及该路径后，文件工具才能读取。',
  },
  'skill-link-leaves': {
    en: 'The path is not served: it is a symbolic link whose target is outside the skill directory.',
    zh: '此内容不予提供：它是指向技能目录之外的符号链接。',
  },
  'skill-offset-invalid': {
    en: 'The offset must be an integer from 0 to {last}. Use the nextOffset of the previous result.',
    zh: 'offset 必须是 0 到 {last} 之间的整数。请使用上一次结果中的 nextOffset。',
  },
};
