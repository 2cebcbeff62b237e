export const previewErrors = {
  'chat-file-missing': {
    en: '{name} no longer exists. It was moved or deleted.',
    zh: '{name} 已不存在，可能已被移动或删除。',
  },
  'chat-file-outside': {
    en: '{name} is outside the workspace and this chat’s files, or links to a file that is.',
    zh: '{name} 或其链接目标位于工作区和此对话的文件之外。',
  },
  'chat-file-irregular': {
    en: '{name} is a folder or a special file, not a regular file.',
    zh: '{name} 是文件夹或特殊文件，不是普通文件。',
  },
  'chat-file-replaced': {
    en: '{name} was replaced while it was being opened. Try again.',
    zh: '{name} 在打开过程中被替换，请重试。',
  },
  'chat-file-unreadable': { en: '{name} can’t be read ({cause}).', zh: '无法读取 {name}（{cause}）。' },
  'chat-file-open-failed': {
    en: 'The system could not open {name}: {detail}',
    zh: '系统无法打开 {name}：{detail}',
  },
  'chat-file-save-failed': {
    en: 'The file could not be saved as {path} ({cause}).',
    zh: '无法将文件保存为 {path}（{cause}）。',
  },
  'open-refused-program': {
    en: 'Open is unavailable, because it could run this file as a program.',
    zh: '“打开”不可用：此文件可能会作为程序运行。',
  },
  'open-refused-executable': {
    en: 'Open is unavailable, because this file is marked as executable.',
    zh: '“打开”不可用：此文件带有可执行权限。',
  },
  'open-refused-macros': {
    en: 'Open is unavailable, because this document can contain macros.',
    zh: '“打开”不可用：此文档可能含有宏。',
  },
  'open-refused-web-page': {
    en: 'Open is unavailable, because a browser would run this file’s scripts with network access.',
    zh: '“打开”不可用：浏览器会在联网状态下运行此文件中的脚本。',
  },
  'open-refused-name': {
    en: 'Open is unavailable, because this file’s name disguises its type.',
    zh: '“打开”不可用：此文件的名称掩盖了它的类型。',
  },
  'open-refused-content': {
    en: 'Open is unavailable, because this file’s content doesn’t match its extension.',
    zh: '“打开”不可用：此文件的内容与扩展名不符。',
  },
  'open-refused-type': {
    en: 'Open is available only for documents, images, audio and video.',
    zh: '“打开”仅适用于文档、图片、音频和视频。',
  },
  'preview-unsupported': {
    en: 'This type of file has no preview.',
    zh: '此类型的文件无法预览。',
  },
  'preview-too-large': {
    en: 'This file is larger than {limit} MB, the preview limit for its type.',
    zh: '此文件超过了该类型 {limit} MB 的预览上限。',
  },
  'preview-too-many-pixels': {
    en: 'This image has more than {limit} megapixels, the preview limit.',
    zh: '此图片超过了 {limit} 百万像素的预览上限。',
  },
  'preview-archive-too-large': {
    en: 'This file expands to more than {limit} MB or {count} parts, the preview limit.',
    zh: '此文件解压后超过了 {limit} MB 或 {count} 个部件的预览上限。',
  },
  'preview-corrupt': {
    en: 'This file is damaged, or isn’t in the format that its name says.',
    zh: '此文件已损坏，或其格式与文件名不符。',
  },
  'preview-encrypted': {
    en: 'This file is protected by a password.',
    zh: '此文件受密码保护。',
  },
  'preview-too-many-elements': {
    en: 'This SVG draws more than {limit} elements, the preview limit.',
    zh: '此 SVG 绘制的元素超过了 {limit} 个的预览上限。',
  },
  'preview-legacy-encoding': {
    en: 'This file isn’t Unicode text, and is shown as {encoding}.',
    zh: '此文件不是 Unicode 文本，已按 {encoding} 显示。',
  },
  'preview-markdown-source': {
    en: 'Markdown longer than {limit} KB is shown as source.',
    zh: '超过 {limit} KB 的 Markdown 以源文本显示。',
  },
  'preview-lines-omitted': { en: 'Only the first {limit} lines are shown.', zh: '仅显示前 {limit} 行。' },
  'preview-rows-omitted': { en: 'Only the first {limit} rows are shown.', zh: '仅显示前 {limit} 行。' },
  'preview-columns-omitted': { en: 'Only the first {limit} columns are shown.', zh: '仅显示前 {limit} 列。' },
  'preview-sheets-omitted': {
    en: 'Only the first {limit} sheets are shown.',
    zh: '仅显示前 {limit} 个工作表。',
  },
  'preview-quotes-malformed': {
    en: 'Row {row} has an unmatched quote, so the cells from there on may be merged.',
    zh: '第 {row} 行的引号不成对，其后的单元格可能被合并显示。',
  },
  'preview-drawings-omitted': {
    en: 'This sheet’s charts and images aren’t shown. Open the file to see them.',
    zh: '预览不显示此工作表中的图表和图片，打开文件即可查看。',
  },
  'preview-charts-omitted': {
    en: 'This document’s charts aren’t shown. Open the file to see them.',
    zh: '预览不显示此文档中的图表，打开文件即可查看。',
  },
  'preview-formulas-uncalculated': {
    en: 'Formulas without a saved result are shown as written.',
    zh: '未保存计算结果的公式按原文显示。',
  },
  'preview-network-blocked': {
    en: 'This page refers to files on the internet, which the preview doesn’t load.',
    zh: '此页面引用了网络上的文件，预览不会加载它们。',
  },
  'preview-navigation-blocked': {
    en: 'The preview doesn’t follow links or redirects to other sites.',
    zh: '预览不会跳转到其他网站。',
  },
  'preview-timeout': {
    en: 'This file could not be read within {seconds} seconds.',
    zh: '未能在 {seconds} 秒内读取此文件。',
  },
};
