import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { whyNotServing } from '../../src/controller/addons/serving.js';

const pod = (namespace, more = {}) => [
  `/api/v1/namespaces/${namespace}/pods`,
  { metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }], ...more } },
];
const service = (namespace, type) => [
  `/api/v1/namespaces/${namespace}/services`,
  { metadata: { name: 'a' }, spec: { type, ports: [{ port: 80 }] } },
];

/** What a cluster must be able to create in order to start, or to replace its control plane. */
const ESSENTIAL = [
  pod('kube-system'),
  pod('cert-manager'),
  pod('default', { hostNetwork: true }),
  pod('default', { priorityClassName: 'system-node-critical' }),
  service('default', 'ClusterIP'),
  service('kube-system', 'LoadBalancer'),
];

/** What would go wrong for good if it passed a release's webhook by. */
const GUARDED = {
  'aws-load-balancer-controller': [service('default', 'LoadBalancer')],
  'pod-identity-webhook': [pod('default')],
};

/**
 * No pod runs here, so a release's webhooks are down, as in a cluster that is starting. After the checks they are
 * removed, which stands for their admitting everything.
 */
export async function checkWebhooks(kube, release, objects, signal) {
  const configurations = objects.filter(({ kind }) => kind.endsWith('WebhookConfiguration'));
  if (configurations.length === 0) return;
  const create = ([path, object]) => kube.create(`${path}?dryRun=All`, object, signal);
  const probe = () => whyNotServing({ ...kube, list: async () => [] }, release, signal);

  assert.match(await whyNotServing(kube, release, signal), /has no available pod/);
  await eventually(async () => assert.match(String(await probe()), /failed calling webhook/));
  for (const each of GUARDED[release.name] ?? []) await assert.rejects(create(each), /failed calling webhook/);
  if (!(await kube.get('/api/v1/namespaces/cert-manager', signal)))
    await kube.create('/api/v1/namespaces', { metadata: { name: 'cert-manager' } }, signal);
  for (const each of ESSENTIAL) await create(each);

  for (const { kind, metadata } of configurations)
    await kube.delete(`/apis/admissionregistration.k8s.io/v1/${kind.toLowerCase()}s/${metadata.name}`, signal);
  // Unlike the controller, this takes no refusal for an answer: the probe's object must be valid.
  await eventually(() => create([release.probe.path, release.probe.object]));
}

/** Does what cert-manager would, so that the next case's upgrade meets a field that Helm did not write. */
export async function injectBundles(kube, objects, signal) {
  for (const { kind, metadata } of objects) {
    if (kind !== 'APIService' || !metadata.annotations?.['cert-manager.io/inject-ca-from']) continue;
    const patch = { spec: { caBundle: btoa('a bundle') } };
    await kube.patch(`/apis/apiregistration.k8s.io/v1/apiservices/${metadata.name}`, patch, signal);
  }
}

/** The API server takes a moment to follow its webhooks' configurations. */
async function eventually(check, attempts = 50) {
  try {
    await check();
  } catch (error) {
    if (attempts === 1) throw error;
    await setTimeout(200);
    await eventually(check, attempts - 1);
  }
}
