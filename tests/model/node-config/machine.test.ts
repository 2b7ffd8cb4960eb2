import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseKubeadmNodeConfig } from '../../../src/api/formats/node-config-text.js';
import { AssetBuilder } from '../../../src/assets/builder.js';
import { awkwardText } from '../../fuzz.js';
import { listManifestErrors, load, loadResolved, manifests } from '../../manifests.js';
import { planManifests } from '../plans.js';

const manifest = 'ExecStart=/bin/true';
const GPU = { containerd: { nvidiaGPU: { enabled: true } } };

test("a group's settings go over the cluster's, and roles choose who gets what", () => {
  const shared = {
    sysctlParameters: ['net.a.b=1', 'net/ipv4/conf/eth0.5/rp_filter = 2'],
    kernelParameters: ['b=1'],
    packages: ['b', 'a'],
    fileAssets: [
      { name: 'audit.yaml', content: 'x', roles: ['Master'] },
      { path: '/etc/a', content: 'shared' },
    ],
    hooks: [
      { name: 'one', manifest },
      { manifest, before: ['kubelet'] },
    ],
    kubelet: { maxPods: 50 },
    masterKubelet: { maxPods: 20 },
  };
  const own = {
    sysctlParameters: ['-net.a.b=3 4'],
    kernelParameters: ['a=2'],
    packages: ['a'],
    fileAssets: [{ path: '/etc/a', content: 'own' }],
    hooks: [{ name: 'one.service', disabled: true }],
  };
  const { nodeConfig } = planManifests(manifests(shared, own));
  expect(nodeConfig('nodes')).toMatchObject({
    sysctls: [
      { name: 'net.a.b', value: '3 4', optional: true },
      { name: 'net.ipv4.conf.eth0/5.rp_filter', value: '2' },
    ],
    kernelParameters: ['b=1', 'a=2'],
    packages: ['a', 'b'],
    fileAssets: [{ path: '/etc/a', content: 'own' }],
    hooks: [
      { name: 'one.service', disabled: true },
      { name: 'kops-hook-1.service', before: ['kubelet.service'] },
    ],
    kubelet: { settings: { maxPods: 50 } },
  });
  expect(nodeConfig('control')).toMatchObject({
    fileAssets: [{ path: '/srv/kubernetes/assets/audit.yaml' }, { content: 'shared' }],
    kubelet: { settings: { maxPods: 20 } },
  });
});

