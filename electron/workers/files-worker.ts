import { measureTreeSize } from '../library/copy-tree.ts';
import { readFiles, writeSkillDirectory } from '../library/skill-files.ts';
import { prefetchFiles } from '../library/snapshot.ts';
import { exposeFunctions } from './host.ts';

const functions = { readFiles, writeSkillDirectory, prefetchFiles, measureTreeSize };
export type FileFunctions = typeof functions;
exposeFunctions(functions);
