import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readProgress } from '../../../../src/nodeup/artifacts/fetch/progress.js';
import { Host } from '../../../../src/nodeup/host.js';
import { bytes, fakeS3, newFolders, RANGE, readFiles, runFetch } from './fakes.js';

const cut = fc.record({
  atRequest: fc.integer({ min: 1, max: 20 }),
  tornBytes: fc.oneof(fc.constant(0), fc.nat(60)),
  /** What becomes of a file that was never flushed. */
  losesFiles: fc.boolean(),
  dropsEvery: fc.integer({ min: 3, max: 30 }),
});

test('after any power cuts the files are right, and what was recorded is not fetched again', async () => {
  const s3 = await fakeS3();
  const sizes = fc.array(fc.oneof(fc.nat(RANGE), fc.nat(15 * RANGE)), { minLength: 1, maxLength: 4 });
  let resumed = 0;
  const property = fc.asyncProperty(sizes, fc.array(cut, { minLength: 1, maxLength: 3 }), async (each, cuts) => {
    const files = Object.fromEntries(each.map((size, index) => [`${index}/file`, bytes(size, index)]));
    s3.objects.clear();
    // With no hash to catch a mistake, all rests on the records.
    for (const entry of Object.entries(files)) await s3.put(...entry, { encryption: 'aws:kms' });
    const folders = newFolders();
    const disk = { flushed: {} };
    for (const next of cuts) await fetchUntilCut(s3, folders, disk, next);

    let recorded = 0;
    for (const record of (await readProgress(new Host(), folders.stateFolder)).values()) {
      const ranges = record.kind === 'whole' ? [[0]] : record.ranges.map((range) => range.split('-').map(Number));
      for (const range of ranges) {
        const wanted = files[record.path].subarray(...range);
        expect(disk.flushed[record.path].subarray(...range)).toEqual(wanted);
        recorded += wanted.length;
      }
    }
    s3.intercept = () => undefined;
    const { summary } = await runFetch(s3.list(), folders);
    expect(readFiles(folders.folder)).toEqual(files);
    expect(summary.downloadedBytes).toBe(each.reduce((sum, size) => sum + size) - recorded);
    if (recorded > 0 && summary.downloadedBytes > 0) resumed++;
  });
  await fc.assert(property, { numRuns: 40 });
  expect(resumed).toBeGreaterThan(0);
});

/** Leaves the disk as it was flushed at the moment of the cut, with noise for all that was written since. */
async function fetchUntilCut(s3, folders, disk, { atRequest, tornBytes, losesFiles, dropsEvery }) {
  const [power, logPath] = [new AbortController(), join(folders.stateFolder, 'progress.jsonl')];
  const host = new Host(async () => {
    const written = readFiles(folders.folder);
    await new Promise((resolve) => setImmediate(resolve));
    if (!power.signal.aborted) disk.flushed = written;
  });
  let [requests, log] = [0, undefined];
  s3.intercept = () => {
    if (++requests === atRequest) {
      log = readFileSync(logPath);
      power.abort(new Error('power cut'));
    }
    return { cutAfter: requests % dropsEvery === 0 ? RANGE / 3 : Infinity };
  };
  await runFetch(s3.list(), folders, { host, signal: power.signal });
  s3.intercept = () => undefined;
  if (!log) return;
  writeFileSync(logPath, log.subarray(0, Math.max(log.length - tornBytes, 0)));
  for (const [name, content] of Object.entries(readFiles(folders.folder))) {
    const [path, flushed] = [join(folders.folder, name), disk.flushed[name]];
    if (!flushed && losesFiles) rmSync(path);
    else if (!flushed?.equals(content))
      writeFileSync(
        path,
        content.map((byte, at) => (flushed?.[at] === byte ? byte : ~byte)),
      );
  }
}
