import { mkdir, symlink, truncate, writeFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { fillPageCache } from '../../../src/nodeup/artifacts/page-cache.js';
import { readAhead } from '../../../src/nodeup/artifacts/read-ahead.js';
import { recordingLog, temporaryFolder, untilTestEnds } from '../fakes.js';

const LARGE = 70_000_001;

test.for([
  [Infinity, LARGE + 5],
  [1000, 1000],
  [0, 0],
])('with room for %d bytes, each byte is read once, as far as that goes', async ([limit, expected]) => {
  const root = await temporaryFolder();
  await mkdir(`${root}/view/blobs`, { recursive: true });
  await writeFile(`${root}/view/blobs/large`, '');
  await truncate(`${root}/view/blobs/large`, LARGE);
  await writeFile(`${root}/view/config`, 'small');
  await symlink('blobs/large', `${root}/view/alias`);
  await symlink('view', `${root}/chat`);
  expect(await fillPageCache([`${root}/chat`], limit)).toBe(expected);
});

test.for([
  ['process.stdout.write("2048")', /^info: Read 2.* of \/models\/a,b ahead$/],
  ['console.error(process.argv.slice(2).join(" ")); process.exit(1)', /^warn: .*: config --read-ahead \/models\/a,b$/],
])('the child that runs %s is only logged', async ([script, line]) => {
  const [bundle, log] = [`${await temporaryFolder()}/agent.mjs`, recordingLog()];
  await writeFile(bundle, script);
  await readAhead({ command: [process.execPath, bundle, 'config'], log }, ['/models/a,b'], untilTestEnds());
  expect(log.lines).toEqual([expect.stringMatching(line)]);
});
