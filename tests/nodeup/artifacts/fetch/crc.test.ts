import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createCrc32, createCrc32c, createCrc64Nvme } from '../../../../src/nodeup/artifacts/fetch/crc.js';
import { bytes, digest } from './fakes.js';

describe.each([
  ['crc32', createCrc32, 'cbf43926'],
  ['crc32c', createCrc32c, 'e3069283'],
  ['crc64nvme', createCrc64Nvme, 'ae8b14860a799888'],
])('%s', (algorithm, create, checkValue) => {
  async function hashChunks(chunks) {
    const hasher = create();
    for (const chunk of chunks) hasher.update(chunk);
    return Buffer.from(await hasher.digest());
  }

  test('gives its published check value', async () => {
    expect((await hashChunks([Buffer.from('123456789')])).toString('hex')).toBe(checkValue);
  });

  test("equals the SDK's, however the data is cut", async () => {
    const sizes = fc.array(fc.oneof(fc.nat(20), fc.nat(20_000), fc.nat(600_000)), { maxLength: 4 });
    const property = fc.asyncProperty(sizes, async (each) => {
      const chunks = each.map((size, index) => bytes(size, index));
      expect(await hashChunks(chunks)).toEqual(await digest(algorithm, Buffer.concat(chunks)));
    });
    await fc.assert(property, { numRuns: 40 });
  });
});
