// Lint and token counts share a thread, because both need the tokenizer, which uses 68 MB.
import { directLinter } from '../lint/linter.ts';
import { countTokensSync } from '../platform/tokens.ts';
import { exposeFunctions } from './host.ts';

const functions = { ...directLinter, countTokensSync };
export type TextFunctions = typeof functions;
exposeFunctions(functions);
