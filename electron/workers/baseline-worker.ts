import { workerData } from 'node:worker_threads';
import {
  createDirectoryBaseline,
  type BaselineOptions,
} from '../agent/command-changes/directory-baseline.ts';
import { exposeFunctions } from './host.ts';

exposeFunctions(createDirectoryBaseline(workerData as BaselineOptions));
