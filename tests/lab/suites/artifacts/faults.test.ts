import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { DROP } from '../../front/server.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { fillDisk, PATIENTLY } from '../content/serving-cluster.js';
import { isModelDownload, listHashes, MIB, printHashes, randomFile, uploadModel } from './models.js';

const SIZE = 160;
const FIRST = { 'config.json': Buffer.from('{}'), 'weights.bin': randomFile(SIZE) };

// The cases follow one instance of a Running pool, in order.
const lab = await labForSuite({ boots: (group) => group.startsWith('nodes.') });
const cluster = new Cluster(lab, 'faults.lab.test');
const chat = { source: await uploadModel(lab, 'first', FIRST), path: '/models/chat' };
Object.assign(cluster.groups.nodes, { rootVolumeSize: 8, warmPool: { poolState: 'Running', artifacts: [chat] } });
let instance;

function parseRange({ request }) {
  const [, first = 0, last = -1] = /^bytes=(\d+)-(\d+)$/.exec(request.headers.range ?? '') ?? [];
  return { first: Number(first), bytes: Number(last) + 1 - Number(first) };
}

/** Until the test ends, or the result is called. */
function interceptDownloads(name, interceptor) {
  const end = lab.intercept((call, proceed) =>
    isModelDownload(call) && call.params.Key === name ? interceptor(call, proceed) : proceed(),
  );
  onTestFinished(end);
  return end;
}

async function publish(folder) {
  const files = { ...FIRST, 'weights.bin': randomFile(SIZE) };
  chat.source = await uploadModel(lab, folder, files);
  await cluster.apply();
  return files;
}

async function readPoolStatus() {
  return JSON.parse((await cluster.kwarm(['get', 'warmpools', '-o', 'json'])).stdout)[0];
}

async function expectOldVersionAfter(error) {
  await expect.poll(readPoolStatus, PATIENTLY).toMatchObject({ outdated: 1, lastError: expect.stringMatching(error) });
  expect(await instance.run(printHashes(chat.path))).toBe(listHashes(FIRST));
}

test('a fetch resumes after a power cut, and until it ends nothing is at the path', async () => {
  let stalled = 0;
  const endStall = interceptDownloads('first/weights.bin', async (call, proceed) => {
    if (parseRange(call).first < (SIZE / 2) * MIB) return proceed();
    stalled++;
    await sleep(15_000);
    return DROP;
  });
  await cluster.apply();
  instance = await lab.launched(cluster.groupName());
  await until('the second half to stall', () => stalled > 0, { seconds: 180 });
  await sleep(15_000);
  expect(await instance.run(`test -e ${chat.path} || echo absent`)).toBe('absent');

  await instance.reboot({ loseWrites: true });
  endStall();
  let bytes = 0;
  interceptDownloads('first/weights.bin', (call, proceed) => ((bytes += parseRange(call).bytes), proceed()));
  await instance.reaches('Warmed:Running');
  expect(bytes / MIB, 'what was downloaded after the cut').toBeGreaterThan(0);
  expect(bytes / MIB, 'what was downloaded after the cut').toBeLessThan(SIZE * 0.75);
  expect(await instance.run(printHashes(chat.path))).toBe(listHashes(FIRST));
}, 400_000);

test('the files were flushed before the hook completed', async () => {
  await instance.reboot({ loseWrites: true });
  const since = lab.calls.length;
  const journal = () => instance.run('journalctl --boot --unit kwarm-agent.service --output cat');
  await expect.poll(journal, PATIENTLY).toContain('The instance is warm');
  expect(await instance.run(printHashes(chat.path))).toBe(listHashes(FIRST));
  expect(lab.calls.slice(since).filter(isModelDownload)).toEqual([]);
});

test('a corrupt byte is reported, and leaves the old version', async () => {
  interceptDownloads('corrupt/weights.bin', async (call, proceed) => {
    const answer = await proceed();
    if (parseRange(call).first === 0) answer.body[1000] ^= 1;
    return answer;
  });
  await publish('corrupt');
  await expectOldVersionAfter(/models\/corrupt\/.*weights\.bin.*corrupt/);
});

test('an object that is replaced midway is reported, and leaves the old version', async () => {
  let replacing;
  const replace = async () => {
    await sleep(1000);
    await uploadModel(lab, 'replaced', { 'weights.bin': randomFile(SIZE) });
  };
  interceptDownloads('replaced/weights.bin', async (call, proceed) => {
    if (parseRange(call).first >= (SIZE / 2) * MIB) await (replacing ??= replace());
    return proceed();
  });
  chat.source = await uploadModel(lab, 'replaced', { ...FIRST, 'weights.bin': randomFile(SIZE) });
  // Not `apply`, since the next plan shows the replacement.
  await cluster.kwarm(['update', 'cluster', '-f', await cluster.write(), '--yes']);
  await expectOldVersionAfter(/models\/replaced\/.*weights\.bin.*replaced/);
});

test('a full disk is reported, and leaves the old version and room for the Node', async () => {
  await fillDisk(instance, 12.5);
  await publish('large');
  await expectOldVersionAfter(/models\/large\/.*does not fit on the disk/);
  const [size, free] = (await instance.run('df --output=size,avail / | tail -1')).trim().split(/\s+/);
  expect(free / size).toBeGreaterThan(0.1);
});

test('after all that, a sound version arrives on the same instance', async () => {
  await instance.run('rm /var/lib/containerd/filler');
  const files = await publish('sound');
  await expect.poll(readPoolStatus, PATIENTLY).toMatchObject({ ready: 1, outdated: 0, lastError: null });
  expect(await instance.run(printHashes(chat.path))).toBe(listHashes(files));
  expect(lab.instances(cluster.groupName())).toHaveLength(1);
});
