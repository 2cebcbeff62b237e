/** Errors of trigger tests, comparisons and description suggestions. */
export const evalErrors = {
  'eval-timeout': {
    en: 'The run timed out after {minutes} min. Try a faster model.',
    zh: '本次运行达到 {minutes} 分钟的时间上限，已被停止。请换用更快的模型。',
  },
  'eval-busy': {
    en: 'Tests of this skill are already running. Wait for them, or cancel them.',
    zh: '此技能的测试正在运行。请等待其结束，或先取消。',
  },
  'eval-skill-gone': {
    en: 'The tests of {id} were stopped, because the skill is being renamed, moved or removed.',
    zh: '技能 {id} 被重命名、移动或移除，其测试已停止。',
  },
  'case-file-outside': {
    en: 'In {file}, case {id} names {path}, which is outside the skill.',
    zh: '{file} 中的用例 {id} 引用了 {path}，但它不在技能目录内。',
  },
  'case-file-withheld': {
    en: 'In {file}, case {id} names {path}, which the agent may not read: it contains the expectations, or is a kind of file that usually contains secrets.',
    zh: '{file} 中的用例 {id} 引用了 {path}，但它含有预期结果，或属于通常存放密钥的文件，不能交给智能体。',
  },
  'grader-unreadable': {
    en: 'The grading model did not give one verdict for each expectation. Run it again, or choose a stronger model.',
    zh: '评分模型没有对每条预期给出明确的结论。请重新运行，或换用更强的模型。',
  },
  'eval-no-tests': {
    en: '{id} has no tests to run. Files checked: {files}',
    zh: '{id} 没有可运行的测试。已查找：{files}',
  },
  'eval-needs-model': {
    en: '{id} has no trigger requests to rank, and its cases need --model.',
    zh: '{id} 没有可排名的触发请求，而运行用例需要 --model。',
  },
  'query-exists': {
    en: 'Another test already has this request. Change the text, or delete one of the two.',
    zh: '已有另一条测试使用这个请求。请修改文字，或删除其中一条。',
  },
  'file-has-draft': {
    en: 'This file has unsaved changes in the editor. Save or discard them first.',
    zh: '该文件在编辑器中有未保存的修改，请先保存或放弃。',
  },
  'triggers-person-only': {
    en: 'This skill sets disable-model-invocation, so it is not listed to any model and no request can trigger it.',
    zh: '此技能设置了 disable-model-invocation，模型看不到它，因此任何请求都不会触发它。',
  },
  'triggers-undecided': {
    en: 'The model was still searching for a skill after {calls} calls.',
    zh: '调用 {calls} 次后，模型仍在搜索技能。',
  },
  'triggers-called-by-name': {
    en: 'This request calls a skill with /, which leaves the model no choice to test.',
    zh: '该请求用 / 直接调用了技能，模型无需选择，因此无法测试。',
  },
  'suggest-needs-failure': {
    en: 'A suggestion needs a request that fails and at least one other to score it on. Run the tests first.',
    zh: '生成建议需要一个未通过的请求，以及至少另一个用于评分的请求。请先运行测试。',
  },
  'suggest-unusable': {
    en: 'The model’s reply doesn’t contain exactly one new description of at most {limit} characters. Try again.',
    zh: '模型没有明确给出一条不超过 {limit} 个字符的新描述，请重试。',
  },
  'description-not-set': {
    en: 'The description can’t be replaced from here. Change it in the Edit tab.',
    zh: '无法在此替换描述，请在“编辑”标签页中修改。',
  },
};
