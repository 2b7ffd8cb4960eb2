import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { DROP } from '../../front/server.js';
import { labForSuite } from '../../suite.js';
import { BUCKET, identifyCall, isWrite, listKeys, readRecord, wholeAccount } from '../faults/account.js';

const lab = await labForSuite({ boots: () => false, pageLimit: 100 });
const { s3 } = lab.aws;
const before = await wholeAccount(lab);
const FOLDER = join(process.env.HOME, 'state');
const inFolder = ({ name }, args, options) => lab.kwarm([...args, '--name', name, '--state', FOLDER], options);
const create = (cluster) => inFolder(cluster, ['create', '-f', join(process.env.HOME, `${cluster.name}.yaml`)]);

test('a cluster without a copy gains one from an empty plan, and a namesake elsewhere is told where it is', async () => {
  const cluster = new Cluster(lab, 'earlier.lab.test');
  await cluster.apply();
  // As 0.1.0 leaves it.
  const { copyVersions, ...record } = await readRecord(lab, cluster);
  await s3.putObject({
    Bucket: BUCKET,
    Key: `${cluster.name}/kwarm.json`,
    Body: `${JSON.stringify(record, null, 2)}\n`,
  });
  for (const key of (await listKeys(lab, cluster)).filter((each) => each.startsWith('state/')))
    await s3.deleteObject({ Bucket: BUCKET, Key: `${cluster.name}/${key}` });
  expect((await cluster.kwarm(['update', 'cluster', '--yes'])).stdout).toContain('No changes need to be applied');

  await create(cluster);
  const { stderr } = await inFolder(cluster, ['update', 'cluster'], { reject: false });
  const [, command] = /`kwarm (restore state .*?)`/.exec(stderr) ?? [];
  expect(command, stderr).toContain(`--from s3://${BUCKET}/${cluster.name} `);
  await lab.kwarm(command.split(' '));
  expect((await inFolder(cluster, ['update', 'cluster'])).stdout).toContain('No changes need to be applied');
  await inFolder(cluster, ['delete', 'cluster', '--yes']);
  await cluster.delete();
  expect(await wholeAccount(lab)).toEqual(before);
});

/** Runs a command until it finishes. A run is killed when it makes a write of these that no run has made before. */
async function killAtWrites(cluster, args, isChosen) {
  const seen = new Set();
  let run;
  const end = lab.intercept(async (call, proceed) => {
    const answer = await proceed();
    if (!isWrite(call) || !isChosen(call) || answer.status >= 400 || seen.has(identifyCall(call))) return answer;
    seen.add(identifyCall(call));
    run.kill('SIGKILL');
    return DROP;
  });
  onTestFinished(() => void end());
  for (;;) {
    run = inFolder(cluster, [...args, '--yes', '--read-lag', '0'], { reject: false });
    const { signal, exitCode, stderr } = await run;
    if (signal !== 'SIGKILL') {
      expect(exitCode, stderr).toBe(0);
      end();
      return seen.size;
    }
  }
}

test("with kwarm's own bucket, an apply and a deletion finish though killed at each write of the copy", async () => {
  const cluster = new Cluster(lab, 'killed.lab.test');
  await cluster.store();
  await cluster.delete();
  await create(cluster);
  const isOfCopy = ({ action, params }) =>
    /^(Create|Delete)Bucket$/.test(action) || /\/(state\/|lock\.json)/.test(JSON.stringify(params));
  const isOfApply = (call) => isOfCopy(call) && call.action !== 'DeleteObject';
  expect(await killAtWrites(cluster, ['update', 'cluster'], isOfApply)).toBeGreaterThan(5);

  await rm(FOLDER, { recursive: true });
  await inFolder(cluster, ['restore', 'state', '--region', lab.cloud.region, '--yes']);
  expect((await inFolder(cluster, ['update', 'cluster'])).stdout).toContain('No changes need to be applied');
  expect(await killAtWrites(cluster, ['delete', 'cluster'], isOfCopy)).toBeGreaterThan(2);
  expect(await wholeAccount(lab)).toEqual(before);
});
