import { flushCompileCache } from 'node:module';
import { openFile, saveFile } from '../../../electron/library/file-editing.ts';
import { openWorkbench } from '../../../electron/services/workbench.ts';

// Repeats the workload named by `workloadName` on a real workbench until killed, and prints each completed iteration number.
const { locations, workspaceId, workloadName, chatId } = JSON.parse(process.argv[2] ?? '');
const workbench = openWorkbench(locations);
const { store, getAuthoring } = workbench;
const authoring = getAuthoring(workspaceId);
const createSkillText = (iteration: number) =>
  `---\nname: a\ndescription: A.\n---\n${`${iteration}\n`.repeat(5000)}`;

const cipher = { encrypt: async () => undefined, decrypt: async (bytes: Buffer) => String(bytes) };

const workloads = {
  save: async () => async (iteration: number) => {
    const id = 'workspace/skills/saved/SKILL.md';
    const baseDigest = openFile(authoring, id).disk?.digest ?? null;
    saveFile(authoring, { id, text: createSkillText(iteration), baseDigest });
  },

  import: async () => async (iteration: number) => {
    const bytes = Buffer.from(createSkillText(iteration));
    const files = ['SKILL.md', 'notes.md', 'more/deep.md'].map((path) => ({ path, mode: 0o644, bytes }));
    const skills = ['first', 'second'].map((directoryName) => ({ directoryName, files }));
    await authoring.installSkills(await authoring.ensureRoot('workspace/skills'), skills, { replace: true });
  },

  async chat() {
    const { createProviderSettings } = await import('../../../electron/services/provider-settings.ts');
    const { createChats } = await import('../../../electron/chats/chats.ts');
    const providers = createProviderSettings({ store, cipher });
    let onChange: (() => void) | undefined;
    const notify = (name: string) => name === 'chats.changed' && onChange?.();
    const chats = createChats({ ...workbench, providers, notify });
    return (iteration: number) =>
      new Promise<void>((resolve) => {
        chats.send({ chatId, text: `Message ${iteration}` });
        onChange = resolve;
      });
  },
};

const runIteration = await workloads[workloadName as keyof typeof workloads]();
for (let iteration = 1; ; iteration++) {
  await runIteration(iteration);
  // Speeds up the next worker's start.
  if (iteration === 1) flushCompileCache();
  await new Promise((resolve) => process.stdout.write(`${iteration}\n`, resolve));
}
