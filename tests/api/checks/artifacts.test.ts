import { expect, test } from 'vitest';
import { listManifestErrors, load, loadResolved, manifests } from '../../manifests.js';

const CHAT = { source: 's3://models/chat/', path: '/models/chat' };
const HUB = { source: 'hf://org/model', path: '/models/hub' };
const FILE = { source: 'https://example.com/a.bin?download=true', sha256: 'e'.repeat(64), path: '/models/a' };
const COMPILE = { name: 'compile', image: 'example.com/serve:1' };

const errors = (warmPool, spec = {}, cluster = {}) => listManifestErrors(manifests(cluster, { warmPool, ...spec }));
const at = (path, text) => [
  expect.stringMatching(new RegExp(`^spec.warmPool.${path.replaceAll(/[[\]]/g, '\\$&')}: .*${text}`)),
];

test("the cluster's lists come first, a repeat counts once, and a group's warm-up replaces its namesake", () => {
  const inherited = { artifacts: [CHAT], warmUp: [COMPILE, { ...COMPILE, name: 'convert' }] };
  const own = {
    artifacts: [HUB, { ...CHAT, path: '/models/chat/', include: [], readAhead: false }],
    warmUp: [{ ...COMPILE, timeout: '90s' }],
  };
  const { artifacts, warmUp } = loadResolved(manifests({ warmPool: inherited }, { warmPool: own })).groups.at(
    -1,
  ).warmPool;
  expect({ artifacts, warmUp }).toEqual({
    artifacts: [CHAT, HUB],
    warmUp: [
      { ...COMPILE, timeoutSeconds: 90 },
      { ...COMPILE, name: 'convert', timeoutSeconds: 1200 },
    ],
  });
});

test('every kind of source is accepted, and several repositories share a cache', () => {
  const more = [
    { ...HUB, source: 'hf://org/other@refs/pr/1' },
    { source: 's3://models/a b*.bin', path: '/models/chat2' },
  ];
  expect(errors({ artifacts: [CHAT, HUB, FILE, ...more] })).toEqual([]);
});

test.each([
  [{ source: 'http://example.com/a' }, 'source', 'must start with'],
  [{ source: 's3://models' }, 'source', 'PREFIX/'],
  [{ source: 's3://models/chat/../v7/' }, 'source', 'no part that is'],
  [{ source: 'https://huggingface.co/org/model' }, 'source', 'write hf://'],
  [{ ...FILE, source: 'https://huggingface.co/org/model/blob/main/a.bin' }, 'source', 'write hf://'],
  [{ source: 'hf://model' }, 'source', 'ORG/REPO'],
  [{ source: 'hf://org/model/file.bin' }, 'source', 'include'],
  [{ source: 'hf://org/a--b' }, 'source', 'ORG/REPO'],
  [{ source: 'hf://org/model@../x' }, 'source', 'ORG/REPO'],
  [{ source: 'hf://datasets/org/name' }, 'source', 'must be a model'],
  [{ source: FILE.source }, 'source', 'needs sha256'],
  [{ ...FILE, source: 'https://example.com/files/' }, 'source', "a file's name"],
  [{ ...FILE, source: 'https://example.com/..%2Fa' }, 'source', "a file's name"],
  [{ sha256: FILE.sha256 }, 'sha256', 'only for an https'],
  [{ source: 's3://models/chat', include: ['*.bin'] }, 'include', 'end the source in /'],
  [{ include: ['/a'] }, 'include[0]', 'inside the source'],
  [{ include: ['!*.bin'] }, 'include[0]', 'under exclude'],
  [{ exclude: ['*.{a,b'] }, 'exclude[0]', 'unpaired'],
  [{ path: '/mnt' }, 'path', '/mnt/models'],
])('an artifact with %j is refused at %s', (fields, field, text) => {
  expect(errors({ artifacts: [{ ...CHAT, ...fields }] })).toEqual(at(`artifacts[0].${field}`, text));
});

test.each(['https://me:hunter2@example.com/a', 'https://example.com/a?X-Amz-Signature=hunter2'])(
  '%s is refused, and not quoted',
  (source) => {
    const found = errors({ artifacts: [{ ...FILE, source }] });
    expect(found).toEqual(at('artifacts[0].source', 'no credentials'));
    expect(found.join()).not.toContain('hunter2');
  },
);

