import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readGroupContent } from '../../src/content/published.js';
import { NODE } from '../kube/eks-workloads.js';

const PUBLISHED = { formatVersion: 1, images: ['app:1'], keepPrevious: 0, refresh: 'Manual', refreshSurge: '100%' };
const SELECTING = { ...PUBLISHED, imagesFrom: [{ namespace: 'a', matchLabels: {} }] };
const WORKLOADS = { formatVersion: 1, images: [{ name: 'chat:1', workloads: ['Deployment a/chat'] }] };

function read(content, workloads) {
  const objects = { 'warmpools/content/gpu.yaml': content, 'warmpools/workloads/gpu.json': workloads };
  return readGroupContent(
    { read: async (key) => (objects[key] === undefined ? undefined : { text: objects[key] }) },
    'gpu',
  );
}

test('a group that no update has published has no content', async () => {
  expect(await read(undefined, JSON.stringify(WORKLOADS))).toBeUndefined();
});

test.for([
  ['are added under imagesFrom', SELECTING, JSON.stringify(WORKLOADS), ['app:1', 'chat:1']],
  ['are absent until the controller has looked', SELECTING, undefined, ['app:1']],
  ['are ignored once imagesFrom is gone', PUBLISHED, JSON.stringify(WORKLOADS), ['app:1']],
])("the workloads' images %s", async ([, published, workloads, expected]) => {
  const { images } = await read(stringify(published), workloads);
  expect(images.map(({ name }) => name)).toEqual(expected);
});

test('a field that a later release adds is ignored', async () => {
  expect((await read(stringify({ ...PUBLISHED, later: [1] }))).images).toMatchObject([{ name: 'app:1' }]);
});

test.for([
  ['is empty', ''],
  ['is cut short inside a list', `${stringify(PUBLISHED)}previousImages: [app:0`],
  ['repeats a key', `${stringify(PUBLISHED)}images: []`],
  ['refers to an anchor that it lacks', `${stringify(PUBLISHED)}previousImages: *gone`],
  ['lacks its images', stringify({ ...PUBLISHED, images: undefined })],
  ['has a bad image name', stringify({ ...PUBLISHED, previousImages: ['no good'] })],
  ['has a bad alias', stringify({ ...PUBLISHED, imageAliases: { 'app:1': ['no good'] } })],
])('content that %s is damaged, and the error names the cure', async ([, text]) => {
  await expect(read(text)).rejects.toThrow(/^warmpools\/content\/gpu.yaml is damaged.*kwarm update cluster --yes/);
});

test.for(['{', JSON.stringify({ ...WORKLOADS, images: [{ name: 'no good', workloads: [] }] })])(
  "the workloads' content %s is damaged",
  async (text) => {
    await expect(read(stringify(SELECTING), text)).rejects.toThrow('warmpools/workloads/gpu.json is damaged');
  },
);

test('where no controller runs, they are read without imagesFrom, and a command repairs them', async () => {
  const published = stringify({ ...PUBLISHED, daemonSetsFor: NODE });
  const document = (name) => JSON.stringify({ ...WORKLOADS, images: [], daemonSetImages: [{ name, workloads: [] }] });
  expect((await read(published, document('cni:1'))).images).toMatchObject([{ name: 'app:1' }, { name: 'cni:1' }]);
  await expect(read(published, document('no good'))).rejects.toThrow(/damaged. Run `kwarm rolling-update warmpool/);
});

test('a later format is not taken for damage', async () => {
  await expect(read('formatVersion: 2')).rejects.toThrow(/has format 2.*Upgrade kwarm/);
  await expect(read(stringify(SELECTING), '{"formatVersion":2}')).rejects.toThrow(/gpu.json has format 2/);
});
