import { defineTexts } from './define-texts.ts';

export const preview = defineTexts(
  {
    preview: 'Preview',
    open: 'Open',
    reveal: 'Reveal',
    saveAs: 'Save as…',
    saved: 'Saved as {path}',
    loading: 'Loading the preview',
    unavailable: 'No preview',
    missing: 'File not found',
    empty: 'This file is empty',
    changed: 'This file has changed since the preview was loaded.',
    reload: 'Reload',
    content: 'Content of {name}',
  },
  {
    preview: '预览',
    open: '打开',
    reveal: '显示位置',
    saveAs: '另存为…',
    saved: '已保存为 {path}',
    loading: '正在加载预览',
    unavailable: '无法预览',
    missing: '找不到文件',
    empty: '此文件为空',
    changed: '加载预览后，此文件已被更改。',
    reload: '重新加载',
    content: '{name} 的内容',
  },
);
