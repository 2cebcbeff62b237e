import type { ModelReply, ModelRequest } from './server.ts';

const extractLongWords = (text: string) => text.toLowerCase().match(/\p{L}{5,}/gu) ?? [];

/** Loads the listed skill whose description shares the most long words with the request, or replies with text if none does. */
export function selectListedSkill({ body }: ModelRequest): ModelReply {
  const messages = body.messages as { content: string | { text?: string }[] }[];
  const lines = messages
    .flatMap(({ content }) =>
      typeof content === 'string' ? content : (content ?? []).map(({ text }) => text ?? ''),
    )
    .map((text) => text.split('\n'));
  const isEntry = (line: string) => line.startsWith('["');
  const requestWords = extractLongWords(
    lines
      .slice(1)
      .flat()
      .join('\n')
      .replace(/<skill_matches>.*<\/skill_matches>/s, ''),
  );
  const [bestMatch] = lines
    .flat()
    .filter(isEntry)
    .map((line) => JSON.parse(line))
    .filter(([id]) => !id.startsWith('builtin/'))
    .map(([id, , description = '']) => ({
      id,
      score: extractLongWords(description).filter((word) => requestWords.includes(word)).length,
    }))
    .toSorted((a, b) => b.score - a.score);
  return bestMatch?.score ? { load: [bestMatch.id] } : { text: 'No skill needed.' };
}

export const createDescribedSkillFile = (name: string, description: string) =>
  `---\nname: ${name}\ndescription: ${description}\nlicense: MIT # kept\n---\nDo the job.\n`;

export const createQueriesFile = (tests: Record<string, boolean>) =>
  JSON.stringify(
    Object.entries(tests).map(([query, shouldTrigger]) => ({ query, should_trigger: shouldTrigger })),
    null,
    2,
  );
