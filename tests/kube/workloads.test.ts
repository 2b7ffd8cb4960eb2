import { expect, test } from 'vitest';
import { resolveWorkloadLists, summarizeWorkload } from '../../src/kube/workloads.js';

const metadata = { namespace: 'serving', name: 'chat' };
const template = {
  spec: {
    initContainers: [{ image: 'init:1' }],
    containers: [{ image: 'serve:1', imagePullPolicy: 'Always' }, { image: 'baked:1', imagePullPolicy: 'Never' }, {}],
    volumes: [
      { emptyDir: {} },
      { image: { reference: 'weights:1' } },
      { image: { reference: 'baked:2', pullPolicy: 'Never' } },
    ],
  },
};

test.each([
  ['Deployment', { replicas: 0, template }],
  ['CronJob', { suspend: true, jobTemplate: { spec: { template } } }],
])('an idle %s names the images of its containers and volumes, but none that is never pulled', (kind, spec) => {
  expect(summarizeWorkload(kind, { metadata, spec })).toEqual({
    name: `${kind} serving/chat`,
    images: ['init:1', 'serve:1', 'weights:1'],
  });
});

test('a workload that is being deleted does not count', () => {
  const deleted = { metadata: { ...metadata, deletionTimestamp: '2026-01-01T00:00:00Z' }, spec: { template } };
  expect(summarizeWorkload('Deployment', deleted)).toBeUndefined();
});

test('the server selects by label, whatever the order of the labels', () => {
  const query = '?labelSelector=app%3Dchat%2Cexample.com%2Ftier%3D';
  const lists = resolveWorkloadLists({ namespace: 'serving', matchLabels: { 'example.com/tier': '', app: 'chat' } });
  expect(lists.map(({ path }) => path)).toEqual([
    `/apis/apps/v1/namespaces/serving/deployments${query}`,
    `/apis/apps/v1/namespaces/serving/statefulsets${query}`,
    `/apis/apps/v1/namespaces/serving/daemonsets${query}`,
    `/apis/batch/v1/namespaces/serving/cronjobs${query}`,
  ]);
});

test("the Deployment of a group's placeholders is no workload", () => {
  const own = { name: 'kwarm-spare-gpu', namespace: 'kube-system', labels: { 'kwarm/spare-of': 'gpu' } };
  expect(summarizeWorkload('Deployment', { metadata: own, spec: { template } })).toBeUndefined();
});
