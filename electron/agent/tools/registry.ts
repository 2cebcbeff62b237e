import type { Tool } from '../tool-support/define-tool.ts';
import { editTool } from './edit.ts';
import { globTool } from './glob.ts';
import { grepTool } from './grep.ts';
import { readTool } from './read.ts';
import { shellTool } from './shell.ts';
import { skillTool } from './skill.ts';
import { writeTool } from './write.ts';

const mutatingTools = [writeTool, editTool, shellTool];

export const workspaceTools: Tool[] = [readTool, globTool, grepTool, ...mutatingTools];
/** Omits `grep` and `edit`: a basic model cannot write a regular expression or an exact quotation. */
export const basicWorkspaceTools: Tool[] = [readTool, globTool, writeTool, shellTool];

/** The lead agent additionally has `task`. */
export const capableModelTools: Tool[] = [skillTool, ...workspaceTools];

export function isMutatingTool(toolName: string): boolean {
  return mutatingTools.some(({ name }) => name === toolName);
}
