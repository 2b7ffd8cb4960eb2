import { hash } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test, vi } from 'vitest';
import { AwsError } from '../../front/errors.js';
import { addresses, folders } from '../../hub/settings.js';
import { labForSuite } from '../../suite.js';
import { RunningCluster } from '../cluster/running-cluster.js';
import { PATIENTLY } from '../content/serving-cluster.js';
import { BUCKET, isModelDownload, listHashes, printHashes, randomFile, uploadModel } from './models.js';

const TOKEN = 'hf_labToken';
const REPOSITORY = 'example-org/small-model';
const V1 = { 'config.json': Buffer.from('{"v":1}'), 'shards/1.bin': randomFile(24), 'shards/2.bin': randomFile(3) };
const V2 = { ...V1, 'config.json': Buffer.from('{"v":2}'), 'shards/2.bin': randomFile(3) };
const ON_HUB = {
  'config.json': Buffer.from('{}'),
  'model.safetensors': randomFile(20),
  'onnx/a.txt': Buffer.from('a'),
};
const VOCABULARY = { 'words.txt': Buffer.from('one two three') };

// The cases follow one instance from the pool into service, in order.
const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'weights.lab.test');
const IMAGE = `${lab.registry.host}/mirror/serve:1`;
const commit = await lab.huggingFace.commit(REPOSITORY, { ...ON_HUB, 'old.h5': randomFile(2) }, { token: TOKEN });
await lab.mirror.put(`${lab.mirror.url}/words.txt`, { text: VOCABULARY['words.txt'] });
vi.stubEnv('HF_ENDPOINT', lab.huggingFace.url);

const chat = { source: await uploadModel(lab, 'v1', V1), path: '/models/chat', readAhead: true };
const COMPILE = `echo run >>/var/cache/serve/runs; (${printHashes(chat.path)}) >/var/cache/serve/seen
  nc -w 2 ${addresses.metadata} 80 </dev/null && echo reached >/var/cache/serve/metadata; true`;
cluster.groups.nodes.warmPool = {
  maxSize: 1,
  artifacts: [
    chat,
    { source: `hf://${REPOSITORY}`, path: '/models/hub', exclude: ['*.h5'] },
    { source: `${lab.mirror.url}/words.txt`, sha256: hash('sha256', VOCABULARY['words.txt']), path: '/models/words' },
  ],
  warmUp: [
    { name: 'compile', image: IMAGE, command: ['sh', '-c', COMPILE], hostPaths: [chat.path, '/var/cache/serve'] },
    {
      name: 'broken',
      image: IMAGE,
      command: ['sh', '-c', 'echo "${WHY#* }; $WHY"; exit 3'],
      environment: { WHY: 'no $GPU, "sorry"' },
    },
  ],
};
const json = async (...args) => JSON.parse((await cluster.kwarm([...args, '-o', 'json'])).stdout);
const readInPod = (pod) => cluster.kubectl('exec', pod, '--', 'sh', '-c', printHashes('/weights'));
let instance;

/** As the manual shows it: kubelet holds the pod until the folder exists. */
async function startReader(name, path) {
  const container = { name, image: IMAGE, volumeMounts: [{ name: 'weights', mountPath: '/weights', readOnly: true }] };
  const spec = {
    securityContext: { runAsUser: 1000 },
    terminationGracePeriodSeconds: 0,
    containers: [{ ...container, command: ['sleep', '3600'] }],
    volumes: [{ name: 'weights', hostPath: { path, type: 'Directory' } }],
  };
  await cluster.kubectl('run', name, '--image', IMAGE, '--overrides', JSON.stringify({ spec }));
  await cluster.kubectl('wait', `pod/${name}`, '--for=condition=Ready', '--timeout=180s');
}

test('an instance parks as ready although a warm-up has failed, and the status has its last output', async () => {
  await cluster.store();
  await cluster.kwarm(['create', 'secret', 'huggingface', '-f', '-'], { input: `${TOKEN}\n` });
  await cluster.up();
  instance = await lab.launched(cluster.groupName());
  await instance.reaches('Warmed:Stopped');
  expect(await json('get', 'warmpools')).toMatchObject([
    { ready: 1, outdated: 0, lastError: expect.stringMatching(/broken.*status 3: \$GPU, "sorry"; \(sensitive\)/) },
  ]);
}, 600_000);

