#!/usr/bin/env node
import { existsSync } from 'node:fs';
import module from 'node:module';
import { join } from 'node:path';
import { findLocations, getResourcesDirectory } from '../platform/locations.ts';

const locations = findLocations(getResourcesDirectory(join(import.meta.dirname, '../..')));

// The compile cache applies only to later imports. The store creates the data directory. The call is optional
// so that an older Node reaches the version check.
if (existsSync(locations.data)) module.enableCompileCache?.(join(locations.data, 'cache', 'code'));

const { runProgram } = await import('./program.ts');
await runProgram(locations);
