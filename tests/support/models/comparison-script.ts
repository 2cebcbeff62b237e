import { createSkillFile } from '../files/tree.ts';
import type { ModelReply, ModelRequest } from './server.ts';

export const MEALS = 'workspace/skills/meals';
export const CASES = 'skills/meals/evals/evals.json';

export const dinnerCase = {
  id: 1,
  prompt: 'Plan a dinner from the pantry.',
  files: ['evals/files/pantry.csv'],
  expectations: ['Names lentil soup', 'Names a dinner'],
};

export const createTreeWithCases = (...evals: object[]) => ({
  'skills/meals/SKILL.md': createSkillFile('meals', 'Plans meals.', 'Always cook lentil soup.\n'),
  'skills/meals/scripts/count.sh': 'echo counted',
  'skills/meals/evals/files/pantry.csv': 'lentils,2',
  [CASES]: JSON.stringify({ skill_name: 'meals', evals }, undefined, 2),
  'skills/trips/SKILL.md': createSkillFile('trips', 'Plans trips.'),
});

const getMessages = ({ body }: ModelRequest) => body.messages as { role: string; content: string }[];

/** Returns the parsed input of a grader request. */
export const getGraderInput = (request: ModelRequest) =>
  JSON.parse(getMessages(request).at(-1)?.content ?? '');

/**
 * For an agent request, makes `calls` and then answers with the skill's dish if the request contains the skill.
 * For a grader request, passes each expectation whose last word occurs in the output.
 */
export const createComparisonScript =
  (...calls: NonNullable<ModelReply['calls']>) =>
  (request: ModelRequest): ModelReply => {
    if (request.from === 'summary') {
      const { expectations, output } = getGraderInput(request);
      const grades = expectations.map(({ number, text }: { number: number; text: string }) => {
        const passed = output.includes(text.split(' ').at(-1));
        return {
          number,
          passed,
          quote: passed ? output : 'No dinner today',
          reason: passed ? 'It does.' : 'It does not.',
        };
      });
      return { text: `\`\`\`json\n${JSON.stringify({ grades })}\n\`\`\`` };
    }
    if (calls.length > 0 && !getMessages(request).some(({ role }) => role === 'tool')) return { calls };
    return {
      text: request.raw.includes('Always cook lentil') ? 'For dinner: lentil soup.' : 'For dinner: toast.',
    };
  };