test('the agent reads the exact text of a file or a unit', () => {
  const property = fc.property(awkwardText, (text) => {
    const spec = { fileAssets: [{ path: '/a', content: text }], hooks: [{ manifest: `A=${text}` }] };
    const config = parseKubeadmNodeConfig(
      planManifests(manifests(spec)).fields('ManagedFile/nodeupconfig-nodes').Contents,
    );
    expect(config.fileAssets[0].content).toBe(text);
    expect(config.hooks[0].manifest).toBe(`A=${text}`);
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});

test('whatever these fields have a node download is an asset, under its name on the mirror', () => {
  const containerd = {
    sandboxImage: 'example.com/pause:1',
    packages: { urlAmd64: 'https://example.com/containerd.tgz', hashAmd64: 'a'.repeat(64) },
    ...GPU.containerd,
  };
  const documents = manifests(
    { containerd, assets: { containerRegistry: 'mirror.example.com' } },
    { machineType: 'g5.xlarge', warmPool: {}, hooks: [{ execContainer: { image: 'example.com/hook:1' } }] },
  );
  const assets = new AssetBuilder(loadResolved(documents));
  const { hooks, files, warmPoolImages, ...config } = planManifests(documents).nodeConfig('nodes');
  const images = ['mirror.example.com/example.com-hook:1', 'mirror.example.com/example.com-pause:1'];
  expect([hooks[0].execContainer.image, config.containerd.sandboxImage]).toEqual(images);
  expect(assets.images().map(({ download }) => download)).toEqual(expect.arrayContaining(images));
  expect(warmPoolImages.filter((name) => /hook|pause/.test(name))).toEqual(images);
  expect(assets.files().map(({ download }) => download)).toEqual(
    expect.arrayContaining(files.amd64.map(({ url }) => url)),
  );
  expect(files.amd64).toContainEqual({ name: 'containerd', url: containerd.packages.urlAmd64, sha256: 'a'.repeat(64) });
  expect(files.amd64.map(({ name }) => name)).toContain('nvidia-container-toolkit');
});

test.each([
  ['g5.xlarge', 'nvidia-driver-580-server-open'],
  ['p3.2xlarge', 'nvidia-driver-580-server'],
  ['g4ad.xlarge', undefined],
  ['m5.large', undefined],
])('%s gets the driver %s', (machineType, driver) => {
  const { nvidiaGPU, kubelet } = planManifests(manifests(GPU, { machineType })).nodeConfig('nodes');
  expect(nvidiaGPU?.driverPackage).toBe(driver);
  expect(kubelet.taints).toHaveLength(driver ? 1 : 0);
});

const mount = (path, device = '/dev/xvdd') => ({ device, path, filesystem: 'ext4' });

test.each([
  [{ sysctlParameters: ['net.ipv4.ip_forward=0'] }, 'sysctlParameters[0]'],
  [{ sysctlParameters: ['net.a=1\nkernel.b=2'] }, 'sysctlParameters[0]'],
  [{ sysctlParameters: ['net/../../a=1'] }, 'sysctlParameters[0]'],
  [{ kernelParameters: ['a=$(id)'] }, 'kernelParameters[0]'],
  [{ packages: ['--purge'] }, 'packages[0]'],
  [{ fileAssets: [{ name: '../a' }] }, 'fileAssets[0].name'],
  [{ fileAssets: [{ path: '/etc/containerd/config.toml' }] }, 'fileAssets[0].path'],
  [{ fileAssets: [{ path: '/a' }, { path: '/a' }] }, 'fileAssets[1].path'],
  [{ fileAssets: [{ path: '/a' }, { path: '/a/b' }] }, 'fileAssets[1]'],
  [{ fileAssets: [{ path: '/a', content: 'not base64!', isBase64: true }] }, 'fileAssets[0].content'],
  [{ hooks: [{ name: 'kubelet', manifest }] }, 'hooks[0].name'],
  [{ hooks: [{ name: 'a' }] }, 'hooks[0]'],
  [{ hooks: [{ execContainer: { image: 'A B' } }] }, 'hooks[0].execContainer.image'],
  [{ hooks: [{ execContainer: { image: 'a' }, before: ['containerd'] }] }, 'hooks[0].before'],
  [{ containerd: { configOverride: 'a = ' } }, 'containerd.configOverride'],
  [{ containerd: { packages: { urlAmd64: 'https://example.com/a' } } }, 'containerd.packages.urlAmd64'],
  [{ kubelet: { shutdownGracePeriodCriticalPods: '1m' } }, 'kubelet.shutdownGracePeriodCriticalPods'],
  [{ volumeMounts: [mount('/etc')] }, 'volumeMounts[0].path'],
  [{ volumeMounts: [mount('/a'), mount('/b', '/dev/sdd')] }, 'volumeMounts[1].device'],
  [{ ...GPU, mixedInstancesPolicy: { instances: ['g5.xlarge', 'm5.large'] } }, 'mixedInstancesPolicy.instances'],
])('%j is refused at %s', (spec, path) => {
  expect(listManifestErrors(manifests({}, spec)).map((error) => error.split(': ')[0])).toEqual([`spec.${path}`]);
});

test("a hook's image may not take the device plugin's name on the mirror", () => {
  const containerd = { nvidiaGPU: { enabled: true, image: 'example.com/a/b:1' } };
  const documents = manifests(
    { containerd, assets: { containerRegistry: 'mirror.example.com' } },
    { machineType: 'g5.xlarge', hooks: [{ execContainer: { image: 'example.com/a-b:1' } }] },
  );
  expect(listManifestErrors(documents)).toEqual([expect.stringMatching(/^spec.hooks\[0\].*would both be pulled as/)]);
});

test.each([
  [{ version: '1.7.13' }, [/cannot flush layers/]],
  [{ version: '1.7.14' }, []],
])('containerd %j gets the notices %s', (containerd, patterns) => {
  const { notices } = load(manifests({}, { containerd }));
  expect(notices.filter((text) => text.includes('containerd.'))).toEqual(
    patterns.map((each) => expect.stringMatching(each)),
  );
});
