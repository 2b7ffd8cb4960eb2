import { S3 } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { CANARY } from '../../../canaries.js';
import { labForSuite } from '../../suite.js';
import { RunningCluster } from '../cluster/running-cluster.js';

const Bucket = 'kwarm-state';
const WEBHOOK = '/srv/kubernetes/webhook/config.yaml';
const SLOWLY = { timeout: 120_000, interval: 3000 };

// Each group's first instance boots, and fails in a way of its own. Their replacements would only repeat that.
const booted = new Set();
const lab = await labForSuite({ boots: (group) => !booted.has(group) && Boolean(booted.add(group)) });
const cluster = new RunningCluster(lab, 'logs.lab.test');
const { nodes } = cluster.groups;
// No controller runs to answer the terminating hook.
cluster.spec.nodeTerminationHandler = { enabled: false };
cluster.spec.kubeAPIServer = { authenticationTokenWebhookConfigFile: WEBHOOK };
cluster.spec.fileAssets = [
  { path: WEBHOOK, content: 'not a kubeconfig' },
  { path: '/etc/app/key', content: 'CANARY-of-a-file\n' },
];
cluster.groups.bare = { ...nodes, warmPool: {} };
cluster.groups.nodes = {
  ...nodes,
  warmPool: {},
  hooks: [
    {
      name: 'login',
      manifest: `Type=oneshot\nEnvironment=A=CANARY-of-a-hook\nExecStart=/bin/sh -c "echo refused; printenv A; cat /etc/app/key; exit 3"`,
    },
  ],
};

const launched = (group) => lab.launched(cluster.groupName(group));
const readLog = async ({ id }) => (await cluster.kwarm(['logs', id], { reject: false })).stdout;
const get = async (what) => JSON.parse((await cluster.kwarm(['get', what, '-o', 'json'])).stdout);

test('a missing Node.js abandons the launch at once, and the log and both lists name the file', async () => {
  const isBare = (client) => lab.instances(cluster.groupName('bare')).some(({ address }) => address === client);
  lab.mirror.fail(404, ({ client }) => isBare(client));
  await cluster.apply();
  const instance = await launched('bare');
  await instance.reaches('Warmed:Terminated', { seconds: 60 });

  const cause = expect.stringMatching(/did not start: .*404 Cannot download \S+node-v\S+\.tar\.gz/);
  const [log, instances, pools] = await Promise.all([readLog(instance), get('instances'), get('warmpools')]);
  expect({
    log,
    instance: instances.find(({ id }) => id === instance.id),
    pool: pools.find(({ group }) => group === 'bare'),
  }).toMatchObject({ log: cause, instance: { state: 'Abandoned', reason: cause }, pool: { lastError: cause } });
});

test('the log of an abandoned instance that is gone says why, and how old it is', async () => {
  const instance = await launched('nodes');
  await instance.reaches('Warmed:Terminated', { seconds: 90 });
  // systemd's own lines reach the journal by another socket, so they can stand anywhere between the hook's.
  expect(await cluster.kwarm(['logs', instance.id])).toMatchObject({
    stdout: expect.stringMatching(
      /Starting for the group nodes[^]*The hook login\.service failed: .*refused \|.* \(sensitive\)/,
    ),
    stderr: expect.stringMatching(/uploaded this \d+ (s|min) ago/),
  });
});

test('the log of a member that cannot start has the last lines of kubelet, and why the API server dies', async () => {
  const member = await launched('control-plane.masters');
  await expect
    .poll(() => readLog(member), SLOWLY)
    .toMatch(new RegExp(`Cannot run the control plane.*==> kubelet.*==> kube-apiserver, run \\d.*${WEBHOOK}`, 's'));
});

test('no log or report holds a secret that a hook printed', async () => {
  expect(await (await launched('nodes')).journal('login.service')).toMatch(CANARY);
  const keys = await listReports();
  expect(keys.filter((key) => key.endsWith('.log'))).toHaveLength(3);
  for (const Key of keys) {
    const { Body } = await lab.aws.s3.getObject({ Bucket, Key });
    expect(await Body.transformToString(), Key).not.toMatch(CANARY);
  }
});

test.for([
  ['nodes', 'nodes'],
  ['control-plane.masters', 'masters'],
])("an instance of %s can read no log, and cannot write another's", async ([group, role]) => {
  const [own, other] = await Promise.all([launched(group), launched('bare')]);
  const { Role } = await lab.aws.iam.getRole({ RoleName: `${role}.${cluster.name}` });
  const s3 = new S3({ credentials: lab.cloud.credentials.issue(own.id, Role), forcePathStyle: true });
  const keys = await listReports();
  const log = ({ id }) => ({ Bucket, Key: keys.find((key) => key.endsWith(`:${id}.log`)) });
  const denied = { name: 'AccessDenied' };
  await s3.putObject({ ...log(own), Body: 'text' });
  await expect(s3.putObject({ ...log(other), Body: 'text' })).rejects.toMatchObject(denied);
  await expect(s3.getObject(log(own))).rejects.toMatchObject(denied);
});

test('`delete cluster` removes the logs', async () => {
  await cluster.delete();
  expect(await listReports()).toEqual([]);
});

async function listReports() {
  const { Contents = [] } = await lab.aws.s3.listObjectsV2({ Bucket, Prefix: `${cluster.name}/reports/` });
  return Contents.map(({ Key }) => Key);
}
