/** Lint findings and scan problems. Each code is a rule name that `lint --ignore` accepts. */
export const lintRules = {
  'case-file-missing': {
    en: 'In {file}, case {id} names {path}, which is not in the skill or in its evals directory.',
    zh: '{file} 中的用例 {id} 引用了 {path}，但技能及其 evals 目录中都没有它。',
  },
  'text-encoding': {
    en: 'The file’s encoding is not UTF-8 (it may be GBK or another legacy encoding). Save it as UTF-8.',
    zh: '文件的编码不是 UTF-8（可能是 GBK 或其他旧式编码）。请另存为 UTF-8。',
  },
  'text-binary': {
    en: 'The file is binary, not text.',
    zh: '这是二进制文件，不是文本。',
  },
  'text-bom': {
    en: 'The file starts with a byte order mark, so other tools may not find its frontmatter. Save it as UTF-8 without one, or apply the fix in Problems or with lint --fix.',
    zh: '文件以字节顺序标记（BOM）开头，其他工具可能因此读不到 frontmatter。请另存为不带 BOM 的 UTF-8，或在“问题”视图中、用 lint --fix 修复。',
  },
  'text-utf16': {
    en: 'The file is UTF-16, and other tools expect UTF-8. Save it as UTF-8, or apply the fix in Problems or with lint --fix.',
    zh: '文件的编码是 UTF-16，而其他工具按 UTF-8 读取。请另存为 UTF-8，或在“问题”视图中、用 lint --fix 修复。',
  },
  'frontmatter-delimiter': {
    en: 'Other tools may not accept {delimiter} as a frontmatter delimiter. Use --- alone.',
    zh: '其他工具可能不把 {delimiter} 当作 frontmatter 的分隔行。请只用 ---。',
  },
  'frontmatter-missing': {
    en: 'There is no frontmatter, so the model can’t tell when to use this skill. Start the file with a name and a description between two --- lines.',
    zh: '缺少 frontmatter，模型无法判断何时使用此技能。请在文件开头的两行 --- 之间写上 name 和 description。',
  },
  'frontmatter-not-first': {
    en: 'There is whitespace or text before the opening ---, so other tools won’t see the frontmatter. Move the frontmatter to the top.',
    zh: '开头的 --- 之前有空白或文字，其他工具会因此读不到 frontmatter。请把 frontmatter 移到最前面。',
  },
  'frontmatter-unclosed': {
    en: 'The frontmatter that opens here has no closing ---. Add one below the last key.',
    zh: '从这里开始的 frontmatter 缺少结尾的 ---。请在最后一个键的下方补上。',
  },
  'frontmatter-language': {
    en: 'Frontmatter must be YAML, and this is marked as {language}. It is never run. Open it with --- alone.',
    zh: 'frontmatter 必须是 YAML，而这里标记为 {language}。其内容不会被执行。请只用 --- 开头。',
  },
  'frontmatter-stray-text': {
    en: 'This line is not in the form “key: value”, so it is ignored.',
    zh: '这一行不是“键: 值”的形式，已被忽略。',
  },
  'yaml-invalid': {
    en: 'The value of {key} is not valid YAML ({reason}). It is read as typed here, but other tools may drop the skill. If it is text, quote it.',
    zh: '{key} 的值不是有效的 YAML（{reason}）。这里按原文读取，但其他工具可能会丢弃此技能。如果它是文本，请加上引号。',
  },
  'colon-full-width': {
    en: '{key} is followed by a full-width colon (：), which other tools don’t accept. Use “: ”.',
    zh: '{key} 后面是全角冒号（：），其他工具无法识别。请改用半角冒号加空格。',
  },
  'colon-without-space': {
    en: 'The colon after {key} needs a space after it, or other tools won’t see the key.',
    zh: '{key} 的冒号后面需要一个空格，否则其他工具无法识别这个键。',
  },
  'key-duplicate': {
    en: '{key} is already set on line {first}. Skillwright uses the last value; other tools may drop the skill.',
    zh: '第 {first} 行已经设置了 {key}。这里以最后一个为准，其他工具可能会丢弃此技能。',
  },
  'value-has-comment': {
    en: 'Other tools read the rest of {key}, from # on, as a comment. Quote it.',
    zh: '其他工具会把 {key} 中从 # 开始的内容当作注释。请加上引号。',
  },
  'value-has-marker': {
    en: 'Other tools drop the first word of {key}, because YAML reads & as an anchor and ! as a tag. Quote it.',
    zh: 'YAML 把 & 读作锚点、把 ! 读作标签，其他工具会丢掉 {key} 的第一个词。请加上引号。',
  },
  'value-not-text': {
    en: 'Other tools read {key} as a number, list or other value, not as text. Quote it.',
    zh: '其他工具会把 {key} 读作数字、列表等类型，而不是文本。请加上引号。',
  },
  'value-not-boolean': {
    en: '{key} must be true or false, so this value is ignored.',
    zh: '{key} 只能是 true 或 false，当前的值已被忽略。',
  },
  'value-too-long': {
    en: '{key} has {length} characters; the format allows {limit}.',
    zh: '{key} 有 {length} 个字符，格式规定最多 {limit} 个。',
  },
  'name-missing': {
    en: 'There is no name, so the directory name, {folder}, is used.',
    zh: '缺少 name，已改用目录名 {folder}。',
  },
  'name-format': {
    en: 'The format requires a name of lowercase letters and digits, joined by single hyphens.',
    zh: '格式规定 name 只能包含小写字母和数字，并用单个连字符连接。',
  },
  'name-not-folder': {
    en: 'The format requires the name, {name}, to match the directory name, {folder}.',
    zh: '格式规定 name（{name}）应与目录名（{folder}）一致。',
  },
  'description-missing': {
    en: 'There is no description, so the model can’t tell when to use this skill.',
    zh: '缺少 description，模型无法判断何时使用此技能。',
  },
  'description-without-when': {
    en: 'The description names a subject, but no task or occasion. The model chooses skills by it, so add “Use when …”.',
    zh: 'description 只给出了主题，没有说明任务或使用时机。模型靠它来选择技能，请补充“当……时使用”。',
  },
  'key-not-portable': {
    en: '{key} is not part of the Agent Skills format. Some agents read it ({agents}); others may ignore it or refuse the skill. Keep it if those are the agents you write for.',
    zh: '{key} 不属于 Agent Skills 格式。部分智能体（{agents}）会读取它，其他的可能忽略它或拒绝此技能。如果只面向这些智能体，可以保留。',
  },
  'key-misspelled': {
    en: '{key} has no effect. The key is spelled {meant}.',
    zh: '{key} 不会生效，正确的写法是 {meant}。',
  },
  'metadata-not-map': {
    en: 'The format requires metadata to be a map of indented “key: value” lines.',
    zh: '格式规定 metadata 应由缩进的“键: 值”行组成。',
  },
  'metadata-nested': {
    en: 'The format requires each value in metadata to be text, and {key} contains a list or a map.',
    zh: '格式规定 metadata 中的值都应是文本，而 {key} 是列表或含有下级键。',
  },
  'metadata-not-text': {
    en: 'The format requires each value in metadata to be text. Other tools read {key} as a number, date or boolean, so 1.10 becomes 1.1. Quote it.',
    zh: '格式规定 metadata 中的值都应是文本。其他工具会把 {key} 读作数字、日期或布尔值（如 1.10 会变成 1.1）。请加上引号。',
  },
  'body-empty': {
    en: 'There are no instructions below the frontmatter, so loading this skill tells the model nothing new.',
    zh: 'frontmatter 之后没有任何说明，模型加载此技能也得不到新的信息。',
  },
  'body-too-many-lines': {
    en: 'The body has {lines} lines; the format advises fewer than {limit}. All of it is loaded each time, so move details into files and link to them.',
    zh: '正文有 {lines} 行，格式建议少于 {limit} 行。每次使用都会加载全文，请把细节移到单独的文件中并加上链接。',
  },
  'body-too-many-tokens': {
    en: 'The body is longer than the {limit} tokens that the format advises. All of it is loaded each time, so move details into files and link to them.',
    zh: '正文超过了格式建议的 {limit} 词元。每次使用都会加载全文，请把细节移到单独的文件中并加上链接。',
  },
  'link-missing': {
    en: 'There is no file at {target}, so the model can’t follow this link. Add the file or correct the path, which is case-sensitive.',
    zh: '{target} 不存在，模型无法打开此链接。请添加该文件或更正路径（区分大小写）。',
  },
  'path-absolute': {
    en: '{path} is one user’s home directory, which does not exist on other machines. Use a path relative to the skill, or start it with ~.',
    zh: '{path} 是某个用户的主目录，在其他电脑上并不存在。请改用相对于技能的路径，或以 ~ 开头。',
  },
  'invisible-character': {
    en: 'There is invisible text here ({character}, length {count}). A model reads it though the user can’t see it, and it breaks names and commands. Remove it.',
    zh: '这里有不可见字符（{character}，共 {count} 个）。人看不到，模型却会读到，还可能导致名称或命令失效。请将其删除。',
  },
  'secret-key': {
    en: 'This looks like a real key ({kind}). Other agents and anyone who gets the skill can read it. Revoke it, and read the new one from an environment variable.',
    zh: '这看起来是真实的密钥（{kind}）。其他智能体和任何拿到此技能的人都能读到它。请将其作废，并改为从环境变量读取新密钥。',
  },
  'secret-value': {
    en: 'This looks like a real password or token. Other agents and anyone who gets the skill can read it. Change it, and read the new one from an environment variable.',
    zh: '这看起来是真实的密码或令牌。其他智能体和任何拿到此技能的人都能读到它。请更换它，并改为从环境变量读取。',
  },
  'lint-cut-short': {
    en: 'Only the first {limit} files and directories of this skill were checked.',
    zh: '只检查了此技能的前 {limit} 个文件和目录。',
  },
  'lint-timeout': {
    en: 'Checking this file took longer than {seconds} seconds, so it was only partly checked. Split it into smaller files.',
    zh: '检查此文件的用时超过 {seconds} 秒，因此未完成检查。请将其拆分为较小的文件。',
  },
  'skill-file-misnamed': {
    en: 'The file is named {name}. A skill needs exactly SKILL.md.',
    zh: '文件名是 {name}，而技能文件必须命名为 SKILL.md（区分大小写）。',
  },
  'skill-file-is-link': {
    en: 'SKILL.md is a symbolic link. Replace it with the file itself, or link the whole directory.',
    zh: 'SKILL.md 是符号链接。请改用文件本身，或改为链接整个目录。',
  },
  'skill-file-in-root': {
    en: 'A SKILL.md is directly in this root. Move it into a directory of its own.',
    zh: 'SKILL.md 直接放在了技能根目录中。请把它移到单独的目录里。',
  },
  'skill-file-in-personal-directory': {
    en: 'This directory contains a SKILL.md among unrelated files, so it is not loaded as a skill. Import the file to use it.',
    zh: '此目录中的 SKILL.md 与无关文件放在一起，因此未作为技能加载。导入该文件即可使用。',
  },
  'directory-discarded': {
    en: 'This path is in the trash or among the backups of removed skills, so no skill is loaded from it. Restore the skill first.',
    zh: '此路径位于回收站或已移除技能的备份中，因此不会从中加载技能。请先恢复该技能。',
  },
  'skill-folder-reserved': {
    en: 'Directories named {name} are skipped as dependency or tool directories. Rename it.',
    zh: '{name} 被视为依赖或工具目录，因此已跳过。请重命名。',
  },
  'skills-too-deep': {
    en: 'The skills in this directory are nested one level too deep. Move them up, or add the directory as a root.',
    zh: '此目录中的技能多嵌套了一层。请把它们上移一层，或将此目录添加为技能根目录。',
  },
  'link-dangling': {
    en: '[[Symbolic link {path} points to {target}, which||The target of this symbolic link]] does not exist.',
    zh: '[[符号链接 {path} 指向的 {target} ||此符号链接的目标]]不存在。',
  },
  'link-outside': {
    en: 'The target of this symbolic link is outside the workspace, so it is not followed. Copy the skills into the workspace, or add their directory as a root.',
    zh: '此符号链接的目标在工作区之外，因此未加载。请把技能复制到工作区，或将其所在目录添加为技能根目录。',
  },
  'folder-unreadable': {
    en: 'The directory could not be read ({cause}).',
    zh: '无法读取此目录（{cause}）。',
  },
  'folder-name-garbled': {
    en: 'The directory name is not valid UTF-8, so it can’t be opened. Rename it.',
    zh: '目录名称不是 UTF-8 编码，无法打开。请重命名。',
  },
  'file-unreadable': {
    en: 'The file could not be read ({cause}).',
    zh: '无法读取此文件（{cause}）。',
  },
  'file-not-regular': {
    en: 'Expected a regular file, but found a directory, pipe or device.',
    zh: '这里需要普通文件，实际却是目录、管道或设备。',
  },
  'file-too-large': {
    en: 'The file is larger than the limit of {limit} MB.',
    zh: '文件超过了 {limit} MB 的上限。',
  },
  'walk-cut-short': {
    en: 'The scan for skills is limited to {depth} levels and {folders} directories, and stopped at this one. Open a subdirectory as a workspace to scan the rest.',
    zh: '查找技能时最多深入 {depth} 层、检查 {folders} 个目录，此处未能查完。要查看其余部分，请将更深的目录作为工作区打开。',
  },
  'name-clash': {
    en: '{count} skills are named “{name}”. Each loads by its id, but not by that name.',
    zh: '有 {count} 个技能都叫“{name}”。它们都能按 ID 加载，但不能按此名称加载。',
  },
  'json-encoding': {
    en: '{file} is not UTF-8 (it may be GBK or another legacy encoding). Save it as UTF-8.',
    zh: '{file} 不是 UTF-8 编码（可能是 GBK 或其他旧编码），请另存为 UTF-8。',
  },
  'json-syntax': {
    en: '{file}, line {line}: this isn’t valid JSON. Check for a missing or extra comma, quote or bracket.',
    zh: '{file} 第 {line} 行：不是有效的 JSON。请检查是否缺少或多出逗号、引号或括号。',
  },
  'json-key-missing': {
    en: '{file}, line {line}: “{key}” is missing.',
    zh: '{file} 第 {line} 行：缺少“{key}”。',
  },
  'json-other-format': {
    en: '{file} is in another tool’s format, so its cases can’t be run here. To run them, list them under “evals”, each with “prompt” in place of “{key}”, and “expectations”.',
    zh: '{file} 使用的是其他工具的格式，其中的用例无法在此运行。如需运行，请将用例列在“evals”下，把“{key}”改为“prompt”，并提供“expectations”。',
  },
  'json-type': {
    en: '{file}, line {line}: this value must be a JSON {type}.',
    zh: '{file} 第 {line} 行：此处的值必须是 JSON 的 {type} 类型。',
  },
  'json-value': {
    en: '{file}, line {line}: this value is empty or has the wrong type.',
    zh: '{file} 第 {line} 行：此处的值为空或类型不对。',
  },
};

/** Whether lint can report a finding with this message `code`. */
export function isLintRule(code: string): boolean {
  return Object.hasOwn(lintRules, code);
}
