import { expect, test } from 'vitest';
import { whyNotServing } from '../../../src/controller/addons/serving.js';
import { KubeError } from '../../../src/kube/client.js';

const { signal } = new AbortController();
const release = { name: 'certs', namespace: 'apps', probe: { path: '/issuers', object: {} } };
const deployment = (owner, availableReplicas) => ({
  metadata: { name: `${owner}-webhook`, annotations: { 'meta.helm.sh/release-name': owner } },
  spec: { replicas: 2 },
  status: { availableReplicas },
});

test('one available pod in each of its own Deployments will do, and its probe creates nothing', async () => {
  const paths = [];
  const ask = (...all) =>
    whyNotServing({ list: async () => all, create: async (path) => paths.push(path) }, release, signal);
  expect(await ask(deployment('certs'))).toBe('Deployment certs-webhook has no available pod');
  expect(await ask(deployment('certs', 1), deployment('other'))).toBeUndefined();
  expect(paths).toEqual(['/issuers?dryRun=All']);
});

test.each([
  [500, 'its webhook does not answer: no'],
  [404, 'its webhook does not answer: no'],
  // Someone's policy refuses the probe, after the webhook has seen it.
  [403, undefined],
])('a probe that gets HTTP %i gives %s', async (status, reason) => {
  const kube = { list: async () => [], create: () => Promise.reject(new KubeError(status, 'no')) };
  expect(await whyNotServing(kube, release, signal)).toBe(reason);
});
