/** The titles and first messages of the chats that the app starts, in the user’s language. */
export const promptTexts = {
  'title-improve-skill': {
    en: 'Improve {id}',
    zh: '改进 {id}',
  },
  'title-skill-from-chat': {
    en: 'Skill from: {title}',
    zh: '制作技能：{title}',
  },
  'ask-improve-skill': {
    en: 'Improve the skill in the folder {folder}. Read its files, tell me what is weakest, then edit it.',
    zh: '请改进文件夹 {folder} 中的技能。先读它的文件，告诉我最薄弱的地方，再动手修改。',
  },
  'ask-skill-from-chat': {
    en: 'Make a skill from the attached chat, in a new folder inside {folder}. Keep the steps that worked and my corrections; leave out secrets and what applied only that once.',
    zh: '请根据附件中的对话制作一个技能，放在 {folder} 下的新文件夹中。保留行之有效的步骤和我的纠正，不要写入机密和只适用于那一次的内容。',
  },
  'chat-middle-left-out': {
    en: '[The middle of this long chat is left out.]',
    zh: '[对话过长，中间部分已省略。]',
  },
};
