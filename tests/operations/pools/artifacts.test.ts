import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { listInstances } from '../../../src/operations/pools/instances.js';
import { checkPools } from '../../../src/operations/pools/status.js';
import { parseLifecycleState } from '../../../src/pool/lifecycle.js';
import { whyOutdated } from '../../../src/pool/snapshot.js';
import { hashWarmUp } from '../../../src/pool/warm-up.js';
import { surveyPool } from '../../../src/refresh/survey.js';
import { mockPools, published } from './mock-pools.js';

const CHAT = { source: 's3://models/chat/', path: '/models/chat', version: 'v2' };
const COMPILE = { name: 'compile', image: 'app:1', timeoutSeconds: 60, hostPaths: ['/models/chat'] };
const RAN = { name: 'compile', hash: hashWarmUp(COMPILE, [CHAT]) };
const content = published(['app:1'], { artifacts: [CHAT], warmUp: [COMPILE] });

const instance = (report, state = 'Warmed:Stopped') => ({
  state,
  report: { images: [{ name: 'app:1' }], artifacts: [CHAT], warmUps: [RAN], ...report },
});
const survey = (text) => surveyPool(mockPools({ gpu: { content: text } }).cloud.configBase, 'gpu', []);
const check = async (...instances) => (await checkPools(mockPools({ gpu: { content, instances } }).cloud))[0].status;

test.for([
  ['holds it all', {}, undefined],
  ['holds another version', { artifacts: [{ ...CHAT, version: 'v1' }] }, 'it lacks s3://models/chat/'],
  ['holds it at another path', { artifacts: [{ ...CHAT, path: '/chat' }] }, 'it lacks s3://models/chat/'],
  ['ran an earlier warm-up', { warmUps: [{ ...RAN, hash: 'old' }] }, 'it lacks the warm-up compile'],
  ['failed in its warm-up', { warmUps: [{ ...RAN, failure: 'no' }] }, undefined],
  ['reports neither', { artifacts: undefined, warmUps: undefined }, 'it lacks s3://models/chat/ and 1 more'],
])('status and refresh judge a parked instance that %s alike', async ([, report, reason]) => {
  const pool = { ...(await survey(content)), hasLaunchHook: true, reports: new Map([['i', instance(report).report]]) };
  expect(whyOutdated(pool, { id: 'i', state: parseLifecycleState('Warmed:Stopped') })).toBe(reason);
  expect(await check(instance(report))).toMatchObject(reason ? { outdated: 1 } : { ready: 1 });
});

test('a serving node is outdated without an artifact, but not without a warm-up', async () => {
  const instances = [instance({ warmUps: [] }, 'InService'), instance({ artifacts: [] }, 'InService')];
  expect(await listInstances(mockPools({ gpu: { content, instances } }).cloud)).toMatchObject([
    { status: 'UpToDate', artifactsFetched: 1, artifactsWanted: 1 },
    { status: 'Outdated', upToDate: true, artifactsFetched: 0, artifactsWanted: 1 },
  ]);
});

test("the pool's error has a serving node's failed fetch, and each failed warm-up once", async () => {
  const failing = (failure) => instance({ warmUps: [{ ...RAN, failure }] });
  const serving = instance({ artifacts: [], reason: 'Cannot fetch' }, 'InService');
  expect(await check(failing('at 1:00'), failing('at 1:01'), serving)).toMatchObject({
    ready: 2,
    lastError: 'i-a2: Cannot fetch; i-a0: The warm-up compile failed: at 1:00',
  });
});

test("an instance's reason is the failure of a current warm-up only", async () => {
  const instances = [RAN.hash, 'old'].map((each) => instance({ warmUps: [{ ...RAN, hash: each, failure: 'no' }] }));
  const listed = await listInstances(mockPools({ gpu: { content, instances } }).cloud);
  expect(listed.map(({ reason }) => reason)).toEqual(['The warm-up compile failed: no', undefined]);
});

test("the content's hash follows all that outdates an instance, and nothing else", async () => {
  const hashWith = async (more) => (await survey(published(['b:1', 'a:1'], more))).contentHash;
  expect(await hashWith({ artifacts: [], warmUp: [] })).toBe(hash('sha256', 'a:1\nb:1').slice(0, 16));
  expect(await hashWith({ artifacts: [{ ...CHAT, readAhead: true }] })).toBe(await hashWith({ artifacts: [CHAT] }));
  const variants = [
    {},
    { artifacts: [CHAT] },
    { artifacts: [{ ...CHAT, version: 'v3' }] },
    { warmUp: [COMPILE] },
    { warmUp: [{ ...COMPILE, command: ['x'] }] },
  ];
  const hashes = new Set();
  for (const variant of variants) hashes.add(await hashWith(variant));
  expect(hashes.size).toBe(variants.length);
});
