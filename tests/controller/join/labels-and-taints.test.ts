import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { NodeConfigNeededError } from '../../../src/controller/join/denial.js';
import { createLabelsAndTaintsReader } from '../../../src/controller/join/labels-and-taints.js';

const buildKey = (text) => `nodeup/node/${createHash('sha256').update(text).digest('hex')}.yaml`;
const LATER = 'formatVersion: 2\nnovel: true\nkubelet: {labels: {a: b}, taints: [], novel: true}';
const FORGED = 'kubelet: {labels: {node-role.kubernetes.io/control-plane: ""}, taints: []}';
const taggedWith = (text) => ({ nodeConfigKey: buildKey(text), launchTemplate: { id: 'lt-1', version: '1' } });

const versionNaming = (text) => ({ InstanceTags: { 'kwarm/node-config': buildKey(text) } });
const clock = { sleep: () => new Promise((resolve) => setImmediate(resolve)) };

function reader(read) {
  return createLabelsAndTaintsReader({
    configBase: { read },
    readTemplateVersion: async () => versionNaming(LATER),
    clock,
  });
}

test('a node config of a later format gives its labels and taints, and is read once', async () => {
  const texts = [LATER];
  const read = reader(async () => ({ text: texts.pop() }));
  expect(await read(taggedWith(LATER))).toEqual({ labels: { a: 'b' }, taints: [] });
  expect(await read(taggedWith(LATER))).toEqual({ labels: { a: 'b' }, taints: [] });
});

test('an altered node config is refused, and the refusal is not remembered', async () => {
  const texts = [LATER, 'altered'];
  const read = reader(async () => ({ text: texts.pop() }));
  await expect(read(taggedWith(LATER))).rejects.toThrow('is missing or has been altered');
  await expect(read(taggedWith(LATER))).resolves.toHaveProperty('labels');
});

test.each(['', 'formatVersion: 2', 'kubelet: {labels: {}}'])('the node config %j is refused', async (text) => {
  const read = reader(async () => ({ text }));
  await expect(read(taggedWith(text))).rejects.toMatchObject({
    status: 403,
    message: expect.stringContaining('has no'),
  });
});

test.each([
  ['fails', () => Promise.reject(new Error('ServiceUnavailable'))],
  ['is silent', () => new Promise(() => undefined)],
])("while S3 %s, the instance's own copy is asked for and serves", async (_, fromS3) => {
  const read = reader(fromS3);
  await expect(read(taggedWith(LATER))).rejects.toSatisfy(
    (error) => error instanceof NodeConfigNeededError && error.status === 503,
  );
  expect(await read(taggedWith(LATER), LATER)).toEqual({ labels: { a: 'b' }, taints: [] });
});

test.each([
  ['is not the one in its tag', LATER, 'has been altered'],
  ['is in its tag, but not in its launch template', FORGED, 'not the one in its launch template'],
])('a copy that %s is refused', async (_, tagged, reason) => {
  const read = reader(() => Promise.reject(new Error('ServiceUnavailable')));
  await expect(read(taggedWith(tagged), FORGED)).rejects.toMatchObject({
    status: 403,
    message: expect.stringContaining(reason),
  });
});

describe('an instance that was parked before its group changed', () => {
  const TAINT = { key: 'dedicated', effect: 'NoSchedule' };
  const config = (labels, taints = []) => JSON.stringify({ kubelet: { labels, taints } });
  const [OLD, NEW] = [config({ tier: 'old' }), config({ tier: 'new' }, [TAINT])];
  const OWN = { labels: { tier: 'old' }, taints: [] };

  async function join(current, readCurrent = async () => ({ text: current })) {
    const warnings = [];
    const read = createLabelsAndTaintsReader({
      configBase: { read: async (key) => (key === buildKey(OLD) ? { text: OLD } : readCurrent()) },
      readTemplateVersion: async ({ version }) => (version === '2' && current ? versionNaming(current) : undefined),
      clock,
      log: { warn: (message) => warnings.push(message) },
    });
    const given = await read({ ...taggedWith(OLD), id: 'i-1', groupTemplate: { id: 'lt-1', version: '2' } });
    return { ...given, warnings };
  }

  test("gets the group's current labels and taints", async () => {
    expect(await join(NEW)).toEqual({ labels: { tier: 'new' }, taints: [TAINT], warnings: [] });
  });

  test('does not pass for a GPU node because its group has become one', async () => {
    expect(await join(config({ tier: 'new', 'kops.k8s.io/gpu': '1' }))).toEqual({ ...OWN, warnings: [] });
  });

  test("keeps its own where its group's pods now ask another resolver", async () => {
    expect(await join(config({ tier: 'new', 'kwarm/node-local-dns': '169.254.20.10' }))).toEqual({
      ...OWN,
      warnings: [],
    });
  });

  test.each([
    ['EC2 does not show the version', undefined, undefined],
    ['the config has been altered', NEW, async () => ({ text: FORGED })],
    ['S3 is silent', NEW, () => new Promise(() => undefined)],
  ])('still joins, with its own, where %s', async (_, current, readCurrent) => {
    expect(await join(current, readCurrent)).toEqual({ ...OWN, warnings: [expect.stringContaining('keeps its own')] });
  });
});
