import { expect, test } from 'vitest';
import { listManifestErrors, load, manifests } from '../../manifests.js';

const AUTOSCALER = { clusterAutoscaler: { enabled: true } };
const ONE = { warmPool: { spareNodes: 1 } };
const withCutoff = (value) => ({
  clusterAutoscaler: { enabled: true, extraArgs: { 'expendable-pods-priority-cutoff': value } },
});
const withStaticPod = (metadata) => ({
  ...ONE,
  fileAssets: [{ path: '/etc/kubernetes/manifests/a.yaml', content: JSON.stringify({ kind: 'Pod', metadata }) }],
});

test.each([
  ['as many as the group may have', AUTOSCALER, { warmPool: { spareNodes: 3 } }],
  ['none, without the autoscaler', {}, { warmPool: { spareNodes: 0 } }],
  ["none in place of the cluster's", { ...AUTOSCALER, ...ONE }, { autoscale: false, warmPool: { spareNodes: 0 } }],
  ["the autoscaler's own cutoff", withCutoff(-10), ONE],
  ['a static pod with a label', AUTOSCALER, withStaticPod({ labels: { app: 'a' } })],
])('spare nodes are accepted with %s', (_what, clusterSpec, groupSpec) => {
  expect(listManifestErrors(manifests(clusterSpec, groupSpec))).toEqual([]);
});

test.each([
  [{}, ONE, 'set clusterAutoscaler.enabled: true'],
  [{ ...AUTOSCALER, ...ONE }, { autoscale: false }, 'group nodes has autoscale: false'],
  [AUTOSCALER, { warmPool: { spareNodes: 4 } }, '4 is above the maxSize of group nodes (3)'],
  [AUTOSCALER, { warmPool: { spareNodes: -1 } }, '0'],
  [withCutoff('0'), ONE, 'expendable-pods-priority-cutoff'],
  [AUTOSCALER, withStaticPod({ name: 'a' }), 'static pod /etc/kubernetes/manifests/a.yaml'],
])('spare nodes are refused under %j with %j', (clusterSpec, groupSpec, cause) => {
  const errors = listManifestErrors(manifests(clusterSpec, groupSpec));
  expect(errors).toEqual([expect.stringMatching(/^spec.warmPool.spareNodes: /)]);
  expect(errors[0]).toContain(cause);
});

test('spare nodes of a pool that is off are named in a notice', () => {
  const { notices } = load(manifests({}, { warmPool: { spareNodes: 1, maxSize: 0 } }));
  expect(JSON.stringify(notices)).toMatch(/spareNodes.*is ignored/);
});
