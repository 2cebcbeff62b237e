/** Errors of model downloads and of the built-in engine. */
export const localModelErrors = {
  'download-unknown': {
    en: 'No downloadable model has the id “{offerId}”.',
    zh: '没有 ID 为“{offerId}”的可下载模型。',
  },
  'download-busy': {
    en: 'Another model is being downloaded. Wait for it, or cancel it.',
    zh: '正在下载另一个模型。请等它完成，或先取消。',
  },
  'download-bad-endpoint': {
    en: 'HF_ENDPOINT is “{endpoint}”, which is not a valid HTTP or HTTPS address. Correct it, or set a download mirror.',
    zh: 'HF_ENDPOINT 的值“{endpoint}”不是有效的 HTTP 或 HTTPS 地址。请更正，或设置下载镜像。',
  },
  'download-unreachable': {
    en: '{host} can’t be reached ({detail}). Check your connection, or set a download mirror.',
    zh: '无法连接 {host}（{detail}）。请检查网络，或设置下载镜像。',
  },
  'download-refused': {
    en: '{host} refused the download (HTTP {status}). Try again later, or set a download mirror.',
    zh: '{host} 拒绝了下载（HTTP {status}）。请稍后重试，或设置下载镜像。',
  },
  'download-not-found': {
    en: '{host} doesn’t have {file}. Check the download mirror, or pick another model.',
    zh: '{host} 上没有 {file}。请检查下载镜像，或选择其他模型。',
  },
  'download-wrong-answer': {
    en: 'The response from {host} is not the model file. The host may not be a Hugging Face mirror, or this network may require a sign-in.',
    zh: '{host} 返回的内容不是模型。它可能不是 Hugging Face 镜像，或当前网络需要先登录。',
  },
  'download-no-checksum': {
    en: '{host} states no checksum for {file}, so it was not downloaded.',
    zh: '{host} 没有提供 {file} 的校验值，因此未下载。',
  },
  'download-interrupted': {
    en: 'The connection to {host} was lost. The partial download is saved, so you can resume.',
    zh: '与 {host} 的连接中断了。已下载的部分已保留，可以继续下载。',
  },
  'download-stalled': {
    en: '{host} is not responding. Try again, or set a download mirror. The partial download is saved.',
    zh: '{host} 没有响应。请重试，或设置下载镜像。已下载的部分会保留。',
  },
  'download-damaged': {
    en: 'The download doesn’t match the checksum that {host} states, so it was deleted. Download it again.',
    zh: '下载的文件与 {host} 提供的校验值不符，已删除。请重新下载。',
  },
  'download-no-space': {
    en: 'The download needs {requiredSize} more, and the disk of {directory} has {freeSize} free.',
    zh: '下载还需要 {requiredSize}，而 {directory} 所在的磁盘只剩 {freeSize}。',
  },
  'download-disk-full': {
    en: 'The disk of {folder} is full. Free some space, then resume.',
    zh: '{folder} 所在的磁盘已满。请腾出空间后继续下载。',
  },
  'download-unwritable': {
    en: 'The files in {folder} can’t be changed ({cause}).',
    zh: '无法修改 {folder} 中的文件（{cause}）。',
  },
  'mirror-host-invalid': {
    en: '“{address}” has no valid host name or port. Enter an address such as https://mirror.example.com.',
    zh: '“{address}”中没有有效的主机名或端口。请输入类似 https://mirror.example.com 的地址。',
  },
  'mirror-scheme-unsupported': {
    en: 'The mirror address starts with {scheme}://. Only https:// and http:// are supported.',
    zh: '镜像地址以 {scheme}:// 开头，但仅支持 https:// 和 http://。',
  },
  'mirror-credentials': {
    en: 'The mirror address contains a user name or password. Remove it: the address is stored unencrypted.',
    zh: '镜像地址中含有用户名或密码。该地址以明文保存，请将其删除。',
  },
  'mirror-whitespace': {
    en: 'The mirror address contains a space. Enter one address, without spaces.',
    zh: '镜像地址中含有空格。请只输入一个地址，且不要包含空格。',
  },
  'gguf-unreadable': {
    en: '{path} can’t be read ({cause}).',
    zh: '无法读取 {path}（{cause}）。',
  },
  'gguf-other-format': {
    en: '{path} is not a model in the GGUF format, or is an unfinished download of one.',
    zh: '{path} 不是 GGUF 格式的模型，或者还没有下载完。',
  },
  'gguf-version': {
    en: '{path} is in version {version} of the GGUF format. Versions 2 and 3 can be run.',
    zh: '{path} 的 GGUF 格式版本是 {version}，只能运行版本 2 和 3。',
  },
  'local-file-missing': {
    en: 'There is no model file at {path}. It may have been moved or deleted.',
    zh: '找不到模型文件 {path}，它可能已被移动或删除。',
  },
  'local-file-unusable': {
    en: '{model} can’t be loaded: it is damaged, incomplete, or not a GGUF model that this version can run. Download it again, or choose another model.',
    zh: '无法加载 {model}：文件已损坏、不完整，或不是当前版本支持的 GGUF 模型。请重新下载，或换一个模型。',
  },
  'local-memory': {
    en: 'There isn’t enough free memory for {model}. Close other programs, or choose a smaller model or context.',
    zh: '可用内存不足，无法运行 {model}。请关闭其他程序，或换用更小的模型或上下文。',
  },
  'local-crashed': {
    en: '{model} stopped unexpectedly, perhaps for lack of memory. Try again, or choose a smaller model.',
    zh: '{model} 意外停止，可能是内存不足。请重试，或换用更小的模型。',
  },
  'local-failed': {
    en: '{model} could not finish the reply: {detail}',
    zh: '{model} 未能完成回复：{detail}',
  },
  'reply-looping': {
    en: 'The model kept repeating itself, so the reply was stopped. Rephrase the request, or choose a larger model.',
    zh: '模型不断重复相同内容，回复已被停止。请换个说法，或换用更大的模型。',
  },
  'local-unsupported': {
    en: 'The built-in engine can’t run on this computer. Use a model server, such as Ollama, instead.[[ Cause: {detail}]]',
    zh: '内置引擎无法在这台电脑上运行。请改用 Ollama 等模型服务。[[原因：{detail}]]',
  },
  'local-visual-cpp': {
    en: 'Windows can’t load the built-in engine. It needs the Microsoft Visual C++ Redistributable ({arch}): install the latest version from Microsoft, then try again. Windows reported: {detail}',
    zh: 'Windows 无法加载内置引擎。它需要 Microsoft Visual C++ 可再发行程序包（{arch}），请从微软官网安装最新版本后重试。Windows 报告：{detail}',
  },
  'local-macos-too-old': {
    en: 'The built-in engine needs macOS {version} or later. Update macOS, or add a provider instead.',
    zh: '内置引擎需要 macOS {version} 或更高版本。请升级 macOS，或改为添加服务商。',
  },
  'local-not-installed': {
    en: 'The built-in engine’s binaries for this system, {name}, are not installed. Reinstall Skillwright, or use a model server such as Ollama.',
    zh: '未安装适用于本系统的内置引擎程序 {name}。请重新安装 Skillwright，或改用 Ollama 等模型服务。',
  },
  'local-start-crashed': {
    en: 'The built-in engine crashed while starting. Try again, or use a model server such as Ollama.',
    zh: '内置引擎在启动时崩溃。请重试，或改用 Ollama 等模型服务。',
  },
  'local-start-crashed-windows': {
    en: 'The built-in engine crashed while starting. An outdated Microsoft Visual C++ Redistributable ({arch}) can cause this: install the latest version from Microsoft, then try again.',
    zh: '内置引擎在启动时崩溃。Microsoft Visual C++ 可再发行程序包（{arch}）版本过旧可能导致此问题，请从微软官网安装最新版本后重试。',
  },
};
