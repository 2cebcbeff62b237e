/** Errors of tool calls. They are sent to the model as the tool result, in English. */
export const toolErrors = {
  'approval-closed': {
    en: 'The approval request is no longer pending.',
    zh: '该审批请求已不再等待答复。',
  },
  'approval-refused': {
    en: 'The user denied this call, so it was not run. Don’t try it another way.',
    zh: '用户已拒绝，此操作未执行。请勿换用其他方式尝试。',
  },
  'approval-refused-because': {
    en: 'The user denied this call, so it was not run. Their reason: {reason}',
    zh: '用户已拒绝，此操作未执行。理由：{reason}',
  },
  'approval-read-only': {
    en: 'This chat is read only: no file can be changed and no command run. Describe what you would do instead.',
    zh: '此对话为只读模式，不能修改文件或运行命令。请改为说明打算怎么做。',
  },
  'approval-stopped': {
    en: 'The run was stopped before the user answered, so this call was not run.',
    zh: '用户尚未答复，运行就已停止，此操作未执行。',
  },
  'calls-over-limit': {
    en: 'This call was not run[[, nor were the {laterCount} after it]]: there were more calls than fit the context or the limit for one message. Retry the required calls in smaller batches.',
    zh: '此调用[[及其后的 {laterCount} 个调用]]未执行：调用数量超出了上下文容量或单条消息的上限。请分批重新发起仍然需要的调用。',
  },
  'unattended-refused': {
    en: 'Refused: this run was started without “--allow {kind}”. Describe what you would do instead.',
    zh: '已拒绝：本次运行未指定“--allow {kind}”。请改为说明打算怎么做。',
  },
  'unattended-command': {
    en: 'Refused: this run was started without “--allow sandbox” or “--allow shell”. Describe what you would do instead.',
    zh: '已拒绝：本次运行未指定“--allow sandbox”或“--allow shell”。请改为说明打算怎么做。',
  },
  'unattended-confined-only': {
    en: 'Refused: `hosts` and `unconfined` require “--allow shell”, and this run has only “--allow sandbox”. Run the command without them, or describe what you would do.',
    zh: '已拒绝：`hosts` 和 `unconfined` 需要“--allow shell”，而本次运行只指定了“--allow sandbox”。请去掉它们再运行，或说明打算怎么做。',
  },
  'unattended-no-sandbox': {
    en: 'Refused: “--allow sandbox” permits only sandboxed commands, and the sandbox is unavailable on this system. Describe what you would do instead.',
    zh: '已拒绝：“--allow sandbox”只允许在沙箱中运行命令，而此系统的沙箱不可用。请改为说明打算怎么做。',
  },
  'shell-host-invalid': {
    en: 'Not run: “{host}” in `hosts` is not a host. Give a full name or an IP address with an optional port, such as example.com or localhost:3000, and no scheme, path or wildcard.',
    zh: '未运行：`hosts` 中的“{host}”不是有效的主机。请提供完整域名或 IP 地址，可带端口（如 example.com、localhost:3000），不能含协议、路径或通配符。',
  },
  'unattended-secret': {
    en: 'Refused: reading a file that usually contains secrets requires the user’s approval, in the app.',
    zh: '已拒绝：通常存放机密的文件须由用户在应用中批准后才能读取。',
  },
  'unattended-guarded': {
    en: 'Refused: a file that is executed or loaded as instructions automatically (a skill, agent instructions, a hook, an editor task, a start-up file) is changed only with the user’s approval, in the app.',
    zh: '已拒绝：会被自动执行或遵循的文件（技能、智能体指令、钩子、编辑器任务、启动文件）须由用户在应用中批准后才能修改。',
  },
  'shell-not-started': {
    en: 'The shell could not be started ({cause}).',
    zh: '无法启动 shell（{cause}）。',
  },
  'shell-needs-skill': {
    en: 'Not run: $SKILL_DIR is set only when the skill’s id is passed as “skill”.',
    zh: '未运行：只有通过“skill”传入技能 ID 时，才会设置 $SKILL_DIR。',
  },
  'shell-skill-changing': {
    en: 'Not run: the skill’s files keep changing, so they no longer match the approved version.',
    zh: '未运行：技能文件一直在变化，将要运行的内容与已批准的不一致。',
  },
  'shell-timeout': {
    en: '{output}\n[Timed out after {seconds} s. If it needs longer, pass a larger “timeout”.]',
    zh: '{output}\n[已达到 {seconds} 秒的时间上限，命令已结束。如需更长时间，请增大“timeout”。]',
  },
  'shell-stopped': {
    en: '{output}\n[Stopped before it finished.]',
    zh: '{output}\n[命令尚未完成就已停止。]',
  },
  'path-outside': {
    en: 'The path resolves outside the workspace or $CHAT_DIR. Use a path relative to the workspace, or $CHAT_DIR/<name>, with no symbolic link whose target is outside that directory.',
    zh: '该路径指向工作区或 $CHAT_DIR 之外。请使用工作区内的相对路径或 $CHAT_DIR/<名称>，且不要经过指向该目录之外的链接。',
  },
  'path-invalid': {
    en: '[[Path {path} contains the invalid character {codePoint}||The path contains a character that is invalid in file names]].',
    zh: '[[路径 {path} 含有无效字符 {codePoint}||该路径含有文件名不允许的字符]]。',
  },
  'path-link-broken': {
    en: 'Path {path} contains a symbolic link whose target can’t be resolved.',
    zh: '路径 {path} 中有无法解析目标的符号链接。',
  },
  'path-missing': {
    en: '{path} does not exist. Use glob to find files by name.',
    zh: '{path} 不存在。可用 glob 按名称查找文件。',
  },
  'path-is-folder': {
    en: '{path} is a directory. Use glob to list its files.',
    zh: '{path} 是目录。可用 glob 列出其中的文件。',
  },
  'path-below-file': {
    en: '{path} can’t be created, because one of its parent paths is a file.',
    zh: '无法创建 {path}：路径中有一级是文件，而不是目录。',
  },
  'read-past-end': {
    en: 'The offset is past the end of the file, whose last line is {count}.',
    zh: '起始行超出了文件末尾，文件只有 {count} 行。',
  },
  'read-binary': {
    en: '{path} is a binary file[[ of type {type}]], and read supports only text, PDF, PNG, JPEG, GIF and WebP. Use a skill for this type, or a command that converts it.',
    zh: '{path} 是二进制文件[[（类型为 {type}）]]，而 read 只支持文本、PDF、PNG、JPEG、GIF 和 WebP。请使用适用于该类型的技能，或用命令转换。',
  },
  'pdf-past-end': {
    en: 'The offset is past the end of the PDF, whose last page is {count}. In a PDF, offset is a page number.',
    zh: '起始页超出了 PDF 末尾，该文件只有 {count} 页。对于 PDF，offset 是页码。',
  },
  'pdf-no-text': {
    en: 'The PDF has no text on pages {first}–{last} of {count}, so they are scanned or blank. Use a command to run OCR, or to render them as images and read those.',
    zh: 'PDF 第 {first}–{last} 页（共 {count} 页）没有文本，是扫描件或空白页。请用命令进行 OCR，或将其渲染为图片后再读取。',
  },
  'pdf-encrypted': {
    en: 'The PDF is encrypted and needs a password. Ask the user for a copy without one.',
    zh: '此 PDF 已加密，需要密码。请让用户提供未加密的副本。',
  },
  'pdf-corrupt': {
    en: 'The PDF is corrupt or incomplete: {detail}',
    zh: '此 PDF 已损坏或不完整：{detail}',
  },
  'image-corrupt': {
    en: 'The image is corrupt or incomplete, and can’t be decoded.',
    zh: '此图片已损坏或不完整，无法解码。',
  },
  'image-too-large': {
    en: 'The image has {width}×{height} pixels, above the limit of {limit} megapixels. Use a command to save a smaller copy in $CHAT_DIR, and read that.',
    zh: '此图片为 {width}×{height} 像素，超过了 {limit} 百万像素的上限。请用命令在 $CHAT_DIR 中保存一份较小的副本，再读取该副本。',
  },
  'file-changed': {
    en: '{path} has changed since it was read, and was not overwritten. Read it again first.',
    zh: '{path} 在读取后已被修改，因此未作改动。请先重新读取。',
  },
  'file-not-read': {
    en: '{path} already exists. Read it before replacing it.',
    zh: '{path} 已存在。请先读取，再覆盖。',
  },
  'workspace-vanished': {
    en: 'The workspace directory no longer exists. It may have been moved, or its disk unmounted.',
    zh: '工作区目录已不存在，可能已被移动，或所在磁盘已断开。',
  },
  'file-unwritable': {
    en: 'The file could not be written ({cause}).',
    zh: '无法写入此文件（{cause}）。',
  },
  'file-work-stopped': {
    en: 'Stopped. No file was changed by this call.',
    zh: '已停止，此次调用未改动任何文件。',
  },
  'text-unsavable': {
    en: 'The text contains a NUL character or an unpaired surrogate, so it can’t be saved as a text file.',
    zh: '文本含有空字符（NUL）或未配对的代理项，无法保存为文本文件。',
  },
  'edit-no-match': {
    en: 'The old text is not in the file. Read the file and copy the text exactly, with its spaces and punctuation, and without line numbers.',
    zh: '文件中找不到要替换的文本。请读取文件后原样复制，保留空格和标点，不要带行号。',
  },
  'mask-unknown': {
    en: '{mask} does not match a secret in {path}, so nothing was written. Read the file again and copy its masks exactly. A secret cannot be copied between files; ask the user to enter it.',
    zh: '{mask} 不对应 {path} 中的任何机密，因此未写入。请重新读取文件并原样复制其中的掩码。机密不能在文件之间复制，请让用户自行填写。',
  },
  'mask-exposed': {
    en: 'After this change, a secret in {path} would no longer be recognised and masked, so nothing was written. Keep each mask next to a name such as password or api_key.',
    zh: '此改动会使 {path} 中的机密无法再被识别和遮盖，因此未写入。请让每个掩码紧跟 password、api_key 之类的名称。',
  },
  'mask-in-command': {
    en: 'The command contains {mask}, which is not the secret’s value, so it was not run. Have the command read the secret from its variable or file, or use the edit tool.',
    zh: '命令中含有 {mask}，它并非机密的真实值，因此未运行。请让命令从变量或文件读取该机密，或改用 edit 工具。',
  },
  'edit-ambiguous': {
    en: 'The old text occurs {count} times (lines {lines}). Include more of the text around it, or set all to replace each one.',
    zh: '要替换的文本出现了 {count} 次（第 {lines} 行）。请多带一些上下文，或设置 all 以全部替换。',
  },
  'pattern-invalid': {
    en: 'The pattern can’t be used: {detail}',
    zh: '无法使用此匹配模式：{detail}',
  },
  'search-failed': {
    en: 'The search could not be run ({cause}).',
    zh: '无法执行搜索（{cause}）。',
  },
  'search-directory-changing': {
    en: 'Another process keeps creating or removing files around {path}. Search it with shell, or when that process has ended.',
    zh: '另一个进程正在 {path} 及其所在目录中不断创建或删除文件。请用 shell 搜索，或等该进程结束后再试。',
  },
  'search-too-slow': {
    en: 'The search timed out after {seconds} seconds. Search a smaller directory.',
    zh: '搜索在 {seconds} 秒后超时。请缩小搜索范围。',
  },
  'put-back-skipped': {
    en: 'These files have changed since the agent edited them, so they were not reverted: {paths}',
    zh: '以下文件在智能体修改之后又有变动，因此未还原：{paths}',
  },
  'undo-copies-saved': {
    en: 'Changes undone. Copies of the changed files were saved.',
    zh: '已撤销更改，并保存了改动后文件的副本。',
  },
  'put-back-failed': {
    en: 'These files could not be reverted, perhaps because another program has them open: {paths}',
    zh: '以下文件无法还原，可能正被其他程序占用：{paths}',
  },
};
