// Usage errors for options that Commander would accept and then ignore.
import type { Command, Option, OptionValues } from 'commander';

/** Returns why the option doesn't apply to this invocation, as in "needs --model", or a falsy value if it does. */
type OptionConstraint<Options> = (options: Options, args: string[]) => string | false | undefined;

/**
 * Adds checks to every option of `command` and its subcommands. They reject an empty value, a value that is
 * the next option's flag, and a repetition that would overwrite an earlier value. An option whose parser collects
 * its values in an array may be repeated.
 */
export function validateOptionValues(command: Command, argv: string[]): void {
  const flags = [...command.options, ...(command.parent?.options ?? [])].flatMap(({ short, long }) => [
    short,
    long,
  ]);
  // Keyed by attribute name, which `--x` and `--no-x` share.
  const firstOccurrences = new Map<string, { text: string; value: unknown }>();

  function validateOccurrence(option: Option, argument?: string): void {
    const flag = option.long ?? option.flags;
    if (argument?.trim() === '' && !option.flags.endsWith('<text>'))
      command.error(`error: the value of ${flag} is empty`);
    // `--flag=value` is unambiguous, and leaves no `value` element in `argv`.
    if (argument !== undefined && flags.includes(argument) && argv.includes(argument))
      command.error(`error: ${flag} needs a value, but is followed by the option ${argument}`);

    const value: unknown = command.getOptionValue(option.attributeName());
    const text = argument === undefined ? flag : `${flag} ${argument}`;
    const firstOccurrence = firstOccurrences.get(option.attributeName());
    if (!firstOccurrence) firstOccurrences.set(option.attributeName(), { text, value });
    else if (!Array.isArray(value) && value !== firstOccurrence.value)
      command.error(`error: ${firstOccurrence.text} conflicts with ${text}; specify only one`);
  }

  // Commander's own listener was registered first, so the parsed value is already stored.
  for (const option of command.options)
    command.on(`option:${option.name()}`, (argument?: string) => validateOccurrence(option, argument));
  for (const subcommand of command.commands) validateOptionValues(subcommand, argv);
}

/** Rejects each option that is given on the command line and violates its constraint. Keys are long flags. */
export function constrainOptions<Options extends OptionValues>(
  command: Command,
  constraints: Record<`--${string}`, OptionConstraint<Options>>,
): Command {
  return command.hook('preAction', () => {
    for (const [flag, constraint] of Object.entries(constraints)) {
      const reason = isOptionSpecified(command, flag) && constraint(command.opts<Options>(), command.args);
      if (reason) command.error(`error: ${flag} ${reason}`);
    }
  });
}

/** Whether the long `flag` is on the command line. A default value doesn't count. */
function isOptionSpecified(command: Command, flag: string): boolean {
  const option = command.options.find(({ long }) => long === flag);
  if (!option) throw new Error(`Command ${command.name()} has no option ${flag}.`);
  const name = option.attributeName();
  return (
    command.getOptionValueSource(name) === 'cli' && option.negate === (command.getOptionValue(name) === false)
  );
}
