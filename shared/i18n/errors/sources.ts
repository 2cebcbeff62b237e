/** Errors of import and export. `omitted-<reason>` describes an excluded path. */
export const sourceErrors = {
  'source-missing': {
    en: '{path} does not exist. Give a .zip or .skill file, a directory, a SKILL.md or a git URL.',
    zh: '{path} 不存在。请提供 .zip 或 .skill 文件、目录、SKILL.md 或 Git 地址。',
  },
  'source-unsupported': {
    en: '{path} is not a zip archive, a directory or a SKILL.md. Unpack other kinds of archive first.',
    zh: '{path} 不是 zip 压缩包、目录或 SKILL.md。其他格式的压缩包请先解压。',
  },
  'source-unreadable': {
    en: '{path} can’t be read ({cause}).',
    zh: '无法读取 {path}（{cause}）。',
  },
  'source-empty': {
    en: 'No skill was found. A skill is a directory with a SKILL.md.',
    zh: '未找到技能。技能是含有 SKILL.md 的目录。',
  },
  'source-not-regular': {
    en: 'No skill was found: {path} is a pipe or a device, not a file.',
    zh: '未找到技能：{path} 是管道或设备，不是文件。',
  },
  'source-wrong-case': {
    en: 'No skill was found. To import {path} as one, rename it to SKILL.md (case-sensitive).',
    zh: '未找到技能。请将 {path} 重命名为 SKILL.md（大小写须完全一致）。',
  },
  'source-too-wide': {
    en: 'The source contains more than {limit} files and directories. Import a smaller part of it.',
    zh: '来源中的文件和目录超过 {limit} 个。请只导入其中一部分。',
  },
  'source-too-many': {
    en: '{path} exceeds the limit of {limit} files. Nothing was imported.',
    zh: '{path} 超出了 {limit} 个文件的上限，未导入任何内容。',
  },
  'source-too-large': {
    en: '{path} exceeds the limit of {limit} MB. Nothing was imported.',
    zh: '{path} 超出了 {limit} MB 的上限，未导入任何内容。',
  },
  'archive-unreadable': {
    en: '{path} is not a complete zip archive. It may be damaged or truncated.',
    zh: '{path} 不是完整的 zip 压缩包，可能已损坏或未下载完。',
  },
  'archive-entry-damaged': {
    en: '{path} in the archive can’t be unpacked: {detail}.',
    zh: '无法解压压缩包中的 {path}：{detail}。',
  },
  'archive-encrypted': {
    en: '{path} in the archive is encrypted. Unpack it with its password, and import the directory.',
    zh: '压缩包中的 {path} 已加密。请先用密码解压，再导入目录。',
  },
  'archive-link': {
    en: '{path} in the archive is a symbolic link, which could point to any file on this computer. Nothing was imported.',
    zh: '压缩包中的 {path} 是符号链接，可能指向本机的任意文件。未导入任何内容。',
  },
  'archive-path-escapes': {
    en: '{path} in the archive resolves outside its directory. Nothing was imported.',
    zh: '压缩包中的 {path} 指向其目录之外。未导入任何内容。',
  },
  'archive-duplicate': {
    en: 'The archive contains {path} twice. Nothing was imported.',
    zh: '压缩包中有两个 {path}。未导入任何内容。',
  },
  'archive-names-unreadable': {
    en: 'The name {path} is neither UTF-8 nor {codePage}. Choose the code page that the archive was made in.',
    zh: '文件名 {path} 既不是 UTF-8 也不是 {codePage}。请选择制作该压缩包时所用的编码。',
  },
  'transfer-name-unusable': {
    en: '{path} is too long, or contains a character that is invalid in file names. Rename it first.',
    zh: '{path} 过长，或含有文件名不允许的字符。请先重命名。',
  },
  'transfer-names-collide': {
    en: '{other} and {path} would be the same path on macOS or Windows. Rename one of them first.',
    zh: '{other} 与 {path} 在 macOS 或 Windows 上会被视为同一项。请先重命名其中之一。',
  },
  'git-missing': {
    en: 'Importing from a URL needs git, which was not found. Install it, or download the zip.',
    zh: '从网址导入需要 Git，但未找到。请安装 Git，或改为下载 zip 压缩包。',
  },
  'git-failed': {
    en: 'git could not fetch {url}. {detail}',
    zh: 'Git 无法获取 {url}。{detail}',
  },
  'git-parameter-unsupported': {
    en: 'The URL’s “{name}” parameter is not supported. Give the repository’s clone URL, followed by # and a branch, tag or commit.',
    zh: '不支持网址中的“{name}”参数。请提供仓库的克隆地址，并在其后加上 # 和分支、标签或提交。',
  },
  'git-ref-ambiguous': {
    en: 'The URL names both {ref} and {otherRef}. Give one branch, tag or commit.',
    zh: '网址同时指定了 {ref} 和 {otherRef}。请只指定一个分支、标签或提交。',
  },
  'git-slow': {
    en: 'git timed out after {minutes} minutes while fetching {url}.',
    zh: 'Git 获取 {url} 时在 {minutes} 分钟后超时。',
  },
  'import-cancelled': {
    en: 'The import was cancelled.',
    zh: '导入已取消。',
  },
  'import-preview-gone': {
    en: 'The preview is no longer open. Choose the source again.',
    zh: '该预览已关闭。请重新选择来源。',
  },
  'import-stale': {
    en: '{id} has changed since the preview, so nothing was imported. Review the changes again.',
    zh: '{id} 在预览之后发生了变化，因此未导入任何内容。请重新查看改动。',
  },
  'import-blocked': {
    en: '{id} already exists as a repo, or as something that isn’t a skill. Choose another root.',
    zh: '{id} 已被仓库或非技能内容占用。请选择其他根目录。',
  },
  'import-unloadable': {
    en: 'The new SKILL.md of {id} can’t be loaded, so it can’t replace the installed skill.',
    zh: '{id} 的新 SKILL.md 无法加载，因此不能替换已安装的技能。',
  },
  'import-exists': {
    en: 'Already installed: {ids}. Nothing was imported. Add --replace to replace, or --preview to see the diff.',
    zh: '已安装：{ids}。未导入任何内容。加上 --replace 可替换，加上 --preview 可查看差异。',
  },
  'import-unknown': {
    en: 'The source contains no skill called {name}. Add --preview, without --only, to list them.',
    zh: '来源中没有名为 {name} 的技能。去掉 --only 并加上 --preview 可列出全部技能。',
  },
  'import-same-name': {
    en: '{other} and {path} differ, and would go into the same directory. Choose one with --only.',
    zh: '{other} 与 {path} 内容不同，却会放入同一目录。请用 --only 选择其一。',
  },
  'export-not-skill': {
    en: '{id} is not a skill’s directory.',
    zh: '{id} 不是技能目录。',
  },
  'export-secrets': {
    en: 'Nothing was exported, because these lines appear to contain secrets: {locations}. Remove the secrets or list their files in .gitignore. To export them anyway, add --allow-secrets.',
    zh: '未导出，因为这些行似乎含有机密：{locations}。请删除机密，或将这些文件列入 .gitignore。若仍要导出，请加上 --allow-secrets。',
  },
  'export-secrets-changed': {
    en: 'Nothing was exported, because the skill has changed and now appears to contain secrets in {locations}. Export it again to review them.',
    zh: '未导出，因为技能已改动，且 {locations} 似乎含有机密。请重新导出以便确认。',
  },
  'export-exists': {
    en: '{path} already exists. Add --overwrite to replace it.',
    zh: '{path} 已存在。加上 --overwrite 可覆盖。',
  },
  'omitted-dependency': {
    en: 'dependencies or a tool’s own data',
    zh: '依赖或工具自身的数据',
  },
  'omitted-secret': {
    en: 'usually contains secrets',
    zh: '通常含有密钥',
  },
  'omitted-ignored': {
    en: 'listed in .gitignore',
    zh: '已列入 .gitignore',
  },
  'omitted-clutter': {
    en: 'file manager metadata',
    zh: '文件管理器的元数据',
  },
  'omitted-link': {
    en: 'a symbolic link',
    zh: '符号链接',
  },
  'omitted-special': {
    en: 'not a regular file',
    zh: '不是普通文件',
  },
  'omitted-submodule': {
    en: 'a git submodule',
    zh: 'Git 子模块',
  },
  'omitted-unreadable': {
    en: 'can’t be read',
    zh: '无法读取',
  },
  'omitted-wrong-case': {
    en: 'would be a skill if named SKILL.md',
    zh: '重命名为 SKILL.md 后才是技能',
  },
  'omitted-outside': {
    en: 'not part of a skill',
    zh: '不属于技能',
  },
};
