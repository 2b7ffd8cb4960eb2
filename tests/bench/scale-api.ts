import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { generateEcKey, issueCertificate } from '../../src/api/certificates.js';
import { PORTS } from '../../src/api/names.js';
import { kubeApi } from '../lab/autoscaler/kube-api.js';
import { installed } from '../lab/content/programs.js';
import { startDaemon } from '../lab/hub/daemon.js';
import { ip } from '../lab/hub/network.js';
import { folders } from '../lab/hub/settings.js';
import { until } from '../lab/until.js';

const FOLDERS_IN_ETCD = { Node: 'minions', Pod: 'pods', Lease: 'leases' };

/**
 * Runs etcd and an API server with the cluster's authority, at the address of a control-plane instance that does not
 * boot. `etc` is a folder with what the controller needs of that instance's /etc.
 */
export async function startApi(lab, { address }, { kubernetes: authority, serviceAccount }) {
  const etc = await mkdtemp(join(folders.run, 'etc-'));
  const file = (name) => join(etc, 'kubernetes', name);
  const { LoadBalancers } = await lab.aws.elb.describeLoadBalancers({});
  const names = [address, ...LoadBalancers.map(({ DNSName }) => DNSName)];
  const serving = await issue(authority, { commonName: 'kube-apiserver', usage: 'server', names });
  const admin = await issue(authority, { commonName: 'admin', organizations: ['system:masters'], usage: 'client' });
  const access = { server: `https://${address}:${PORTS.apiServer}`, ca: authority.certificate, credential: admin };
  const files = {
    'admin.conf': formatKubeconfig(access),
    'pki/ca.crt': authority.certificate,
    'pki/ca.key': authority.privateKey,
    'pki/apiserver.crt': serving.cert,
    'pki/apiserver.key': serving.key,
    'pki/sa.key': serviceAccount.privateKey,
  };
  await mkdir(file('pki'), { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(file(name), text);
  await ip([`address add ${address}/32 dev lo`]);

  const etcd = await startDaemon(join(lab.logs, 'etcd.log'), (port) => ({
    file: installed('trixie/usr/bin/etcd'),
    args: [
      ...[`--data-dir=${join(etc, 'etcd')}`, '--unsafe-no-fsync', '--listen-peer-urls=http://127.0.0.1:0'],
      ...['listen', 'advertise'].map((verb) => `--${verb}-client-urls=http://127.0.0.1:${port}`),
    ],
  }));
  const flags = {
    'etcd-servers': etcd.url,
    'bind-address': address,
    'advertise-address': address,
    'authorization-mode': 'RBAC',
    'service-cluster-ip-range': '100.64.0.0/13',
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': file('pki/sa.key'),
    'service-account-signing-key-file': file('pki/sa.key'),
    'client-ca-file': file('pki/ca.crt'),
    'tls-cert-file': file('pki/apiserver.crt'),
    'tls-private-key-file': file('pki/apiserver.key'),
  };
  const output = { file: join(lab.logs, 'kube-apiserver.log'), append: true };
  const server = execa(
    installed('kubernetes/bin', 'kube-apiserver'),
    Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
    { stdout: output, stderr: output, buffer: false, reject: false },
  );
  const client = kubeApi(access);
  const exists = (path) => client.send('GET', path).catch(() => false);
  await until('the API server', () => exists('/api/v1/namespaces/kube-node-lease'), { seconds: 60, every: 200 });

  // Straight to etcd, since the API takes two calls for a pod with a status, and minutes for 10,000.
  const change = async (verb, object) => {
    const { namespace, name } = object.metadata;
    const key = ['/registry', FOLDERS_IN_ETCD[object.kind], namespace, name].filter(Boolean).join('/');
    const body = JSON.stringify({ key: btoa(key), ...(verb === 'put' && { value: btoa(JSON.stringify(object)) }) });
    const response = await fetch(`${etcd.url}/v3/kv/${verb}`, { method: 'POST', body });
    const answer = await response.text();
    if (!response.ok) throw new Error(`etcd refused ${key}: ${answer}`);
  };
  return {
    etc,
    client,
    put: (object) => change('put', object),
    remove: (object) => change('deleterange', object),
    /** Waits until the API server's cache has got as far as this pod. */
    waitForCache: ({ metadata: { namespace, name } }) =>
      until('the cache', () => exists(`/api/v1/namespaces/${namespace}/pods/${name}?resourceVersion=0`)),
    async stop() {
      server.kill('SIGKILL');
      await Promise.all([server, etcd.stop()]);
    },
  };
}

async function issue(authority, request) {
  const { publicKey, privateKey: key } = await generateEcKey();
  const notAfter = new Date(Date.now() + 86_400_000);
  return { cert: await issueCertificate(authority, { ...request, publicKey, notAfter }), key };
}

function formatKubeconfig({ server, ca, credential: { cert, key } }) {
  return JSON.stringify({
    clusters: [{ cluster: { server, 'certificate-authority-data': btoa(ca) } }],
    users: [{ user: { 'client-certificate-data': btoa(cert), 'client-key-data': btoa(key) } }],
  });
}
