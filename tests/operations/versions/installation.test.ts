import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { formatBundleKey } from '../../../src/aws/s3/bundle.js';
import { rejectOlderKwarm, readBundle, readBundleHashes } from '../../../src/operations/versions/installation.js';

test('a cluster that a later kwarm has updated is left alone', () => {
  expect(() => rejectOlderKwarm({ applied: { kwarmVersion: '999.0.0' } })).toThrow('Upgrade kwarm');
});

test('a program is uploaded only under the hash that it has', async () => {
  const hashes = await readBundleHashes();
  const bytes = await readBundle(formatBundleKey('control-plane-agent', hashes['control-plane-agent']));
  expect(hash('sha256', bytes)).toBe(hashes['control-plane-agent']);
  await expect(readBundle(formatBundleKey('agent', hashes.controller))).rejects.toThrow(
    /agent\.mjs is not the file that this kwarm was built with/,
  );
});
