import { parse as parseToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseEksNodeConfig } from '../../../src/api/formats/node-config-text.js';
import { formatDocuments } from '../../../src/api/reading/document.js';
import { resolveManifests } from '../../../src/api/resolved/resolve.js';
import { AssetBuilder } from '../../../src/assets/builder.js';
import { offlineFacts } from '../../../src/model/context.js';
import { formatContainerdConfig } from '../../../src/model/eks/containerd.js';
import { buildEksNodeConfig } from '../../../src/model/eks/node-config.js';
import { buildNodeadmParts } from '../../../src/model/eks/user-data.js';
import { cluster, group } from '../../manifests.js';

const CRI = 'io.containerd.grpc.v1.cri';
const IMAGES = 'io.containerd.cri.v1.images';
const RUNTIME = 'io.containerd.cri.v1.runtime';
const PULLS = { image_pull_with_sync_fs: true, max_concurrent_downloads: 0 };
const DESCRIBED = {
  version: '1.34',
  endpoint: 'https://api.example.com',
  certificateAuthority: 'Q0E=',
  serviceCIDR: '172.20.0.0/16',
  subnets: [],
};

function build(spec = {}) {
  const manifests = {
    cluster: { ...cluster(), spec: { eks: { name: 'prod', region: 'us-east-1' } } },
    groups: [group({ subnets: ['subnet-0123456789abcdef0'], ...spec })],
  };
  const resolved = resolveManifests(manifests, DESCRIBED);
  const facts = offlineFacts(resolved.cluster, { configBase: 's3://state/prod' });
  const context = { ...resolved, facts, assets: new AssetBuilder(resolved) };
  const { parts, dropIns } = buildNodeadmParts(context, resolved.groups[0]);
  // nodeadm reads YAML 1.1.
  const nodeadm = parse(parts[0].content, { version: '1.1' });
  const config = parseEksNodeConfig(formatDocuments([buildEksNodeConfig(context, resolved.groups[0])]));
  return { nodeadm, dropIns, config };
}

test('nodeadm is given the cluster, the labels and taints as text, and only the stated kubelet settings', () => {
  const { nodeadm } = build({ nodeLabels: { empty: '' }, taints: ['on=1e3:NoSchedule'], kubelet: { maxPods: 20 } });
  expect(nodeadm).toEqual({
    apiVersion: 'node.eks.aws/v1alpha1',
    kind: 'NodeConfig',
    spec: {
      cluster: {
        name: 'prod',
        apiServerEndpoint: 'https://api.example.com',
        certificateAuthority: 'Q0E=',
        cidr: '172.20.0.0/16',
      },
      kubelet: {
        flags: ['--node-labels=empty=,kwarm/instance-group=nodes'],
        config: {
          maxPods: 20,
          registryBurst: 100,
          registryPullQPS: 50,
          registerWithTaints: [{ key: 'on', value: '1e3', effect: 'NoSchedule' }],
        },
      },
      containerd: { config: formatContainerdConfig({}, '1.34') },
    },
  });
});

test.each([
  [{}, ['kubelet']],
  [{ hooks: [{ name: 'a', manifest: 'ExecStart=/bin/true' }] }, ['kubelet']],
  [
    { hooks: [{ name: 'a', manifest: 'ExecStart=/bin/true', before: ['containerd.service'] }] },
    ['kubelet', 'containerd'],
  ],
  [{ volumeMounts: [{ device: '/dev/sdf', path: '/data', filesystem: 'xfs' }] }, ['kubelet', 'containerd']],
])('a group with %j has gates on %j', (spec, units) => {
  const dropIns = units.map((unit) => [
    `/etc/systemd/system/${unit}.service.d/kwarm-gate.conf`,
    expect.stringContaining(`ConditionPathExists=/run/kwarm/${unit}-gate\n`),
  ]);
  expect(build(spec).dropIns).toEqual(Object.fromEntries(dropIns));
});

test("the agent is told nodeadm's eviction thresholds and the GPUs, and of no image to pull for pause", () => {
  const { config } = build({
    machineType: 'g5.xlarge',
    kubelet: { evictionHard: 'nodefs.available<20%' },
    warmPool: {},
  });
  expect(config.kubelet.settings.evictionHard).toMatchObject({ 'nodefs.available': '20%', 'nodefs.inodesFree': '5%' });
  expect(config).toMatchObject({ warmPoolImages: [], nvidiaGPU: { driverUnits: expect.any(Array) } });
  expect(config.containerd).toEqual({ skipInstall: true });
});

test.each([
  ['1.33', {}, { [CRI]: PULLS }],
  ['1.34', {}, { [IMAGES]: PULLS }],
  [undefined, {}, { [IMAGES]: PULLS }],
  ['1.33', { [`plugins."${RUNTIME}".enable_cdi`]: 'false', version: 3 }, { [CRI]: { ...PULLS, enable_cdi: false } }],
  [
    '1.33',
    { [`plugins."${IMAGES}".use_local_image_pull`]: true },
    { [IMAGES]: { ...PULLS, use_local_image_pull: true } },
  ],
  [
    '1.34',
    { [`plugins."${CRI}".max_concurrent_downloads`]: 5 },
    { [IMAGES]: { ...PULLS, max_concurrent_downloads: 5 } },
  ],
  [
    '1.34',
    { [`plugins."${CRI}".cni.bin_dir`]: '/a "b"\nvalue = c' },
    { [IMAGES]: PULLS, [RUNTIME]: { cni: { bin_dir: '/a "b"\nvalue = c' } } },
  ],
])("on Kubernetes %s, containerd's settings with %j are all in one format", (version, additions, plugins) => {
  expect(parseToml(formatContainerdConfig(additions, version))).toEqual({ plugins });
});
