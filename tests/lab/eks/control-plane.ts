import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { kubeApi } from '../autoscaler/kube-api.js';
import { installed } from '../content/programs.js';
import { startDaemon } from '../hub/daemon.js';
import { until } from '../until.js';
import { createAuthority, issueCertificate } from './certificates.js';

/**
 * Runs etcd, the API server, the controller manager and the scheduler as plain processes, until the signal. Gives the
 * authority, and a kubeconfig and a client with a certificate that only the lab has.
 */
export async function startControlPlane(settings, { logs, onError, signal }) {
  const { folder, address, port = 443 } = settings;
  const server = `https://${address}:${port}`;
  const file = (name) => join(folder, name);
  const log = (program) => join(logs, `${program}.log`);
  const [authority, etcd] = await Promise.all([
    writeCredentials(settings, server),
    startDaemon(log('etcd'), (etcdPort) => ({
      file: installed('trixie/usr/bin/etcd'),
      args: [
        ...[`--data-dir=${file('etcd')}`, '--unsafe-no-fsync', '--listen-peer-urls=http://127.0.0.1:0'],
        ...['listen', 'advertise'].map((verb) => `--${verb}-client-urls=http://127.0.0.1:${etcdPort}`),
      ],
    })),
  ]);

  const running = [];
  const start = (program, flags) => {
    const output = { file: log(program), append: true };
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    const options = { stdout: output, stderr: output, buffer: false, reject: false };
    const child = execa(installed('kubernetes/bin', program), args, {
      ...options,
      cancelSignal: signal,
      killSignal: 'SIGKILL',
    });
    running.push(child.then(() => signal.aborted || onError(new Error(`${program} exited; see ${log(program)}`))));
  };

  start('kube-apiserver', { ...apiServerFlags(settings), 'etcd-servers': etcd.url, 'secure-port': port });
  const credential = { cert: await readFile(file('admin.crt')), key: await readFile(file('admin.key')) };
  const api = kubeApi({ server, ca: authority, credential }, signal);
  // The roles are among the last things that a new API server writes.
  const hasStarted = () =>
    api.send(
      'GET',
      '/apis/rbac.authorization.k8s.io/v1/namespaces/kube-public/rolebindings/system:controller:bootstrap-signer',
    );
  await until('the API server', () => hasStarted().catch(() => false), { seconds: 60, every: 100 });

  const kubeconfig = file('admin.kubeconfig');
  const common = { kubeconfig, 'leader-elect': false, 'secure-port': 0 };
  start('kube-scheduler', common);
  start('kube-controller-manager', {
    ...common,
    'root-ca-file': file('ca.crt'),
    'cluster-signing-cert-file': file('ca.crt'),
    'cluster-signing-key-file': file('ca.key'),
    'service-account-private-key-file': file('accounts.key'),
    'flex-volume-plugin-dir': file('flex-volumes'),
  });
  return { authority, kubeconfig, api, ended: () => Promise.all([...running, etcd.stop()]) };
}

function apiServerFlags({ folder, address, serviceRange, issuer }) {
  const file = (name) => join(folder, name);
  return {
    'bind-address': address,
    'advertise-address': address,
    'service-cluster-ip-range': serviceRange,
    'allow-privileged': true,
    'authorization-mode': 'Node,RBAC',
    'enable-admission-plugins': 'NodeRestriction',
    'authentication-token-webhook-config-file': file('webhook.kubeconfig'),
    'authentication-token-webhook-version': 'v1',
    'client-ca-file': file('ca.crt'),
    'tls-cert-file': file('server.crt'),
    'tls-private-key-file': file('server.key'),
    'service-account-issuer': issuer,
    'service-account-key-file': file('accounts.crt'),
    'service-account-signing-key-file': file('accounts.key'),
    'kubelet-certificate-authority': file('ca.crt'),
    'kubelet-client-certificate': file('admin.crt'),
    'kubelet-client-key': file('admin.key'),
    'kubelet-preferred-address-types': 'InternalIP',
  };
}

async function writeCredentials({ folder, address, host, serviceRange, webhookUrl }, server) {
  const file = (name) => join(folder, name);
  const authority = await createAuthority(file('ca'));
  const names = `subjectAltName=DNS:${host.toLowerCase()},IP:${address},IP:${serviceRange.replace(/0\/\d+$/, '1')}`;
  const admin = { 'client-certificate': file('admin.crt'), 'client-key': file('admin.key') };
  await Promise.all([
    issueCertificate(file('server'), file('ca'), '/CN=kube-apiserver', names),
    issueCertificate(file('admin'), file('ca'), '/O=system:masters/CN=lab'),
    issueCertificate(file('accounts'), file('ca'), '/CN=service-accounts'),
    writeKubeconfig(file('admin.kubeconfig'), { server, 'certificate-authority': file('ca.crt') }, admin),
    writeKubeconfig(file('webhook.kubeconfig'), { server: webhookUrl }, {}),
  ]);
  return authority;
}

function writeKubeconfig(path, cluster, user) {
  const config = {
    clusters: [{ name: 'lab', cluster }],
    users: [{ name: 'lab', user }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  };
  return writeFile(path, JSON.stringify(config));
}
