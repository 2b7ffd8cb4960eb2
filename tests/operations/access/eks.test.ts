import { once } from 'node:events';
import { createServer } from 'node:https';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createAuthority, generateRsaKey, issueCertificate } from '../../../src/api/certificates.js';
import { NODES } from '../../../src/kube/objects.js';
import * as apiAccess from '../../../src/operations/access/api-access.js';
import { findEksApi } from '../../../src/operations/access/eks/api.js';
import { eksControlPlane } from '../../../src/operations/access/eks/control-plane.js';
import { createAdminClient } from '../../../src/operations/access/kubernetes-api.js';
import { validateCluster } from '../../../src/operations/access/validate-cluster.js';
import { findNodeAccess } from '../../../src/operations/drain/access.js';
import { APPLIED, CALLER, guest, mockEks, nodeName } from './guest.js';

const { signal } = new AbortController();
const [authority, { publicKey, privateKey: key }] = await Promise.all([createAuthority('ca'), generateRsaKey()]);
const subject = { publicKey, commonName: 'api', usage: 'server', names: ['127.0.0.1'] };
const cert = await issueCertificate(authority, { ...subject, notAfter: new Date(Date.now() + 3_600_000) });

/** An EKS cluster whose API gives every request this answer. `tokens` are those that it was sent. */
async function answering(status, message = '') {
  const world = { tokens: [] };
  const server = createServer({ cert, key }, ({ headers, socket }, response) => {
    world.tokens.push(headers.authorization);
    if (!status) socket.destroy();
    else response.writeHead(status).end(JSON.stringify({ kind: 'Status', message, items: [], metadata: {} }));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  world.cloud = mockEks(world);
  world.eks.endpoint = `https://127.0.0.1:${server.address().port}`;
  world.eks.certificateAuthority.data = btoa(authority.certificate);
  world.fail = async () =>
    createAdminClient(await findEksApi(world.cloud))
      .list(NODES, signal)
      .catch((error) => error.message);
  return world;
}

test('a token is reused for some minutes, and then renewed', async () => {
  const { cloud, tokens } = await answering(200);
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => vi.useRealTimers());
  const kube = createAdminClient(await findEksApi(cloud));
  for (const minutes of [0, 1, 4]) {
    vi.advanceTimersByTime(minutes * 60_000);
    await kube.list(NODES, signal);
  }
  expect(tokens[0]).toMatch(/^Bearer k8s-aws-v1\./);
  expect(tokens.map((token) => token === tokens[0])).toEqual([true, true, false]);
});

test('a failure to get a credential is not kept', async () => {
  const api = await findEksApi((await answering(200)).cloud);
  vi.spyOn(api, 'createCredential').mockRejectedValueOnce(new Error('SSO is down'));
  const kube = createAdminClient(api);
  await expect(kube.list(NODES, signal)).rejects.toThrow('SSO is down');
  expect(await kube.list(NODES, signal)).toEqual([]);
});

test.each([
  [401, 'Unauthorized', `${CALLER} has no access entry in EKS cluster prod.*create-access-entry`],
  [403, 'User "me" cannot list resource "nodes"', `knows ${CALLER}, but does not allow it.*associate-access-policy`],
  [403, 'namespace a is being terminated', 'is being terminated$'],
])('HTTP %i with %j ends with the remedy, if access is the cause', async (status, message, expected) => {
  expect(await (await answering(status, message)).fail()).toMatch(new RegExp(expected));
});

test('credentials that have expired are not taken for a missing access entry', async () => {
  const world = await answering(401);
  world.cloud.sts.send = () => Promise.reject(new Error('The security token has expired'));
  expect(await world.fail()).toMatch(/does not accept your credentials either: The security token has expired$/);
});

test.each([
  [{ endpointPublicAccess: false }, /has only a private endpoint/],
  [{ publicAccessCidrs: ['192.0.2.0/24'] }, /admits only 192\.0\.2\.0\/24/],
  [{ publicAccessCidrs: ['0.0.0.0/0'] }, /^cannot reach the API[^;]*$/],
])('a failure to connect says how the endpoint is limited, with %j', async (limits, expected) => {
  const world = await answering(undefined);
  Object.assign(world.eks.resourcesVpcConfig, limits);
  expect(await world.fail()).toMatch(expected);
});

test.each([401, 403, 500, undefined])(
  'an update does not take the answer %s for a cluster without Nodes',
  async (status) => {
    const { cloud } = await answering(status);
    const state = { read: async () => ({ applied: APPLIED }) };
    const find = (cloudOnly) =>
      findNodeAccess({ cloud, controlPlane: eksControlPlane, state, settings: { cloudOnly }, signal }, {});
    await expect(find(false)).rejects.toThrow(/^The nodes cannot be drained.*--cloudonly/s);
    expect(await find(true)).toEqual({ via: 'none' });
  },
);

test('a kubeconfig runs the AWS CLI with the present profile, and --admin and --internal only get notices', async () => {
  vi.stubEnv('AWS_PROFILE', 'ops');
  onTestFinished(() => vi.unstubAllEnvs());
  const events = [];
  const api = await eksControlPlane.findApi(
    { cloud: mockEks({}) },
    { internal: true, onEvent: (event) => events.push(event) },
  );
  expect(events).toEqual([{ type: 'notice', message: expect.stringContaining('--internal has no effect') }]);
  const exec = {
    apiVersion: 'client.authentication.k8s.io/v1beta1',
    command: 'aws',
    args: '--region us-east-1 eks get-token --cluster-name prod --output json'.split(' '),
    env: [{ name: 'AWS_PROFILE', value: 'ops' }],
  };
  expect(await api.exportUser()).toEqual({ user: { exec } });
  expect(await api.exportUser(new Date())).toEqual({
    user: { exec },
    notice: expect.stringContaining('--admin has no effect'),
  });
});

const BROKEN = { priorityClassName: 'system-node-critical', isReady: false };

test.each([
  ['a foreign node that is down', (world) => (world.foreign.status.conditions = []), []],
  ['a critical pod that is not scheduled', (world) => world.addPod('dns', undefined, BROKEN), []],
  ["a workload's critical pod on kwarm's node", (world) => world.addPod('dns', '1a', BROKEN), []],
  ["a DaemonSet's on a foreign node", (world) => world.addPod('cni', 'foreign', { ...BROKEN, kind: 'DaemonSet' }), []],
  [
    "a DaemonSet's on kwarm's node",
    (world) => world.addPod('cni', '1a', { ...BROKEN, kind: 'DaemonSet' }),
    ['kube-system/cni'],
  ],
  ["kwarm's node that is down", (_world, own) => (own.status.conditions = []), [nodeName('1a')]],
  [
    'a hold that nothing would end',
    (_world, own) => (own.metadata.annotations = { 'kwarm/owns-scale-down-disabled': '1960-01-01T00:00:00Z' }),
    [nodeName('1a')],
  ],
])("validation judges only kwarm's groups, and waits for no controller: %s", async (_what, spoil, failed) => {
  const world = guest({ nodes: { live: ['1a'] } });
  spoil(world, world.nodes.get(nodeName('1a')));
  const api = { name: 'c.io', cloud: world.cloud, controlPlane: eksControlPlane, record: { manifests: [] } };
  const spy = vi.spyOn(apiAccess, 'findApi').mockResolvedValue(api);
  onTestFinished(() => spy.mockRestore());
  expect((await validateCluster({})).failures.map(({ name }) => name)).toEqual(failed);
});

test("validation reads other nodes' pods only where a DaemonSet fails on kwarm's", async () => {
  const world = guest({ nodes: { live: ['1a'] } });
  const list = vi.spyOn(world.kube, 'list');
  const judge = async () => {
    const pods = await eksControlPlane
      .getTenancy(world.cloud)
      .listJudgedPods(world.kube, [...world.nodes.values()], ['1a']);
    return { judged: pods.map(({ metadata }) => metadata.name), hasReadAll: list.mock.lastCall[0].endsWith('/pods') };
  };
  world.addPod('proxy', '1a', { ...BROKEN, kind: 'DaemonSet', isReady: true });
  expect(await judge()).toEqual({ judged: ['proxy'], hasReadAll: false });
  for (const id of ['1a', 'foreign']) world.addPod(`cni-${id}`, id, { ...BROKEN, kind: 'DaemonSet', owner: 'cni' });
  expect(await judge()).toEqual({ judged: ['proxy'], hasReadAll: true });
});
