/** Errors of start-up, storage, workspaces and IPC. */
export const appErrors = {
  unexpected: {
    en: 'Unexpected error in Skillwright: {detail}',
    zh: 'Skillwright 发生意外错误：{detail}',
  },
  'worker-timeout': {
    en: 'A background task ({name}) did not finish within {seconds} seconds and was stopped. Try again.',
    zh: '后台任务（{name}）未能在 {seconds} 秒内完成，已被终止。请重试。',
  },
  'worker-stopped': {
    en: 'A background task ({name}) stopped before it finished: {detail}',
    zh: '后台任务（{name}）在完成前已停止：{detail}',
  },
  'not-a-folder': {
    en: '{path} is not a directory.',
    zh: '{path} 不是目录。',
  },
  'nothing-to-reveal': {
    en: '{name} does not exist, so it can’t be shown in the file manager.',
    zh: '{name} 不存在，无法在文件管理器中显示。',
  },
  'workspace-unknown': {
    en: 'The workspace is no longer registered. Open its directory again.',
    zh: '找不到该工作区，请重新打开它的目录。',
  },
  'workspace-closed': {
    en: 'Workspace {path} was closed, so nothing was started. Open it again first.',
    zh: '工作区 {path} 已关闭，因此未启动任何任务。请先重新打开它。',
  },
  'workspace-missing': {
    en: 'Workspace directory {path} does not exist.',
    zh: '工作区目录 {path} 不存在。',
  },
  'database-too-new': {
    en: '{path} was written by a newer Skillwright (format {schemaVersion}; this version reads up to {maxSupportedVersion}). It was not modified. Update Skillwright to open it.',
    zh: '{path} 由更新版本的 Skillwright 写入（格式 {schemaVersion}，此版本最高支持 {maxSupportedVersion}），未作任何改动。请更新 Skillwright 后再打开。',
  },
  'erasure-incomplete': {
    en: 'Erased data may remain in {path} ({cause}). Skillwright will try again within an hour, and at its next start.',
    zh: '已清除的数据可能仍残留在 {path} 中（{cause}）。Skillwright 将在一小时内及下次启动时重试。',
  },
  'database-damaged': {
    en: 'Part of the database {path} is damaged. Restart Skillwright: it will back up the file and create a new database. Your skills are not affected.',
    zh: '数据库 {path} 部分损坏。请退出并重新启动 Skillwright，届时会将该文件另行保存并新建数据库。你的技能不受影响。',
  },
  'database-set-aside': {
    en: 'The database was damaged, so Skillwright created a new one, without your chats, versions and settings. The old database is in {path}. Your skills are not affected.',
    zh: '数据库已损坏，Skillwright 新建了一个，其中没有原来的对话、版本和设置。旧数据库保存在 {path}。你的技能不受影响。',
  },
  'database-busy': {
    en: 'The database is busy: another process is writing to it. Try again in a moment.',
    zh: '数据库正忙：另一个进程正在写入。请稍后重试。',
  },
  'reply-delayed': {
    en: 'The database is busy: another process is writing to it. The rest of the reply will appear when it has finished.',
    zh: '数据库正忙：另一个进程正在写入。写入结束后，将显示回复的其余部分。',
  },
  'data-unwritable': {
    en: 'Skillwright can’t write to {path}. The disk may be full: free some space, then try again.',
    zh: 'Skillwright 无法写入 {path}。磁盘可能已满，请腾出空间后重试。',
  },
  'data-unreadable': {
    en: 'The data in {path} can’t be opened: {detail}',
    zh: '无法打开 {path} 中的数据：{detail}',
  },
  'bad-request': {
    en: 'Skillwright refused the request “{channel}”: {detail}',
    zh: 'Skillwright 拒绝了请求“{channel}”：{detail}',
  },
  'link-refused': {
    en: 'Only web and email links can be opened, and {url} is neither.',
    zh: '只能打开网页和邮件链接，无法打开 {url}。',
  },
  'user-folder-known': {
    en: '{path} is already listed, as {id}.',
    zh: '{path} 已在列表中，即 {id}。',
  },
  'node-too-old': {
    en: 'Skillwright needs Node {requiredVersion} or later, and this is Node {actualVersion}.',
    zh: 'Skillwright 需要 Node {requiredVersion} 或更高版本，当前为 Node {actualVersion}。',
  },
  'switch-unknown': {
    en: 'No root or top-level skill has this id: {ids}. Nothing was changed. “skillwright roots” and “skillwright list --all” show the ids.',
    zh: '没有使用此 ID 的技能根目录或顶层技能：{ids}。未作任何改动。可用“skillwright roots”和“skillwright list --all”查看 ID。',
  },
};
