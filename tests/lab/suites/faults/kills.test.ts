import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { DROP } from '../../front/server.js';
import { labForSuite } from '../../suite.js';
import { identifyCall, isWrite, listKeys, readRecord, storedCluster, wholeAccount } from './account.js';
import { claimVolume, exposeServices, saveEtcd, findSite, SNAPSHOT } from './kubernetes.js';
import { lagReads } from './lag.js';

const lab = await labForSuite({ boots: () => false, pageLimit: 100 });
const before = await wholeAccount(lab);
const cluster = await storedCluster(lab, 'killed.lab.test');
const LAG_MS = 600;
const GATHER_MS = 150;

/**
 * Runs a command until it finishes, while reads lag. A write that no run has made before takes effect, but gets no
 * answer: the run is killed, once the writes that it sends alongside have arrived. So every write is some run's last.
 */
async function killAtEveryWrite(args) {
  const writes = [];
  let run;
  let kill;
  const end = lab.intercept(async (call, proceed) => {
    const answer = await proceed();
    if (!isWrite(call) || answer.status >= 400) return answer;
    const isNew = !writes.includes(identifyCall(call));
    writes.push(identifyCall(call));
    if (!isNew) return answer;
    const victim = run;
    kill ??= sleep(GATHER_MS).then(() => (lag.outlast(), victim.kill('SIGKILL')));
    await victim;
    return DROP;
  });
  const lag = lagReads(lab, LAG_MS);
  onTestFinished(() => void (end(), lag.end()));
  for (let kills = 0; ; kills++) {
    run = cluster.kwarm([...args, '--yes', '--read-lag', `${LAG_MS + 300}ms`], { reject: false });
    const { signal, exitCode, stderr } = await run;
    // Writes that were on their way land before the next run starts.
    await Promise.all([kill, sleep(GATHER_MS)]);
    kill = undefined;
    if (signal === 'SIGKILL') continue;
    expect(exitCode, stderr).toBe(0);
    end();
    lag.end();
    console.info(`${args.join(' ')}: ${new Set(writes).size} writes, ${kills} kills`);
    return { kills, writes, actions: writes.map((write) => /:(\w+)/.exec(write)[1]) };
  }
}

test('an apply that is killed at every write makes each resource once', async () => {
  const { kills, writes, actions } = await killAtEveryWrite(['update', 'cluster']);
  expect(kills).toBeGreaterThan(10);
  expect(actions).toEqual(expect.arrayContaining(['CreateVpc', 'CreateNatGateway', 'CreateVolume', 'PutWarmPool']));
  const creations = writes.filter((write) => /^\w+:(Create(?!Tags|OrUpdate)|Allocate|Import)/.test(write));
  expect(creations.filter((write, index) => creations.indexOf(write) !== index)).toEqual([]);
  expect(actions.filter((action) => /^(Delete(?!Object)|Release)/.test(action))).toEqual([]);
  expect(await cluster.plan()).toEqual([]);
  expect((await readRecord(lab, cluster)).unsettled).toBeUndefined();
});

test('a deletion that is killed at every write leaves nothing but the data, and then not that', async () => {
  const site = await findSite(lab, cluster);
  await exposeServices(lab, 'own', site, { [`kubernetes.io/cluster/${site.id}`]: 'owned' });
  const { VolumeId } = await claimVolume(lab, { 'kwarm/workload-of': site.id });
  await saveEtcd(lab, cluster);

  const { kills, actions } = await killAtEveryWrite(['delete', 'cluster']);
  expect(kills).toBeGreaterThan(10);
  expect(actions).toEqual(expect.arrayContaining(['DeleteAutoScalingGroup', 'DeleteVpc', 'CopyObject']));
  expect(await listKeys(lab, cluster)).toEqual([`kept/${site.id}.json`, `kept/${site.id}/etcd/snapshots/${SNAPSHOT}`]);
  expect([...lab.cloud.volumes.keys()]).toEqual([VolumeId]);

  await cluster.kwarm(['delete', 'cluster', '--delete-data', '--yes']);
  expect(await wholeAccount(lab)).toEqual(before);
});
