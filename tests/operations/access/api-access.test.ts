import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createAuthority } from '../../../src/api/certificates.js';
import { loadBalancer } from '../../../src/aws/balancing/load-balancer.js';
import { NODES } from '../../../src/kube/objects.js';
import { createKubeadmApi, findKubeadmApi } from '../../../src/operations/access/kubeadm/api.js';
import { createAdminClient } from '../../../src/operations/access/kubernetes-api.js';
import { ensureAuthorities } from '../../../src/state/authorities.js';
import { ClusterState } from '../../../src/state/cluster-state.js';
import { createFolderStore } from '../../../src/state/folder-store.js';
import { cli } from '../../cli/kwarm.js';
import { manifests } from '../../manifests.js';
import { scratch } from '../../scratch.js';

const LINE = 'add `kubernetesApiAccess: [203.0.113.7/32]`';

test('a failure to connect gives the line to add, where the API admits nobody', async () => {
  const listener = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => listener.close());
  await once(listener, 'listening');
  const [server, authority] = [`https://127.0.0.1:${listener.address().port}`, await createAuthority('ca')];
  const failure = (kwarmVersion, kubernetesApiAccess) =>
    createAdminClient(
      createKubeadmApi(server, authority, { applied: { kwarmVersion }, manifests: manifests({ kubernetesApiAccess }) }),
    )
      .list(NODES, new AbortController().signal)
      .catch(({ message }) => message);
  expect(await failure('0.2.0', undefined)).toContain(LINE);
  for (const message of [await failure('0.2.0', ['192.0.2.0/24']), await failure('0.1.0', undefined)]) {
    expect(message).toContain('cannot reach the API');
    expect(message).not.toContain(LINE);
  }
});

test('create cluster opens the API to nobody but --admin-access', async () => {
  const create = 'create cluster a.example.com --zones us-east-1a --dry-run';
  const closed = await cli().kwarm(create);
  expect(closed.stdout).not.toContain('kubernetesApiAccess');
  expect(closed.stderr).toContain(LINE);
  const open = await cli().kwarm(`${create} --admin-access 192.0.2.0/24`);
  expect(open.stdout).toContain('- 192.0.2.0/24');
  expect(open.stderr).not.toContain(LINE);
});

test.each([
  { names: ['bastion', 'api.internal', 'api'], internal: false, server: 'https://api' },
  { names: ['bastion', 'api.internal'], internal: false, server: 'https://api.internal' },
  { names: ['bastion.internal', 'api', 'api.internal'], internal: true, server: 'https://api.internal' },
])('among the load balancers $names, the API is at $server', async ({ names, internal, server }) => {
  const state = new ClusterState(createFolderStore(scratch()), 'c.io');
  await ensureAuthorities(state);
  const list = vi.spyOn(loadBalancer, 'list').mockResolvedValue(
    names.map((host) => ({
      name: `${host}.c.io`,
      fields: { Scheme: host.endsWith('internal') ? 'internal' : 'internet-facing' },
      outputs: { host },
    })),
  );
  onTestFinished(() => list.mockRestore());
  const cluster = { state, record: { manifests: [] }, cloud: { clusterName: 'c.io' } };
  expect((await findKubeadmApi(cluster, internal)).server).toBe(server);
});
