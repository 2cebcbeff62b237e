import { test } from '../support/cli/fixture.ts';
import { createPdf, createPng } from '../support/files/media.ts';
import { expect } from '../support/window/app.ts';

test('the built worker decodes a Chinese PDF and an image, and prints nothing', async ({ cli, server }) => {
  const png = createPng();
  cli.writeFiles({ 'a.pdf': createPdf(['季度收入增长']), 'a.png': png });
  const args = ['run', 'Compare @a.pdf @a.png', '--json', '--base-url', server.url, '--model', 'test-model'];
  const { status, out, err } = await cli.start(args, { env: { SKILLWRIGHT_API_KEY: 'secret-key' } })
    .completion;
  expect({ status, err }).toEqual({ status: 0, err: '' });
  expect(server.requests.at(-1).raw).toContain('季度收入增长');
  expect(server.requests.at(-1).raw).toContain(png.toString('base64'));
  expect(out).not.toContain(png.toString('base64'));
});
