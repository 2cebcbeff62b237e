import type { Catalog } from '../../shared/i18n/messages.ts';

/** Labels of native menus, dialogs and notifications. Command labels are in `shared/domain/commands.ts`. */
export const labels = {
  about: { en: 'About Skillwright', zh: '关于 Skillwright' },
  services: { en: 'Services', zh: '服务' },
  hide: { en: 'Hide Skillwright', zh: '隐藏 Skillwright' },
  hideOthers: { en: 'Hide Others', zh: '隐藏其他' },
  unhide: { en: 'Show All', zh: '全部显示' },
  quit: { en: 'Quit Skillwright', zh: '退出 Skillwright' },

  file: { en: 'File', zh: '文件' },

  edit: { en: 'Edit', zh: '编辑' },
  cut: { en: 'Cut', zh: '剪切' },
  copy: { en: 'Copy', zh: '复制' },
  paste: { en: 'Paste', zh: '粘贴' },
  selectAll: { en: 'Select All', zh: '全选' },

  view: { en: 'View', zh: '视图' },
  resetZoom: { en: 'Actual Size', zh: '实际大小' },
  zoomIn: { en: 'Zoom In', zh: '放大' },
  zoomOut: { en: 'Zoom Out', zh: '缩小' },
  togglefullscreen: { en: 'Toggle Full Screen', zh: '切换全屏' },
  toggleDevTools: { en: 'Developer Tools', zh: '开发者工具' },

  window: { en: 'Window', zh: '窗口' },
  minimize: { en: 'Minimize', zh: '最小化' },
  close: { en: 'Close Window', zh: '关闭窗口' },

  pickWorkspace: { en: 'Open a folder as a workspace', zh: '选择要作为工作区打开的文件夹' },
  pickWorkspaceLocation: { en: 'Where is the workspace now?', zh: '选择工作区的新位置' },
  pickModelFile: { en: 'Choose a model file', zh: '选择模型文件' },
  pickUserDirectory: { en: 'Add a folder of skills', zh: '添加技能文件夹' },
  exportChat: { en: 'Export the chat as Markdown', zh: '将对话导出为 Markdown' },
  saveFileAs: { en: 'Save a copy of the file', zh: '保存文件副本' },
  pickImport: { en: 'Choose what to import', zh: '选择要导入的内容' },
  exportSkill: { en: 'Export the skill', zh: '导出技能' },
  chatNeedsApproval: { en: 'A chat needs your approval', zh: '有对话需要你批准' },
  testsNeedApproval: { en: 'A test run needs your approval', zh: '有测试需要你批准' },
  chatFailed: { en: 'A chat failed', zh: '有对话运行失败' },
  chatAtStepLimit: { en: 'A chat paused at its step limit', zh: '有对话达到步数上限，已暂停' },
  repeatedCrash: {
    en: 'The window keeps crashing, so it will close. Your chats and unsaved text are kept.',
    zh: '窗口反复崩溃，即将关闭。你的对话和未保存的文本均已保留。',
  },
  cannotStart: { en: 'Skillwright can’t start', zh: 'Skillwright 无法启动' },
} satisfies Catalog;

export type Label = keyof typeof labels;
