import * as toml from 'smol-toml';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { formatContainerdConfig } from './daemon-files.js';
import { mergeSpecs, readSpecs } from './node-config.js';

const cluster = { name: 'prod', apiServerEndpoint: 'https://a', certificateAuthority: 'YQ==', cidr: '172.20.0.0/16' };
const read = (spec) =>
  readSpecs(Buffer.from(stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec })));

test('later values win, and flags add up', () => {
  const first = {
    cluster,
    kubelet: { flags: ['--a'], config: { maxPods: 1, cpuCFSQuota: false } },
    containerd: { config: 'a = 1\nb = 1' },
  };
  const second = { kubelet: { flags: ['--b'], config: { maxPods: 2 } }, containerd: { config: 'b = 2' } };
  expect(mergeSpecs([first, second].flatMap(read))).toEqual({
    cluster,
    kubelet: { flags: ['--a', '--b'], config: { maxPods: 2, cpuCFSQuota: false } },
    containerd: { config: 'a = 1\nb = 2\n' },
  });
});

test('an unknown field and a missing one are refused by their paths', () => {
  expect(() => read({ kubelet: { labels: {} } })).toThrow('spec.kubelet.labels');
  expect(() => mergeSpecs(read({ cluster: { ...cluster, cidr: undefined } }))).toThrow('spec.cluster.cidr');
});

test.each([
  ['', 3],
  ['plugins."io.containerd.cri.v1.images".max_concurrent_downloads = 9', 3],
  ['plugins."io.containerd.transfer.v1.local".max_concurrent_downloads = 9', 2],
])("containerd's text %j gives format %i", (config, version) => {
  expect(toml.parse(formatContainerdConfig({ config })).version).toBe(version);
});
