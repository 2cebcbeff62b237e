/** Errors of chats, providers, attachments and workspace instructions. */
export const chatErrors = {
  'chat-unknown': {
    en: 'The chat no longer exists.',
    zh: '该对话已不存在。',
  },
  'chat-busy': {
    en: 'This chat is still replying. Wait for it, or stop it first.',
    zh: '此对话仍在回复中。请稍候，或先停止回复。',
  },
  'message-blank': {
    en: 'Type a message first.',
    zh: '请先输入消息。',
  },
  'turn-not-resumable': {
    en: 'This chat has no unfinished turn to continue.',
    zh: '此对话没有可继续的未完成回合。',
  },
  'call-ambiguous': {
    en: '{call} matches several skills, so it calls none. Use one of: {calls}',
    zh: '{call} 对应多个技能，因此不会调用任何一个。请改用其中之一：{calls}',
  },
  'call-unknown': {
    en: '{call} is not the name of a skill. Similar: {calls}',
    zh: '没有名为 {call} 的技能。相近的有：{calls}',
  },
  'call-disabled': {
    en: '{call} calls no skill, because that skill or its root is switched off.',
    zh: '{call} 不会调用技能：该技能或其根目录已关闭。',
  },
  'call-model-only': {
    en: '{call} calls no skill, because only the model may load that skill.',
    zh: '{call} 不会调用技能：该技能只能由模型加载。',
  },
  'mention-missing': {
    en: '{mention} matches no file or folder in the workspace.',
    zh: '工作区中没有与 {mention} 对应的文件或文件夹。',
  },
  'mention-outside': {
    en: '{mention} is outside the workspace, so it isn’t read.',
    zh: '{mention} 位于工作区之外，不会被读取。',
  },
  'mention-binary': {
    en: '{mention} isn’t text, a PDF or an image, so it isn’t read. The agent can open it with a command or a skill.',
    zh: '{mention} 不是文本、PDF 或图片，不会被读取。智能体可以用命令或技能打开它。',
  },
  'mention-encoding': {
    en: '{mention} isn’t UTF-8 or UTF-16 text, so it isn’t read.',
    zh: '{mention} 不是 UTF-8 或 UTF-16 文本，不会被读取。',
  },
  'mention-too-large': {
    en: '{mention} is larger than {limit} MB, so it isn’t read.',
    zh: '{mention} 超过 {limit} MB，不会被读取。',
  },
  'mention-unreadable': {
    en: '{mention} can’t be read[[ ({cause})]].',
    zh: '无法读取 {mention}[[（{cause}）]]。',
  },
  'mention-past-end': {
    en: '{mention} starts after the file’s last line, which is line {count}.',
    zh: '{mention} 超出了文件末尾，该文件共 {count} 行。',
  },
  'mention-partial': {
    en: '{mention} is sent in part: lines {first}–{last} of {count}. The agent can read the rest.',
    zh: '{mention} 只会发送一部分：第 {first}–{last} 行，共 {count} 行。智能体可以自行读取其余内容。',
  },
  'mention-partial-start': {
    en: '{mention} is large, so only its first lines are sent. The agent can read the rest.',
    zh: '{mention} 较大，只会发送开头的部分。智能体可以自行读取其余内容。',
  },
  'mention-partial-line': {
    en: '{mention} is sent in part: the first {limit} characters of line {first}.',
    zh: '{mention} 只会发送一部分：第 {first} 行的前 {limit} 个字符。',
  },
  'message-unknown': {
    en: 'The message is no longer part of the chat, so it can’t be sent again.',
    zh: '这条消息已不在当前对话中，无法重新发送。',
  },
  'model-not-chosen': {
    en: 'Choose a model first. You can add a provider in Settings.',
    zh: '请先选择模型。可以在“设置”中添加服务商。',
  },
  'chat-provider-removed': {
    en: 'This chat uses {model}, whose provider was removed. Choose another model to continue.',
    zh: '此对话使用的模型 {model} 所属的服务商已被移除。请选择其他模型后继续。',
  },
  'chat-local-model-removed': {
    en: 'This chat uses the local model {model}, which was removed. Choose another model to continue.',
    zh: '此对话使用的本机模型 {model} 已被移除。请选择其他模型后继续。',
  },
  'model-unknown': {
    en: '{server} has no model named {model}, or your key can’t use it. Choose another model.',
    zh: '{server} 上没有模型 {model}，或你的密钥无权使用它。请换一个模型。',
  },
  'key-missing': {
    en: '{server} needs an API key, and none is set.',
    zh: '{server} 需要 API 密钥，但尚未填写。',
  },
  'key-variable-unset': {
    en: '{name} needs an API key. Set the environment variable {variable}.',
    zh: '{name} 需要 API 密钥。请设置环境变量 {variable}。',
  },
  'key-wrong': {
    en: '{server} refused the API key. Check that it is complete and still valid.',
    zh: '{server} 拒绝了此 API 密钥。请检查密钥是否完整、是否仍然有效。',
  },
  'key-wrong-region': {
    en: '{server} refused the API key. A key is valid only in the region that issued it: check the key, or choose the provider for its region.',
    zh: '{server} 拒绝了此 API 密钥。密钥仅在签发它的地域有效：请检查密钥，或选择对应地域的服务商。',
  },
  'key-malformed': {
    en: 'The API key contains a line break or another invalid character. Copy it again.',
    zh: 'API 密钥中含有换行或其他无效字符，请重新复制。',
  },
  'key-unreadable': {
    en: 'The keychain could not unlock the key for {name}. Enter the key again in Settings.',
    zh: '钥匙串无法解锁 {name} 的密钥。请在“设置”中重新填写。',
  },
  'key-for-other-address': {
    en: 'The saved key belongs to the old address. Enter the key again to use it with this one.',
    zh: '已保存的密钥仅用于原地址。如需用于新地址，请重新填写密钥。',
  },
  'address-invalid': {
    en: 'The address must start with http:// or https://, and contain no password or “?”. For example: http://localhost:11434/v1',
    zh: '地址须以 http:// 或 https:// 开头，且不能包含密码或“?”。例如：http://localhost:11434/v1',
  },
  'address-not-an-api': {
    en: '{address} responded, but not as a model API. Check the address: most end in /v1.',
    zh: '{address} 有响应，但不是模型 API。请检查地址，它通常以 /v1 结尾。',
  },
  'server-unreachable': {
    en: 'Can’t reach {server} ({detail}). Check the address, your connection, and that the server is running.',
    zh: '无法连接 {server}（{detail}）。请检查地址和网络，并确认服务已启动。',
  },
  'server-timeout': {
    en: 'The request to {server} timed out.',
    zh: '{server} 响应超时。',
  },
  'server-idle': {
    en: '{server} produced no output for {seconds} seconds, so the request was cancelled. Retry, or raise the limit with SKILLWRIGHT_IDLE_TIMEOUT.',
    zh: '{server} 已有 {seconds} 秒没有任何输出，请求已取消。请重试，或通过 SKILLWRIGHT_IDLE_TIMEOUT 调高时限。',
  },
  'proxy-invalid': {
    en: '{variable} is not a valid proxy URL. For example: http://proxy.example.com:8080',
    zh: '{variable} 不是有效的代理地址。例如：http://proxy.example.com:8080',
  },
  'certificate-file-unreadable': {
    en: 'Can’t read the certificate file {path}, which {variable} names.',
    zh: '无法读取 {variable} 指定的证书文件 {path}。',
  },
  'server-failed': {
    en: '{server} reported an error: {detail}',
    zh: '{server} 返回了错误：{detail}',
  },
  'rate-limited': {
    en: 'You have reached a rate limit or quota at {server}. Wait a moment and retry.[[ It asks for a wait of {minutes} minutes.]] Response: {detail}',
    zh: '已达到 {server} 的速率或额度上限，请稍后重试。[[服务器要求等待 {minutes} 分钟。]]服务器提示：{detail}',
  },
  'request-exceeds-rate-limit': {
    en: 'This request needs {requested} tokens, and your rate limit at {server} is {limit}, so waiting won’t help. Start a new chat, disable some skills, or raise the limit. Response: {detail}',
    zh: '此请求需要 {requested} 个词元，而你在 {server} 的速率上限为 {limit}，等待无法解决。请新建对话、停用部分技能，或提高限额。服务器提示：{detail}',
  },
  'context-overflow': {
    en: 'This chat is too long for the model. Start a new chat, disable some skills, or choose a model with a larger context.[[ The context is {limit} tokens.]][[ Response: {detail}]]',
    zh: '对话超出了模型的上下文长度。请新建对话、停用部分技能，或换用上下文更大的模型。[[上下文长度为 {limit} 个词元。]][[服务器提示：{detail}]]',
  },
  'images-refused': {
    en: '{server} refused an image: {detail}',
    zh: '{server} 拒绝了图片：{detail}',
  },
  'attachments-overflow': {
    en: 'The message is too large for the model because of {names}. Edit the message to remove or shorten what is attached, or choose another model. A file in the workspace can be mentioned with @ instead.[[ The limit is {limit} tokens.]][[ Response: {detail}]]',
    zh: '附件 {names} 使这条消息超出了模型的容量。请编辑消息，移除或缩短附件，或换一个模型。工作区中的文件可以改用 @ 引用。[[上限为 {limit} 个词元。]][[服务器提示：{detail}]]',
  },
  'retry-without-attachments': {
    en: 'The attachments are too large for the model, so it is given their paths instead.',
    zh: '附件超出了模型的容量，因此改为提供其路径。',
  },
  'retry-after-overflow': {
    en: 'The request exceeded the model’s context, so it was shortened.',
    zh: '请求超出了模型的上下文长度，已将其缩短。',
  },
  'retry-without-images': {
    en: 'The model refused an image, so images are omitted.',
    zh: '模型拒绝了图片，因此不再发送图片。',
  },
  'task-failed': {
    en: 'The sub-agent failed, and may have done part of its task. {reason}[[ Files that it changed: {files}.]][[ Commands that it ran: {commands}.]]',
    zh: '子智能体运行失败，任务可能只完成了一部分。{reason}[[已更改的文件：{files}。]][[已运行的命令：{commands}。]]',
  },
  'task-unfinished': {
    en: 'The sub-agent reached the step limit without finishing, and may have done part of its task.[[ Files that it changed: {files}.]][[ Commands that it ran: {commands}.]]',
    zh: '子智能体已达到步数上限但仍未结束，任务可能只完成了一部分。[[已更改的文件：{files}。]][[已运行的命令：{commands}。]]',
  },
  'task-stopped': {
    en: 'The sub-agent was stopped before it finished.[[ Files that it changed: {files}.]][[ Commands that it ran: {commands}.]]',
    zh: '子智能体尚未完成就已停止。[[已更改的文件：{files}。]][[已运行的命令：{commands}。]]',
  },
  'task-not-started': {
    en: 'The sub-agent was not started, because the step limit was reached first.',
    zh: '已达到步数上限，子智能体未启动。',
  },
  'stream-broken': {
    en: 'The connection was lost before the reply was finished.',
    zh: '回复尚未完成，连接就中断了。',
  },
  'reply-cut': {
    en: 'The reply was truncated at the model’s output limit. Ask it to continue.',
    zh: '回复达到模型的输出上限，已被截断。可以让它继续。',
  },
  'reply-filtered': {
    en: 'The provider declined to finish this reply.',
    zh: '服务商拒绝完成这条回复。',
  },
  'reply-empty': {
    en: 'The model finished without giving an answer.',
    zh: '模型没有给出回答就结束了。',
  },
  'attachments-too-many': {
    en: 'A message can have at most {limit} attachments.',
    zh: '一条消息最多可附加 {limit} 个文件。',
  },
  'attachment-too-large': {
    en: 'An attachment can be up to {limit} MB.',
    zh: '附件不能超过 {limit} MB。',
  },
  'attachment-directory': {
    en: 'A folder can’t be attached. Attach its files, or an archive of it.',
    zh: '无法附加文件夹。请附加其中的文件或它的压缩包。',
  },
  'attachment-special': {
    en: 'Only a regular file can be attached, not a pipe, a socket or a device.',
    zh: '只能附加普通文件，不能附加管道、套接字或设备。',
  },
  'attachment-unreadable': {
    en: 'The file can’t be read[[ ({cause})]].',
    zh: '无法读取此文件[[（{cause}）]]。',
  },
  'attachment-rejected': {
    en: 'Couldn’t attach {path}. {detail}',
    zh: '无法附加 {path}。{detail}',
  },
  'attachment-copy-failed': {
    en: 'The attachment[[ {name}]] can’t be copied ({cause}). If the disk is full, free some space and try again.',
    zh: '无法复制附件[[ {name}]]（{cause}）。如果磁盘已满，请释放空间后重试。',
  },
  'attachment-missing': {
    en: 'The copy of {name} has been deleted. Remove it from the message, or attach it again.',
    zh: '{name} 的副本已被删除。请将它从消息中移除，或重新附加。',
  },
  'output-directory-unwritable': {
    en: 'The output directory {path} can’t be created or written to ({cause}).',
    zh: '无法创建或写入输出目录 {path}（{cause}）。',
  },
  'instructions-misnamed': {
    en: 'The file is named {name}. Rename it to AGENTS.md to use it as instructions.',
    zh: '文件名是 {name}。重命名为 AGENTS.md 后才会用作指令。',
  },
  'instructions-outside': {
    en: 'AGENTS.md is a symbolic link whose target is outside the workspace.',
    zh: 'AGENTS.md 是指向工作区之外的符号链接。',
  },
  'instructions-secret': {
    en: 'AGENTS.md is a symbolic link to a file that usually contains secrets.',
    zh: 'AGENTS.md 是符号链接，其目标文件通常含有机密信息。',
  },
  'instructions-not-a-file': {
    en: 'AGENTS.md is not a regular file, or is a symbolic link whose target does not exist.',
    zh: 'AGENTS.md 不是普通文件，或是目标不存在的符号链接。',
  },
  'instructions-too-large': {
    en: 'AGENTS.md is {size} KB, and the limit is {limit} KB. Move the details into skills, which load only when needed.',
    zh: 'AGENTS.md 有 {size} KB，超过了 {limit} KB 的上限。可以把细节移到技能中，技能只在需要时加载。',
  },
  'instructions-unreadable': {
    en: 'AGENTS.md can’t be read ({detail}).',
    zh: '无法读取 AGENTS.md（{detail}）。',
  },
  'export-failed': {
    en: 'The chat could not be saved as {path} ({detail}).',
    zh: '无法将对话保存为 {path}（{detail}）。',
  },
};