test("the Hub's token goes to the Hub alone, and is in no log", async () => {
  expect([...lab.huggingFace.authorizedHosts]).toEqual([new URL(lab.huggingFace.url).host]);
  expect(lab.huggingFace.requests.map(({ host }) => host)).toContain('cdn.hub.lab.test');
  expect(await instance.journal()).not.toContain(TOKEN);
});

test('a pod on the woken node reads its weights with every source switched off', async () => {
  const refuseModels = (call, proceed) => {
    if (call.params.Bucket === BUCKET) throw new AwsError('ServiceUnavailable', 'Switched off', 503);
    return proceed();
  };
  for (const end of [lab.intercept(refuseModels), lab.huggingFace.fail('reset'), lab.mirror.fail('reset')])
    onTestFinished(end);
  await cluster.scale(1);
  await startReader('first', chat.path);
  expect(await readInPod('first')).toBe(listHashes(V1));
  expect(await instance.run(printHashes('/models/words'))).toBe(listHashes(VOCABULARY));
  await expect
    .poll(() => instance.journal('kwarm-agent.service'), PATIENTLY)
    .toMatch(/Read .* of \/models\/chat ahead/);
});

test("the warm-up's output is there, and it neither ran again nor reached the metadata service", async () => {
  const read = (name) => instance.run(`cd /var/cache/serve; ${name}`);
  expect({ files: await read('ls'), runs: await read('cat runs'), seen: await read('cat seen') }).toEqual({
    files: 'runs\nseen',
    runs: 'run',
    seen: listHashes(V1),
  });
});

test("the real Hub client loads the node's cache offline, by default, by name and by commit", async () => {
  const cache = await mkdtemp(join(tmpdir(), 'hub-'));
  await writeFile(`${cache}.tar`, Buffer.from(await instance.run('tar -cC /models/hub/ . | base64 -w0'), 'base64'));
  await execa('tar', ['-xf', `${cache}.tar`, '-C', cache]);
  const script = `import sys, huggingface_hub as hub
for revision in (None, 'main', sys.argv[2]): print(hub.snapshot_download(sys.argv[1], revision=revision))`;
  const { stdout } = await execa(join(folders.cache, 'hub_client/bin/python'), ['-c', script, REPOSITORY, commit], {
    env: { HF_HUB_CACHE: cache, HF_HUB_OFFLINE: '1' },
  });
  const snapshot = join(cache, 'models--example-org--small-model/snapshots', commit);
  expect(stdout.split('\n')).toEqual([snapshot, snapshot, snapshot]);
  expect((await execa('sh', ['-c', printHashes(snapshot)])).stdout).toBe(listHashes(ON_HUB));
});

test('new weights reach the serving node under a reading pod, which goes on seeing the old ones', async () => {
  const since = lab.calls.length;
  chat.source = await uploadModel(lab, 'v2', V2);
  const { impact } = await json('update', 'cluster', '-f', await cluster.write(), '--yes');
  expect(impact).toMatchObject([{ group: 'nodes', serving: 'none', parked: 'refresh' }]);
  await startReader('second', `/var/lib/kwarm/sources${chat.path}/${chat.source}@files`);

  expect({
    first: await readInPod('first'),
    second: await readInPod('second'),
    node: await instance.run(printHashes(chat.path)),
    downloaded: [
      ...new Set(lab.calls.slice(since).flatMap((call) => (isModelDownload(call) ? call.params.Key : []))),
    ].sort(),
    warmUps: await instance.run('cat /var/cache/serve/runs'),
    launches: lab.instances(cluster.groupName()).length,
  }).toEqual({
    first: listHashes(V1),
    second: listHashes(V2),
    node: listHashes(V2),
    downloaded: ['v2/config.json', 'v2/shards/2.bin'],
    warmUps: 'run',
    launches: 1,
  });
});

test('the old weights go once no pod uses them', async () => {
  const findOld = () => instance.run(`grep -rlF '{"v":1}' /models --include config.json || true`);
  expect(await findOld()).not.toBe('');
  await cluster.kubectl('delete', 'pod', 'first');
  await expect.poll(findOld, PATIENTLY).toBe('');
  expect(await readInPod('second')).toBe(listHashes(V2));
});
