import { readFile, stat, writeFile } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Cluster } from '../../cluster.js';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { expectOnlyListedDownloads } from './downloads.js';
import { attemptJoin, joinBody } from './join-attempt.js';
import { RunningCluster } from './running-cluster.js';

const AGENT = 'kwarm-agent.service';
const NAME = 'join.lab.test';
const APP = 'example.com/app:1';

// The cases follow one cluster through its life, in order.
const lab = await labForSuite({ boots: (group) => /^(nodes|control-plane\.masters)\.join\./.test(group) });
const cluster = new RunningCluster(lab, NAME);
const image = `${lab.registry.host}/mirror/example.com-app:1`;
const workers = () => lab.instances(cluster.groupName());
const nodeNames = async () => (await cluster.get('nodes')).items.map(({ metadata }) => metadata.name).sort();
const listCalls = ({ id }, name) => lab.calls.filter(({ caller, action }) => caller === id && action === name);
const listPulls = ({ address }) => lab.registry.requests.filter(({ client }) => client === address);
const fetchFrom = (pod, url) => cluster.kubectl('exec', pod, '--', 'timeout', '3', 'wget', '-qO-', url);
let first, parked;

test('`validate cluster` says what is missing, and passes once the cluster is up', async () => {
  cluster.content.images[APP] = await workloadImage({ seed: 'app', megabytes: 4 });
  Object.assign(cluster.groups.nodes, {
    minSize: 1,
    maxSize: 3,
    nodeLabels: { tier: 'old', 'node-role.kubernetes.io/gpu': '' },
    taints: ['dedicated=gpu:NoSchedule'],
    kubelet: { maxPods: 42 },
    warmPool: { maxSize: 2, enableLifecycleHook: true, lifecycleHookTimeout: 180, additionalImages: [APP] },
  });
  cluster.groups.idle = {
    ...cluster.groups.nodes,
    minSize: 0,
    maxSize: 1,
    warmPool: { poolState: 'Running', enableLifecycleHook: false },
  };
  await cluster.apply();
  const early = await cluster.kwarm(['validate', 'cluster'], { reject: false });
  expect(early.exitCode).toBe(1);
  expect(early.stdout).toContain('cannot reach the API');

  const { groups } = await cluster.validate();
  expect(groups.map(({ name, ready }) => [name, ready])).toEqual([
    ['control-plane', 1],
    ['idle', 0],
    ['nodes', 1],
  ]);
  first = workers().find(({ lifecycleStates }) => lifecycleStates[0] === 'Pending');
  parked = workers().find(({ id }) => id !== first.id);
  await first.reaches('InService');
  await parked.reaches('Warmed:Stopped');
}, 400_000);

test('`export kubeconfig` keeps other entries, and makes the file private', async () => {
  await writeFile(cluster.kubeconfig, 'kind: Config\nclusters: [{name: other, cluster: {server: "https://other"}}]\n');
  await cluster.kwarm(['export', 'kubeconfig', '--admin=1h'], { env: { KUBECONFIG: cluster.kubeconfig } });
  expect((await stat(cluster.kubeconfig)).mode & 0o777).toBe(0o600);
  expect(await cluster.kubectl('config', 'get-clusters')).toContain('other');
  expect(await nodeNames()).toEqual([cluster.controlPlane().id, first.id].sort());
});

test('a Node has its labels, taints, provider id and kubelet settings', async () => {
  const { metadata, spec, status } = await cluster.get('node', first.id);
  expect(metadata.labels).toMatchObject({
    tier: 'old',
    'node-role.kubernetes.io/gpu': '',
    'node-role.kubernetes.io/node': '',
    'kubernetes.io/arch': 'amd64',
    'node.kubernetes.io/instance-type': 't3.medium',
    'topology.kubernetes.io/region': 'us-east-1',
    'topology.kubernetes.io/zone': 'us-east-1a',
  });
  expect(spec.taints).toEqual([{ key: 'dedicated', value: 'gpu', effect: 'NoSchedule' }]);
  expect(spec.providerID).toBe(`aws:///us-east-1a/${first.id}`);
  expect(status.capacity.pods).toBe('42');
});

