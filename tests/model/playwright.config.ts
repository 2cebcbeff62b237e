import { defineConfig } from '@playwright/test';
import base from '../../playwright.config.ts';

export default defineConfig(base, { testDir: '.', timeout: 600_000, expect: { timeout: 180_000 } });
