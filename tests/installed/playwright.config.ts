import { defineConfig } from '@playwright/test';
import base from '../../playwright.config.ts';

export default defineConfig(base, { testDir: '.', timeout: 180_000, expect: { timeout: 30_000 } });
