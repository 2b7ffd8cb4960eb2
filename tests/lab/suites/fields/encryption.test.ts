import { randomBytes } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import packet from 'dns-packet';
import { afterAll, expect, test } from 'vitest';
import { addresses } from '../../hub/settings.js';
import { labForSuite } from '../../suite.js';
import { ControlPlane } from '../cluster/control-plane.js';

const SOON = { timeout: 120_000, interval: 1000 };
const [STUB_PORT, STUB_ANSWER, SERVER_IP] = [5353, '192.0.2.7', '100.64.0.53'];
const KEYS = { one: randomBytes(32).toString('base64'), two: randomBytes(32).toString('base64') };

// The cases follow one cluster, in order. One replacement both turns encryption on and takes the DNS settings away.
const lab = await labForSuite({ pageLimit: 100 });
const plane = new ControlPlane(lab, 'encryption.lab.test', ['member']);
const { cluster } = plane;
const system = (...args) => plane.kubectl('--namespace=kube-system', ...args);
const readSystem = async (...args) => JSON.parse(await system('get', ...args, '--output=json'));

const stubServer = createSocket('udp4', (message, from) => {
  const { id, questions } = packet.decode(message);
  const answers = [{ name: questions[0].name, type: 'A', ttl: 1, data: STUB_ANSWER }];
  stubServer.send(packet.encode({ type: 'response', id, questions, answers }), from.port, from.address);
});
await once(stubServer.bind(STUB_PORT, addresses.dns), 'listening');
afterAll(() => stubServer.close());

function storeKeys(...names) {
  const providers = [{ aescbc: { keys: names.map((name) => ({ name, secret: KEYS[name] })) } }];
  const resources = [{ resources: ['secrets'], providers }];
  const input = JSON.stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources,
  });
  return cluster.kwarm(['create', 'secret', 'encryptionconfig', '-f', '-', '--force'], { input });
}

/** What etcd holds for a Secret. */
function readStored(name) {
  const pki = '/etc/kubernetes/pki/etcd';
  const tls = [`--cacert=${pki}/ca.crt`, `--cert=${pki}/server.crt`, `--key=${pki}/server.key`];
  const get = ['etcdctl', ...tls, 'get', `/registry/secrets/default/${name}`, '--print-value-only'];
  return system('exec', `etcd-${plane.instance().id}`, '--', ...get);
}

const createSecret = (name) => plane.kubectl('create', 'secret', 'generic', name, `--from-literal=a=${name}-password`);

test("kubeDNS's settings reach CoreDNS and the node, and a stub domain resolves", async () => {
  cluster.spec.kubeDNS = {
    serverIP: SERVER_IP,
    replicas: 1,
    memoryLimit: '200Mi',
    upstreamNameservers: [addresses.dns],
    stubDomains: { 'corp.test': [`${addresses.dns}:${STUB_PORT}`] },
    nodeLocalDNS: { enabled: true },
  };
  await plane.create();
  await createSecret('early');
  expect.soft(await readStored('early')).toContain('early-password');

  const { spec } = await readSystem('deployment', 'coredns');
  expect.soft(spec).toMatchObject({
    replicas: 1,
    template: { spec: { containers: [{ resources: { limits: { memory: '200Mi' } } }] } },
  });
  expect.soft((await readSystem('service', 'kube-dns')).spec.clusterIP).toBe(SERVER_IP);
  const answer = await system('exec', 'deployment/coredns', '--', 'nslookup', '-type=a', 'db.corp.test', '127.0.0.1');
  expect.soft(answer).toContain(STUB_ANSWER);
  expect.soft((await readSystem('daemonset', 'node-local-dns')).status.desiredNumberScheduled).toBe(1);
  expect(await plane.instance().run('cat /var/lib/kubelet/config.yaml')).toContain('169.254.20.10');
});

test('once encryption is turned on, old and new Secrets are unreadable in etcd', async () => {
  cluster.spec.kubeDNS = { serverIP: SERVER_IP };
  cluster.spec.encryptionConfig = true;
  await storeKeys('one');
  await cluster.apply();
  await plane.replace('member');
  await plane.logs('member', 'Rewrote');
  await createSecret('late');
  for (const name of ['early', 'late']) expect(await readStored(name)).toMatch(/^k8s:enc:aescbc:v1:one:/);
  const search = (text) => plane.instance().run(`grep -rl ${text} /mnt/kwarm-etcd/current || true`);
  expect(await search('secrets/default/late')).toContain('.wal');
  expect(await search('late-password')).toBe('');
});

test("the DNS settings that were removed are kubeadm's again, and the cache goes once no instance uses it", async () => {
  expect((await readSystem('configmap', 'coredns')).data.Corefile).not.toContain('corp.test');
  expect((await readSystem('deployment', 'coredns')).spec.replicas).toBe(2);
  expect(await cluster.plan()).toContainEqual(expect.objectContaining({ action: 'delete', kind: 'HelmRelease' }));
});

test('a Secret survives a restore, and is rewritten with the key that was added since', async () => {
  const snapshot = await plane.nextSnapshot();
  await plane.kubectl('delete', 'secret', 'late');
  await expect(storeKeys('two')).rejects.toThrow("etcd's data needs aescbc/one for secrets");
  await storeKeys('two', 'one');
  await cluster.kwarm(['update', 'cluster', '--yes']);
  await cluster.kwarm(['restore', 'etcd', '--snapshot', snapshot, '--yes']);
  await expect.poll(() => readStored('late'), SOON).toMatch(/^k8s:enc:aescbc:v1:two:/);
  expect(atob(await plane.kubectl('get', 'secret', 'late', '--output=jsonpath={.data.a}'))).toBe('late-password');
  const journal = await plane.instance().journal();
  expect(Object.values(KEYS).filter((key) => journal.includes(key))).toEqual([]);
});
