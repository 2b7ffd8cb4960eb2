import { execa } from 'execa';
import { beforeEach, expect, test } from 'vitest';
import { EKS_REGISTRY } from '../../eks/add-ons.js';
import { labForSuite } from '../../suite.js';
import { isModelDownload, listHashes, printHashes, randomFile, uploadModel } from '../artifacts/models.js';
import { Pods } from '../lifecycle/pods.js';
import { DISRUPTION, EksCluster, SOON } from './eks-cluster.js';
import { takeSnapshot } from './snapshot.js';

const WEIGHTS = { 'config.json': Buffer.from('{}'), 'shards/1.bin': randomFile(8) };

// The cases follow one instance from the pool into service and out again, in order.
const lab = await labForSuite();
const cluster = new EksCluster(lab, await lab.startEks('prod'));
const IMAGE = `${lab.registry.host}/serve:1`;
const REGISTRIES = [lab.registry.host, EKS_REGISTRY];
cluster.groups.nodes.warmPool = {
  enableLifecycleHook: true,
  additionalImages: [IMAGE],
  artifacts: [{ source: await uploadModel(lab, 'v1', WEIGHTS), path: '/models/chat' }],
  warmUp: [
    { name: 'compile', image: IMAGE, command: ['touch', '/var/cache/serve/done'], hostPaths: ['/var/cache/serve'] },
  ],
};
let before;
let instance;

beforeEach(({ onTestFailed }) => onTestFailed(() => cluster.explain()));

test('after an apply, the next plan is empty', async () => {
  await cluster.addOthersResources();
  before = await takeSnapshot(lab, cluster);
  await cluster.apply();
});

test.runIf(process.env.LAB_NODEADM)('the real nodeadm accepts the user data', async () => {
  expect(await cluster.checkUserData(process.env.LAB_NODEADM)).toContain('Configuration is valid');
});

test('a parked instance has never been a Node', async () => {
  instance = await cluster.parked();
  expect({
    node: await cluster.findNode(instance),
    kubelet: (await instance.journal()).match(/ kubelet\[\d+\]: .*/)?.[0],
    pools: await cluster.json('get', 'warmpools'),
    instances: await cluster.json('get', 'instances'),
    log: (await cluster.kwarm(['logs', instance.dnsName])).stdout,
  }).toMatchObject({
    node: undefined,
    kubelet: undefined,
    pools: [{ group: 'nodes', ready: 1, lastError: null }],
    instances: [{ id: instance.id, upToDate: true }],
    log: expect.stringContaining('The instance is warm'),
  });
});

test("a scale-out runs a pod with its image and weights, and neither it nor the cluster's DaemonSets ask a registry", async () => {
  const asked = await cluster.registryRequests(instance, REGISTRIES);
  const since = lab.calls.length;
  await deployReader();
  await cluster.scale(1);
  await cluster.joined(instance);
  await cluster.kubectl('rollout', 'status', 'deployment/reader', '--timeout=60s');
  const read = () => cluster.kubectl('exec', 'deployment/reader', '--', 'sh', '-c', printHashes('/weights'));
  await expect.poll(read, SOON).toBe(listHashes(WEIGHTS));
  await instance.reaches('InService', { seconds: 30 });
  expect({
    requests: await cluster.registryRequests(instance, REGISTRIES),
    downloads: lab.calls.slice(since).filter(isModelDownload),
    warmUp: await instance.run('ls /var/cache/serve'),
  }).toEqual({ requests: asked, downloads: [], warmUp: 'done' });
});

test('the history, the label and an Event say that it started warm', async () => {
  await expect
    .poll(() => cluster.json('get', 'scaleouts'), SOON)
    .toMatchObject({
      scaleOuts: [
        { instance: instance.id, start: 'warm', outcome: 'ready', missing: [], secondsToReady: expect.any(Number) },
      ],
      summary: { hitRate: 1 },
      notices: [],
    });
  const observe = async () => {
    const { items } = await cluster.get('events', '--field-selector=reason=WarmStart');
    return {
      label: (await cluster.findNode(instance)).metadata.labels['kwarm/start'],
      events: items.map(({ involvedObject }) => involvedObject.name),
    };
  };
  await expect.poll(observe, SOON).toEqual({ label: 'warm', events: [instance.dnsName] });
});

test('`delete cluster` drains the node, and leaves the account and the cluster as they were', async () => {
  const disruptions = await new Pods(cluster).watch(DISRUPTION, 'pods', '--selector=app=reader');
  await cluster.delete();
  expect(disruptions.find(Boolean)).toBe('EvictionByEvictionAPI');
  await cluster.kubectl('delete', 'deployment', 'reader');
  await expect.poll(() => takeSnapshot(lab, cluster), SOON).toEqual(before);
});

test('no instance was denied a call', () => {
  expect(cluster.deniedCalls()).toEqual([]);
});

function deployReader() {
  const labels = { app: 'reader' };
  const spec = {
    nodeSelector: { 'kwarm/instance-group': 'nodes' },
    containers: [
      { name: 'reader', image: IMAGE, volumeMounts: [{ name: 'weights', mountPath: '/weights', readOnly: true }] },
    ],
    volumes: [{ name: 'weights', hostPath: { path: '/models/chat', type: 'Directory' } }],
  };
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'reader' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
  return execa('kubectl', ['--kubeconfig', cluster.kubeconfig, 'apply', '-f', '-'], {
    input: JSON.stringify(deployment),
  });
}
