import { normalizeEncoding } from '@exodus/bytes/encoding-lite.js';
import { InvalidArgumentError, Option } from 'commander';
import { ZIP_NAME_ENCODINGS, type ZipNameEncoding } from '../../shared/domain/sources.ts';
import { parseGitUrl } from '../sources/git-url.ts';
import { isDirectory } from '../platform/file-system.ts';
import type { ImportOptions } from './import-action.ts';
import { constrainOptions } from './option-validation.ts';
import { logExcludedPaths, renameJsonKeys, toSingleLine } from './output.ts';
import type { Cli } from './context.ts';

export function addSourceCommands({ program, withWorkspace }: Cli): void {
  const importCommand = program
    .command('import')
    .description('import the skills of an archive, a directory, a SKILL.md or a git repository into a root')
    .argument('<source>', 'a .zip or .skill file, a directory, a SKILL.md or a git URL')
    .requiredOption('--to <root id>', 'the destination root')
    .option(
      '--only <name>',
      'import only this skill, by its directory name or its path in the source; may be repeated',
      collectValues,
    )
    .option('--preview', 'show what would be imported, with the diff of each update, and change nothing')
    .option('--replace', 'replace existing skills; "restore" undoes that')
    .addOption(
      new Option('--zip-names <code page>', 'how to read names in a zip that are not UTF-8')
        .choices(ZIP_NAME_ENCODINGS)
        .argParser(parseZipNameEncoding)
        .default(ZIP_NAME_ENCODINGS[0]),
    )
    .action((source: string, options: ImportOptions) =>
      withWorkspace(async (context) => {
        const { runImport } = await import('./import-action.ts');
        await runImport(context, source, options);
      }),
    );
  constrainOptions(importCommand, {
    '--zip-names': (_, [source = '']) => !mayBeArchive(source) && 'applies only to a .zip or .skill source',
  });

  program
    .command('export')
    .description('write a skill as a .skill archive')
    .argument('<id>', 'the id of a skill')
    .requiredOption('-o, --output <file>', 'the file to write, or the directory to write it in')
    .option('--overwrite', 'replace the file if it exists')
    .option('--allow-secrets', 'export even if a file appears to contain a password or key')
    .action(
      (id: string, { output, ...options }: { output: string; overwrite?: boolean; allowSecrets?: boolean }) =>
        withWorkspace(async ({ authoring, printResult }) => {
          const { exportSkill } = await import('../sources/export.ts');
          const exportResult = await exportSkill(authoring, id, output, options);
          printResult(renameJsonKeys(exportResult, { excludedPaths: 'leftOut' }), () => [
            toSingleLine(exportResult.file),
          ]);
          logExcludedPaths(exportResult.excludedPaths);
        }),
    );
}

/** An archive is recognized by its content, so any file but Markdown may be one. A missing path is reported later. */
function mayBeArchive(source: string): boolean {
  return !parseGitUrl(source) && !isDirectory(source) && !/\.md$/i.test(source);
}

function collectValues(name: string, previousValues: string[] = []): string[] {
  return [...previousValues, name];
}

const ENCODING_ALIASES: Record<string, ZipNameEncoding> = {
  gbk: 'gb18030',
  cp936: 'gb18030',
  cp932: 'shift_jis',
  cp950: 'big5',
  cp949: 'euc-kr',
};

/** Accepts any common label of an encoding, such as `GBK`, `Shift-JIS` or `cp932`. */
function parseZipNameEncoding(input: string): ZipNameEncoding {
  const label = normalizeEncoding(input) ?? input.toLowerCase();
  const encoding = ZIP_NAME_ENCODINGS.find((name) => name === label || name === ENCODING_ALIASES[label]);
  if (!encoding) throw new InvalidArgumentError(`Choose from ${ZIP_NAME_ENCODINGS.join(', ')}.`);
  return encoding;
}
