/** Errors of skill mutations, versions and backups. */
export const libraryErrors = {
  'skill-read-only': {
    en: 'Built-in skills are read-only. Make a copy to change one.',
    zh: '内置技能是只读的。如需修改，请先创建副本。',
  },
  'skill-whole-folder': {
    en: 'This skill is an entire workspace or repo, so it can’t be removed, moved or replaced from Skillwright.',
    zh: '此技能是整个工作区或仓库，不能在 Skillwright 中移除、移动或替换。',
  },
  'skill-not-top-level': {
    en: 'The id refers to a part of skill {id}. Pass the id of the top-level skill.',
    zh: '此 ID 指向技能 {id} 的一部分，请指定顶层技能的 ID。',
  },
  'destination-unknown': {
    en: '“{id}” is not a valid destination for a skill. Choose a root such as {ids}.',
    zh: '“{id}”不是有效的技能目标位置。请选择一个根目录，例如 {ids}。',
  },
  'change-failed': {
    en: 'Couldn’t change “{name}” ({cause}). Check the free disk space and the write permission, and that no other program has it open.',
    zh: '无法更改“{name}”（{cause}）。请确认磁盘空间充足、有写入权限，且没有其他程序正在使用它。',
  },
  'entry-name-character': {
    en: 'Name “{name}” contains the character {character}, which is invalid on some systems.',
    zh: '“{name}”含有 {character}，部分系统不允许名称中出现这个字符。',
  },
  'entry-name-ending': {
    en: 'Name “{name}” is invalid on Windows: a name can’t be empty or end in a dot or a space.',
    zh: '“{name}”在 Windows 上无法使用：名称不能为空，也不能以句点或空格结尾。',
  },
  'entry-name-reserved': {
    en: '“{name}” is a name that Windows reserves for a device. Choose another.',
    zh: '“{name}”是 Windows 保留的设备名，请换一个名称。',
  },
  'entry-name-ignored': {
    en: 'Name “{name}” is reserved for a tool directory, which is never part of a skill.',
    zh: '“{name}”是工具专用的目录名，不会被视为技能的一部分。',
  },
  'entry-name-long': {
    en: 'The name is too long. The limit is {limit} bytes.',
    zh: '名称太长，上限为 {limit} 字节。',
  },
  'skill-name-too-long': {
    en: 'The name has {length} characters. A skill’s name can have at most {limit}.',
    zh: '该名称有 {length} 个字符，技能名称最多 {limit} 个字符。',
  },
  'skill-name-blank': {
    en: 'A skill’s name needs at least one letter or digit.',
    zh: '技能名称至少要有一个文字或数字。',
  },
  'entry-exists': {
    en: '“{name}” already exists. Choose another name.',
    zh: '“{name}”已存在，请换一个名称。',
  },
  'entry-missing': {
    en: '“{name}” no longer exists.',
    zh: '“{name}”已不存在。',
  },
  'entry-outside': {
    en: 'The path resolves outside the skill directory.',
    zh: '该路径指向技能目录之外。',
  },
  'entry-is-skill': {
    en: 'The id refers to a top-level skill, not to a file or directory in one.',
    zh: '此 ID 指向顶层技能，而不是技能中的文件或目录。',
  },
  'entry-skill-file': {
    en: 'A skill requires its SKILL.md. Rename or remove the whole skill instead.',
    zh: '技能不能没有 SKILL.md。请改为重命名或移除整个技能。',
  },
  'entry-below-file': {
    en: '“{name}” is a file, not a directory.',
    zh: '“{name}”是文件，不是目录。',
  },
  'entry-into-itself': {
    en: 'A directory can’t be moved into itself.',
    zh: '不能把目录移到它自身之中。',
  },
  'entry-special': {
    en: '“{name}” is a device, and can’t be copied.',
    zh: '“{name}”是设备文件，无法复制。',
  },
  'move-link-outside': {
    en: 'This skill is a symbolic link to a directory outside the workspace, which workspace roots don’t follow. Copy it instead.',
    zh: '这个技能链接到工作区之外的目录，而工作区的根目录不会跟随这样的符号链接。请改用复制。',
  },
  'move-makes-repo': {
    en: 'This skill has its own .git, so directly in the workspace it would become a repo. Choose another root.',
    zh: '这个技能带有自己的 .git，直接放在工作区下会被视为仓库。请选择其他根目录。',
  },
  'move-changed': {
    en: 'The skill was modified during the move, so it was not moved. Try again.',
    zh: '技能在移动过程中发生了变化，因此仍留在原处。请重试。',
  },
  'skill-outside-workspace': {
    en: 'The agent changes files only inside the workspace. Copy the skill there first.',
    zh: '智能体只能修改工作区内的文件。请先把技能复制到工作区。',
  },
  'guide-off': {
    en: 'The agent requires skill {id}, which is disabled. Enable it under Skills.',
    zh: '智能体需要技能 {id}，但它已停用。请在“技能”中启用它。',
  },
  'save-stale': {
    en: 'The file has changed on disk since it was opened, and was not overwritten.',
    zh: '文件在打开后已在磁盘上被修改，因此未作改动。',
  },
  'skill-part-unreadable': {
    en: '{path} could not be read ({cause}).',
    zh: '无法读取 {path}（{cause}）。',
  },
  'skill-part-too-large': {
    en: '{path} is larger than {limit} MB, the limit for a file in a skill.',
    zh: '{path} 超过了技能中单个文件 {limit} MB 的上限。',
  },
  'skill-too-large': {
    en: 'The skill is larger than the limit of {limit} MB.',
    zh: '此技能超过了 {limit} MB 的大小上限。',
  },
  'skill-too-many-files': {
    en: 'The skill has more files than the limit of {limit}.',
    zh: '此技能的文件数超过了 {limit} 个的上限。',
  },
  'version-gone': {
    en: 'The version is no longer in the history.',
    zh: '历史记录中已没有该版本。',
  },
  'version-file-evicted': {
    en: 'The version’s copy of {path} was evicted to keep the history within its limit.',
    zh: '为使历史记录不超出上限，该版本中的 {path} 已被清除。',
  },
  'history-files-evicted': {
    en: 'The history reached its limit of {limit} MB, so imported or large files ({count}) were evicted from the versions of {names}. The skills on disk are unchanged.',
    zh: '历史记录已达到 {limit} MB 的上限，已从 {names} 的版本中清除 {count} 个导入的或较大的文件。磁盘上的技能不受影响。',
  },
  'history-versions-evicted': {
    en: 'The history reached its limit of {limit} MB, so the oldest versions ({count}) of {names} were deleted. Each skill keeps its latest versions.',
    zh: '历史记录已达到 {limit} MB 的上限，已删除 {names} 最早的 {count} 个版本。每个技能都会保留最近的版本。',
  },
  'backups-trashed': {
    en: 'The backups reached their limit of {limit} MB, so the oldest were moved to the system’s trash: {names}.',
    zh: '备份已达到 {limit} MB 的上限，最早的备份已移到系统回收站：{names}。',
  },
  'backups-over-limit': {
    en: 'The backups exceed their limit of {limit} MB, and {names} could not be moved to the system’s trash. Nothing was erased; they are in {path}.',
    zh: '备份已超出 {limit} MB 的上限，但无法将 {names} 移到系统回收站。未删除任何内容，备份仍在 {path} 中。',
  },
  'save-unversioned': {
    en: 'Saved, but no version was recorded: with {path}, the skill exceeds the limit for a version ({fileCount} files and {totalMb} MB, with no file over {fileMb} MB).',
    zh: '已保存，但未留下版本：{path} 使此技能超出了版本的上限（{fileCount} 个文件、共 {totalMb} MB，单个文件不超过 {fileMb} MB）。',
  },
  'save-version-partial': {
    en: 'Saved, but the version lacks {path}, which could not be read.',
    zh: '已保存，但版本中缺少 {path}，因为无法读取它。',
  },
  'version-lacks-file': {
    en: '{path} is not in that version.',
    zh: '该版本中没有 {path}。',
  },
  'version-no-skill': {
    en: 'That version has no readable SKILL.md, so only its other files can be restored, one at a time.',
    zh: '该版本没有可读取的 SKILL.md，只能逐个恢复其中的其他文件。',
  },
  'version-unsteady': {
    en: 'Another program is changing {path}. Try again in a moment.',
    zh: '其他程序正在修改 {path}，请稍后再试。',
  },
  'version-unwritable': {
    en: 'A version could not be added to the history ({cause}). Check the free disk space.',
    zh: '无法将版本写入历史记录（{cause}）。请检查磁盘空间是否充足。',
  },
  'restore-stopped': {
    en: 'The restore stopped at {path}, which could not be written ({cause}). The state before it is in the history.',
    zh: '无法写入 {path}（{cause}），恢复已中止。恢复前的状态仍在历史记录中。',
  },
  'restore-whole-folder': {
    en: 'This skill is a whole workspace or repo, so it is restored one file at a time.',
    zh: '此技能是整个工作区或仓库，只能逐个文件恢复。',
  },
  'install-path-invalid': {
    en: '“{path}” is not a valid name for a skill or for a file in one.',
    zh: '“{path}”不能用作技能或其中文件的名称。',
  },
  'install-name-taken': {
    en: 'A file or directory named {name} already exists, and was not modified.',
    zh: '已存在名为 {name} 的文件或目录，未作改动。',
  },
  'install-name-twice': {
    en: 'Two of the skills would both be named {name}.',
    zh: '有两个技能的名称都是 {name}。',
  },
  'install-failed': {
    en: '{name} could not be written or moved ({cause}), so no skill was changed. The disk may be full, or another program may have the directory open.',
    zh: '无法写入或移动 {name}（{cause}），因此未改动任何技能。可能是磁盘已满，或目录正被其他程序占用。',
  },
  'install-busy': {
    en: 'Skillwright is still importing or removing another skill. Try again when that is done.',
    zh: 'Skillwright 仍在导入或移除其他技能，请稍后再试。',
  },
  'restore-name-taken': {
    en: 'Another skill now has the id {id}, and was not modified. With --replace, it is backed up and replaced.',
    zh: '另一个技能已使用 ID {id}，未作改动。加上 --replace 可先备份再替换它。',
  },
  'copy-gone': {
    en: 'The backup no longer exists. It may have been restored, or moved to the system’s trash.',
    zh: '该备份已不存在，可能已被恢复，或已移到系统回收站。',
  },
  'copy-none': {
    en: 'There is no backup of a removed or replaced skill {id}.',
    zh: '没有找到被移除或替换的技能 {id} 的备份。',
  },
  'trash-refused': {
    en: '{name} could not be moved to the system’s trash, so the backup remains.',
    zh: '无法将 {name} 移到系统回收站，备份仍然保留。',
  },
};