test('an instance parked before a change wakes with its old config but the new labels, and runs a pod without a pull', async () => {
  const nodeLabels = { ...cluster.groups.nodes.nodeLabels, tier: 'new' };
  Object.assign(cluster.groups.nodes, { nodeLabels, kubelet: { maxPods: 43 } });
  await cluster.apply();
  expect(await parked.journal('kubelet.service')).toBe('');
  const whileWarming = listPulls(parked);

  await cluster.scale(2);
  await parked.reaches('InService');
  const node = await cluster.get('node', parked.id);
  expect({ tier: node.metadata.labels.tier, maxPods: node.status.capacity.pods }).toEqual({
    tier: 'new',
    maxPods: '42',
  });
  await cluster.runPod('server', image, parked);
  await cluster.validate();
  expect(listPulls(parked)).toEqual(whileWarming);
});

test('pods on two nodes reach each other through a Service, and `logs` and `exec` work', async () => {
  // First, since CoreDNS would forward a name that it does not know yet, and a later case lists the names that left.
  await cluster.kubectl('expose', 'pod', 'server', '--port=8080');
  await cluster.runPod('client', image, first, '--command', '--', 'sh', '-c', 'echo started; sleep 3600');
  await expect.poll(() => fetchFrom('client', 'server:8080')).toBe('server');
  expect(await cluster.kubectl('logs', 'client')).toBe('started');
});

test('only traffic that leaves the pods’ range is masqueraded', async () => {
  const [client, server] = await Promise.all(['client', 'server'].map((name) => cluster.get('pod', name)));
  // Held open, since a closed connection stays listed only on the side that closed it first.
  const hold = `(sleep 60 | nc ${server.status.podIP} 8080) >/dev/null 2>&1 &`;
  await cluster.kubectl('exec', 'client', '--', 'sh', '-c', hold);
  const connections = () => cluster.kubectl('exec', 'server', '--', 'netstat', '-tn');
  await expect.poll(connections).toContain(`${client.status.podIP}:`);

  const { hostname } = new URL(process.env.AWS_ENDPOINT_URL);
  const before = lab.calls.length;
  await fetchFrom('client', `${hostname}/no-such-bucket`).catch(() => undefined);
  const anonymous = lab.calls.slice(before).filter(({ caller }) => caller === 'anonymous');
  expect(anonymous.map(({ client: from }) => from)).toEqual([first.address]);
});

describe('a join is refused, and both sides say why,', () => {
  const controller = async () => {
    const config = parse(await first.run('cat /opt/kwarm/*.yaml'));
    return { host: config.api.host, ca: config.api.caCertificate, clusterId: config.clusterId };
  };
  async function expectRefusal(instance, reason, ...bodies) {
    const before = await nodeNames();
    const answer = await attemptJoin(lab, await controller(), instance, ...bodies);
    expect(answer).toEqual({ status: 403, reason: expect.stringContaining(reason) });
    await expect.poll(() => cluster.controlPlane().journal('kwarm-controller.service')).toContain(answer.reason);
    expect(await nodeNames()).toEqual(before);
  }

  test("for another node's name", () => expectRefusal(first, 'may have only its own', joinBody(parked.id)));

  test('for a new key on a Ready node', () => expectRefusal(first, 'joined with another key', joinBody(first.id)));

  test('for a request replayed with another key', () =>
    expectRefusal(first, 'STS rejects the proof', joinBody(first.id), joinBody(first.id)));

  test('for an instance that is still in the pool', async () => {
    const idle = await lab.launched(cluster.groupName('idle'));
    await idle.reaches('Warmed:Running');
    await expectRefusal(idle, 'is in the warm pool', joinBody(idle.id));
  });

  test("for another cluster's instance", async () => {
    const other = new Cluster(lab, 'other.lab.test');
    other.groups.nodes.minSize = 1;
    await other.apply();
    const stranger = await lab.launched(other.groupName());
    await expectRefusal(stranger, "not one of this cluster's worker groups", joinBody(stranger.id));
  });

  test("for an instance with this cluster's template, in someone else's group", async () => {
    const { autoScaling } = lab.aws;
    const ours = await autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: [cluster.groupName()] });
    const [{ LaunchTemplate, VPCZoneIdentifier }] = ours.AutoScalingGroups;
    const { LaunchTemplateId, Version } = LaunchTemplate;
    const copy = { LaunchTemplate: { LaunchTemplateId, Version }, VPCZoneIdentifier, MinSize: 1, MaxSize: 1 };
    await autoScaling.createAutoScalingGroup({ AutoScalingGroupName: 'copy', ...copy });
    const stranger = await lab.launched('copy');
    await stranger.reaches('InService');
    await expectRefusal(stranger, "not one of this cluster's worker groups", joinBody(stranger.id));
  });
});

