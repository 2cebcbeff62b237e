import { z } from 'zod';
import instructions from '../../resources/prompts/grade.md?raw';
import type { ComparisonAttempt, ComparisonCase, Grade } from '../../shared/domain/comparison.ts';
import { AppError } from '../../shared/domain/errors.ts';
import { resolveContextWindow } from '../providers/context-window.ts';
import type { Model } from '../providers/model.ts';
import { streamReply } from '../agent/reply.ts';
import { maskJson } from '../platform/secrets/masking.ts';
import { truncateFiles } from './output-files.ts';

const replySchema = z.object({
  grades: z.array(
    z.object({
      number: z.int(),
      passed: z.boolean(),
      quote: z.string().trim().nullish(),
      reason: z.string().trim().nullish(),
    }),
  ),
});

type AttemptOutput = Pick<ComparisonAttempt, 'output' | 'files' | 'filesOmitted'>;

/** Grades an attempt in one model call, blind to its side. Throws unless each expectation gets exactly one grade. */
export async function gradeOutput(
  model: Model,
  testCase: ComparisonCase,
  unmaskedAttempt: AttemptOutput,
  signal: AbortSignal,
): Promise<Grade[]> {
  const { prompt, expectedOutput, expectations } = maskJson(testCase);
  const attempt = maskJson(unmaskedAttempt);
  if (expectations.length === 0) return [];
  const contextWindow =
    (await model.load?.(signal))?.contextWindow ?? resolveContextWindow(model, []).contextWindow;
  const content = JSON.stringify({
    task: prompt,
    expected_output: expectedOutput,
    expectations: expectations.map((text, index) => ({ number: index + 1, text })),
    output: attempt.output,
    // A character rarely takes more than one token, so the files use at most about half of `contextWindow`.
    files: truncateFiles(attempt.files, contextWindow / 2),
    files_omitted: attempt.filesOmitted,
  });

  let reply = '';
  const messages = [{ role: 'user' as const, content }];
  for await (const event of streamReply({ model, instructions, messages, tools: [], signal })) {
    if (event.type === 'text') reply += event.text;
  }

  const grades = parseGrades(reply);
  const sources = [attempt.output, ...attempt.files.flatMap(({ path, text = '' }) => [path, text])].map(
    collapseWhitespace,
  );
  return expectations.map((_, index) => {
    const [grade, duplicateGrade] = grades.filter(({ number }) => number === index + 1);
    if (!grade || duplicateGrade) throw new AppError('grader-unreadable');
    const quote = grade.quote ?? '';
    const isQuoteFound = sources.some((source) => source.includes(collapseWhitespace(quote)));
    return {
      passed: grade.passed,
      reason: grade.reason ?? '',
      quote,
      ...(!isQuoteFound && { quoteMissing: true }),
    };
  });
}

/** Ignores a code fence or prose around the JSON object in `reply`. */
function parseGrades(reply: string) {
  try {
    return replySchema.parse(JSON.parse(reply.slice(reply.indexOf('{'), reply.lastIndexOf('}') + 1))).grades;
  } catch {
    throw new AppError('grader-unreadable');
  }
}

const collapseWhitespace = (text: string): string => text.replace(/\s+/g, ' ');
