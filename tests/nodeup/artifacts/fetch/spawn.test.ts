import { hash } from 'node:crypto';
import { readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { beforeAll, expect, test } from 'vitest';
import { HUB_TOKEN_KEY, listingKey } from '../../../../src/api/names.js';
import { artifactFetcher } from '../../../../src/nodeup/artifacts/fetch/spawn.js';
import { PermanentError } from '../../../../src/nodeup/retry.js';
import { scratch } from '../../../scratch.js';
import { CONFIG, serve, untilTestEnds } from '../../fakes.js';
import { bytes, fakeS3, newFolders, readFiles } from './fakes.js';

// An older build would take the flag for none, and start as this machine's agent.
beforeAll(async () => {
  const { stderr } = await execa(process.execPath, ['dist/agent.mjs', 'no-such-config', '--wrong'], { reject: false });
  expect(stderr).toMatch(/^Usage: .*--fetch/);
});

/** The built agent, under a umask that would keep pods out. */
async function publish(s3, listing) {
  const [text, root] = [JSON.stringify(listing), scratch()];
  const request = { version: hash('sha256', text), ...newFolders(), reuse: [] };
  await s3.put(`example.com/${listingKey(request.version)}`, Buffer.from(text));
  writeFileSync(join(root, 'config.json'), JSON.stringify(CONFIG));
  writeFileSync(join(root, 'node'), `#!/bin/sh\numask 077\nexec "${process.execPath}" "$@"\n`, { mode: 0o755 });
  const fetchArtifact = artifactFetcher([join(root, 'node'), 'dist/agent.mjs', join(root, 'config.json')]);
  return { ...request, fetch: (signal = untilTestEnds()) => fetchArtifact(request, signal) };
}

test('the child reads the listing, and leaves files that any user can read', async () => {
  const [s3, large] = [await fakeS3(), bytes(9 * 2 ** 20)];
  await s3.put('v1/a/large', large, { algorithm: 'crc64nvme' });
  const { folder, fetch } = await publish(s3, s3.list('v1/'));
  expect(await fetch()).toEqual({ files: 1, downloadedBytes: large.length, unverifiedFiles: 0 });
  expect(readFiles(folder)['a/large'].equals(large)).toBe(true);
  const modes = ['', ...readdirSync(folder, { recursive: true })].map(
    (name) => statSync(join(folder, name)).mode & 0o777,
  );
  expect(modes).toEqual([0o755, 0o755, 0o644]);
});

test("the child reads the Hub's token, and a denial is permanent", async () => {
  const [s3, logins] = [await fakeS3(), []];
  await s3.put(`example.com/${HUB_TOKEN_KEY}`, Buffer.from('hf_secret\n'));
  const endpoint = await serve((request, response) =>
    response.writeHead(403).end(`${logins.push(request.headers.authorization)}`),
  );
  const origin = { kind: 'hub', endpoint, repository: 'a/b', revision: 'main', commit: 'c'.repeat(40), hasToken: true };
  const { fetch } = await publish(s3, { formatVersion: 1, origin, files: [{ name: 'f', size: 1, blobId: 'b' }] });
  await expect(fetch()).rejects.toEqual(new PermanentError(`f: ${new URL(endpoint).host} answered HTTP 403`));
  expect(logins).toEqual(['Bearer hf_secret']);
});

test('a listing that does not match its version is refused', async () => {
  const s3 = await fakeS3();
  const { version, fetch } = await publish(s3, s3.list());
  await s3.put(`example.com/${listingKey(version)}`, Buffer.from(JSON.stringify(s3.list('other/'))));
  await expect(fetch()).rejects.toThrow(`${listingKey(version)} is missing or damaged`);
});

test('an abort ends the child', async () => {
  const [s3, abort, reason] = [await fakeS3(), new AbortController(), new Error('no longer wanted')];
  const url = await serve(() => abort.abort(reason));
  const files = [{ name: 'f', sha256: 'a' }];
  const { fetch } = await publish(s3, { formatVersion: 1, origin: { kind: 'https', url }, files });
  await expect(fetch(abort.signal)).rejects.toBe(reason);
});