test('after a power cut a node starts kubelet again without a new join', async () => {
  const certificate = () => first.run('sha256sum /var/lib/kubelet/pki/client.pem');
  const before = await certificate();
  await first.reboot({ cut: true });
  await expect.poll(() => first.run(`journalctl --boot --unit ${AGENT}`)).toContain('Joined the cluster');
  expect(await certificate()).toBe(before);
  await expect.poll(() => fetchFrom('client', 'server:8080'), { timeout: 120_000 }).toBe('server');
});

test('a node whose Node has been deleted joins again, whole', async () => {
  await cluster.kubectl('delete', 'node', first.id);
  await first.run(`systemctl restart ${AGENT}`);
  await cluster.validate();
  expect((await cluster.get('node', first.id)).metadata.labels).toHaveProperty(['node-role.kubernetes.io/gpu']);
  await cluster.runPod('again', image, first);
  await expect.poll(() => fetchFrom('again', 'server:8080')).toBe('server');
});

test('with the pool empty, a cold launch joins with the new config', async () => {
  expect(workers()).toHaveLength(2);
  await cluster.scale(3);
  const cold = await lab.launched(cluster.groupName(), 2);
  await cold.reaches('InService');
  expect(cold.lifecycleStates).toEqual(['Pending', 'Pending:Wait', 'Pending:Proceed', 'InService']);
  const node = await cluster.get('node', cold.id);
  expect({ tier: node.metadata.labels.tier, maxPods: node.status.capacity.pods }).toEqual({
    tier: 'new',
    maxPods: '43',
  });
  await cluster.validate();
});

test('every download is in `get assets`, and no instance was denied a call', () => {
  const instances = [cluster.controlPlane(), ...workers()];
  expectOnlyListedDownloads(lab, lab.registry, cluster, instances);
  const ids = instances.map(({ id }) => id);
  const denied = lab.calls.filter(({ caller, error }) => ids.includes(caller) && /Denied|Unauthorized/.test(error));
  // S3 answers so for a missing key too.
  expect(denied.filter(({ action }) => !/^(Get|Head)Object$/.test(action))).toEqual([]);
});

test('no key or token is in user data, a plan, a journal or a command line', async () => {
  const instances = [cluster.controlPlane(), ...workers()];
  const records = instances.map(({ id }) => lab.cloud.instances.get(id));
  const keys = [
    await cluster.controlPlane().run('cat /etc/kubernetes/pki/ca.key'),
    await first.run('cat /var/lib/kubelet/pki/key.pem'),
  ];
  const secrets = [
    'PRIVATE KEY',
    ...keys.map((pem) => pem.split('\n')[2]),
    ...records.flatMap(({ session }) => [session.secretAccessKey, session.sessionToken]),
    parse(await readFile(cluster.kubeconfig, 'utf8')).users[0].user['client-key-data'],
  ];
  cluster.groups.nodes.nodeLabels.tier = 'newer';
  cluster.groups['control-plane'].nodeLabels = { tier: 'newer' };
  await cluster.store();
  const texts = [
    JSON.stringify(await cluster.plan()),
    ...records.map(({ userData }) => String(userData[0] === 0x1f ? gunzipSync(userData) : userData)),
    ...(await Promise.all(instances.map((instance) => instance.journal()))),
    ...(await Promise.all(instances.map((instance) => instance.run('cat /proc/[0-9]*/cmdline 2>&1; true')))),
  ];
  expect(texts[0]).toContain('BEGIN CERTIFICATE');
  expect(texts.at(-1)).toContain('--kubeconfig=');
  expect(secrets.filter((secret) => texts.some((text) => text.includes(secret)))).toEqual([]);
});

test('a file with the wrong checksum abandons the launch, and the journal names it', async () => {
  const { download } = cluster.assets.files.find(({ canonical }) => canonical.endsWith('amd64/kubelet'));
  await lab.mirror.put(download, { text: 'not kubelet' });
  const before = await nodeNames();
  await lab.aws.autoScaling.updateAutoScalingGroup({
    AutoScalingGroupName: cluster.groupName(),
    MaxSize: 4,
    DesiredCapacity: 4,
  });
  const broken = await lab.launched(cluster.groupName(), 3);
  await until('the launch to be abandoned', () => broken.lifecycleStates.includes('Terminated'));
  expect(listCalls(broken, 'CompleteLifecycleAction').map(({ params }) => params.LifecycleActionResult)).toEqual([
    'ABANDON',
  ]);
  expect(await broken.journal(AGENT)).toMatch(new RegExp(`${download}.*(checksum|SHA-256)`));
  expect(await nodeNames()).toEqual(before);
});
