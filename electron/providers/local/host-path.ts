// oxlint-disable-next-line import/default -- The build supplies it: the path of the process's own bundle.
import path from './host.ts?modulePath';

export const hostPath: string = path;
