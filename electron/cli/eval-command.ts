import { InvalidArgumentError, Option } from 'commander';
import { EVAL_KINDS } from '../../shared/domain/evals.ts';
import { DEFAULT_RUNS, MAX_RUNS } from '../../shared/domain/triggers.ts';
import type { EvalOptions } from './eval-action.ts';
import { addModelOptions, requireModel } from './model-options.ts';
import { constrainOptions } from './option-validation.ts';
import type { Cli } from './context.ts';
import { parseAllowedKinds, addRankerOptions } from './run-command.ts';

export function addEvalCommand({ program, withWorkspace }: Cli): void {
  const command = addRankerOptions(addModelOptions(program.command('eval'), { isOptional: true }))
    .description("run a skill's tests; with no model, only rank its trigger requests")
    .argument('<id>')
    .option(
      '--runs <count>',
      `how often each trigger request is sent (default: ${DEFAULT_RUNS})`,
      parseRunCount,
    )
    .addOption(new Option('--only <kind>', 'run one kind of test').choices(EVAL_KINDS))
    .option(
      '--allow <kinds>',
      'let the with-and-without runs run commands: sandbox (confined ones) or shell (any)',
      parseAllowedKinds,
    )
    .action(async (id: string, options: EvalOptions) => {
      const { runEval } = await import('./eval-action.ts');
      await withWorkspace((context) => runEval(context, id, options));
    });

  constrainOptions<EvalOptions>(command, {
    '--only': ({ only, model }) => only === 'comparison' && model === undefined && 'comparison needs --model',
    '--runs': (options) =>
      options.only === 'comparison'
        ? 'applies only to trigger tests, which --only comparison excludes'
        : requireModel(options),
    '--allow': (options) => {
      if (options.allow?.includes('write'))
        return 'write does not apply to eval: a case may always write in its temporary directory, and nowhere else';
      return options.only === 'trigger'
        ? 'applies only to with-and-without cases, which --only trigger excludes'
        : requireModel(options);
    },
    '--ranker-loads': requireModel,
    '--no-ranker-loads': requireModel,
  });
}

function parseRunCount(input: string): number {
  const runCount = Number(input);
  if (Number.isInteger(runCount) && runCount >= 1 && runCount <= MAX_RUNS) return runCount;
  throw new InvalidArgumentError(`Use a whole number from 1 to ${MAX_RUNS}.`);
}