test.each([
  ['models', 'absolute'],
  ['/', 'of its own'],
  ['/models/../etc', 'plain path'],
  ['/models//a', 'plain path'],
  ['/models/a,b', 'plain path'],
  ['/etc/models', "lies in /etc, which is the system's"],
  ['/var', 'holds /var/'],
  ['/run/containerd', "the system's"],
  ['/var/run/', "the system's"],
  ['/var/lib/kubelet/pki', "kubelet's"],
  ['/var/lib/kwarm', "is kwarm's"],
  ['/var/lib/containerd/models', "containerd's"],
  ['/data', "holds /data/images, which is containerd's"],
  ['/sockets/state/a', "containerd's"],
])('%s can neither hold an artifact nor be mounted by a warm-up', (path, text) => {
  const spec = { containerd: { root: '/data/images', state: '/sockets/state' } };
  expect(errors({ artifacts: [{ ...CHAT, path }] }, spec)).toEqual(at('artifacts[0].path', text));
  expect(errors({ warmUp: [{ ...COMPILE, hostPaths: [path] }] }, spec)).toEqual(at('warmUp[0].hostPaths[0]', text));
});

test.each([
  [CHAT, { ...FILE, path: CHAT.path }, 'only hf:// sources can share'],
  [HUB, { ...CHAT, path: HUB.path }, 'only hf:// sources can share'],
  [CHAT, { ...FILE, path: '/models' }, 'nested with /models/chat'],
  [HUB, { ...CHAT, path: '/models/hub/chat' }, 'nested with /models/hub'],
  [HUB, { ...HUB, source: 'hf://org/model@v2' }, 'one revision of each'],
])("beside the cluster's %j, a group's %j is refused", (inherited, own, text) => {
  expect(errors({ artifacts: [own] }, {}, { warmPool: { artifacts: [inherited] } })).toEqual(
    at('artifacts[0].path', text),
  );
});

test('an artifact may lie on a volume, but not hold a mount or a file asset', () => {
  const mounted = (path) => ({
    volumes: [{ device: '/dev/xvdd', size: 50 }],
    volumeMounts: [{ device: '/dev/xvdd', path, filesystem: 'xfs' }],
  });
  expect(errors({ artifacts: [CHAT] }, mounted('/models'))).toEqual([]);
  expect(errors({ artifacts: [HUB] }, mounted(HUB.path))).toEqual(at('artifacts[0].path', 'mounts a volume'));
  expect(errors({ artifacts: [CHAT] }, mounted(CHAT.path))).toEqual(at('artifacts[0].path', 'mounts a volume'));
  const fileAssets = [{ name: 'a', path: '/models/chat/a', content: 'a' }];
  expect(errors({ artifacts: [CHAT] }, { fileAssets })).toEqual(at('artifacts[0].path', 'fileAssets writes'));
});

test("an instance store takes artifacts only in a Running pool, and a warm-up's output with a notice", () => {
  const spec = {
    machineType: 'm6id.large',
    volumeMounts: [{ device: '/dev/nvme1n1', path: '/models', filesystem: 'xfs' }],
  };
  expect(errors({ artifacts: [CHAT] }, spec)).toEqual(at('artifacts[0].path', 'a stop erases'));
  expect(errors({ artifacts: [CHAT], poolState: 'Running' }, spec)).toEqual([]);
  const warmPool = { warmUp: [{ ...COMPILE, hostPaths: ['/models/cache'] }] };
  expect(load(manifests({}, { ...spec, warmPool })).notices.join()).toContain('a stop erases what is written there');
});

test.each([
  [[{ ...COMPILE, image: 'Not An Image' }], '[0].image'],
  [[{ ...COMPILE, timeout: '0s' }], '[0].timeout'],
  [[COMPILE, COMPILE], '[1].name'],
])('the warm-ups %j are refused at %s', (warmUp, path) => {
  expect(errors({ warmUp })).toEqual(at(`warmUp${path}`, ''));
});

test.each([[{ 'TOKEN=hunter2': '' }], ['TOKEN=hunter2'], [['TOKEN=hunter2']]])(
  "no error quotes a warm-up's environment %j",
  (environment) => {
    const found = errors({ warmUp: [{ ...COMPILE, environment }] });
    expect(found).toEqual(at('warmUp[0].environment.*', ''));
    expect(found.join()).not.toContain('hunter2');
  },
);

test.each([
  [{ enableLifecycleHook: false }, ['before it has fetched these', 'before it has run these']],
  [{ maxSize: 0 }, ['artifacts: is ignored', 'warmUp: is ignored']],
  [{ lifecycleHookTimeout: 30 }, ['may take 60 min, and AWS abandons a warming instance of nodes after 50 min']],
])('with %j a notice says what will not happen', (settings, texts) => {
  const warmPool = { artifacts: [CHAT], warmUp: [{ ...COMPILE, timeout: '1h' }], ...settings };
  expect(load(manifests({}, { warmPool })).notices).toEqual(texts.map((text) => expect.stringContaining(text)));
});
