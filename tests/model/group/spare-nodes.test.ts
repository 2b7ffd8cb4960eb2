import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parsePublishedContent } from '../../../src/content/published.js';
import { manifests } from '../../manifests.js';
import { planManifests } from '../plans.js';

const CONTENT = 'WarmPoolContent/nodes';

const withSpares = (spareNodes, spec = {}, clusterSpec = {}) =>
  manifests({ clusterAutoscaler: { enabled: true }, ...clusterSpec }, { warmPool: { spareNodes }, ...spec });
const publish = (documents) => parsePublishedContent(planManifests(documents).fields(CONTENT).Contents, 'nodes');

test.each([
  [0, 2],
  [2, 1],
  [1, 0],
])('going from %i spare nodes to %i changes the published content alone', (before, after) => {
  const plan = planManifests(withSpares(after), withSpares(before));
  expect(plan.titles).toEqual([`update ${CONTENT}`]);
  expect(parse(plan.fields(CONTENT).Contents).spareNodes?.count).toBe(after || undefined);
});

test("placeholders get an image that the pool holds, and the group's lasting taints", () => {
  const taints = ['team=a:NoSchedule', 'ebs.csi.aws.com/agent-not-ready:NoExecute'];
  const gpu = { machineType: 'g5.xlarge', containerd: { nvidiaGPU: { enabled: true } }, taints };
  const { images, spareNodes } = publish(withSpares(1, gpu, { assets: { containerProxy: 'proxy.example.com' } }));
  expect(spareNodes).toEqual({
    count: 1,
    image: images.find((name) => name.startsWith('proxy.example.com/pause:')),
    nodeSelector: { 'kops.k8s.io/instancegroup': 'nodes' },
    taints: [
      { key: 'team', value: 'a', effect: 'NoSchedule' },
      { key: 'nvidia.com/gpu', effect: 'NoSchedule' },
    ],
    staticPods: [],
  });
});

test('the static pods are those that kubelet would run', () => {
  const content = 'kind: Pod\nmetadata: { labels: { app: a } }';
  const fileAssets = [
    { path: '/etc/kubernetes/manifests/a.yaml', content: btoa(content), isBase64: true },
    { path: '/etc/kubernetes/manifests/.hidden.yaml', content },
    { path: '/etc/kubernetes/manifests/notes', content: '{' },
    { path: '/srv/a.yaml', content },
  ];
  expect(publish(withSpares(1, { fileAssets })).spareNodes.staticPods).toEqual([
    { namespace: 'default', labels: { app: 'a' } },
  ]);
});
