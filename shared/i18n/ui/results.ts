import { defineTexts } from './define-texts.ts';

export const steps = defineTexts(
  {
    used: 'Used {names}',
    using: 'Using {names}',
    nameSeparator: ', ',
    seconds: '{seconds} s',
    minutes: '{minutes} min {seconds} s',
    hours: '{hours} h {minutes} min',
    failed: '{total, number} failed',
    denied: '{total, number} refused',
    aborted: '{total, number} stopped',
    partial: '{total, number} sent in part',
  },
  {
    used: '使用了 {names}',
    using: '正在使用 {names}',
    nameSeparator: '、',
    seconds: '{seconds} 秒',
    minutes: '{minutes} 分 {seconds} 秒',
    hours: '{hours} 小时 {minutes} 分',
    failed: '{total, number} 步失败',
    denied: '{total, number} 步被拒绝',
    aborted: '{total, number} 步已停止',
    partial: '{total, number} 项仅发送了一部分',
  },
);
