import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { execa } from 'execa';

export const installed = (path) => join(process.env.LAB_CACHE, path);

/** The lab's etcd and API server on loopback, with no nodes. They end with the process namespace. Gives a kubeconfig. */
export async function startApiServer(folder) {
  const [key, certificate, kubeconfig] = ['lab.key', 'lab.crt', 'kubeconfig'].map((name) => join(folder, name));
  // One self-signed certificate is the server's, the administrator's, and the authority for both.
  const names = ['-subj', '/O=system:masters/CN=admin', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await execa('openssl', [
    'req',
    '-x509',
    '-newkey',
    'rsa:2048',
    '-noenc',
    '-keyout',
    key,
    '-out',
    certificate,
    ...names,
  ]);
  const [keyData, certificateData] = [await readFile(key, 'base64'), await readFile(certificate, 'base64')];
  const cluster = { server: 'https://127.0.0.1:6443', 'certificate-authority-data': certificateData };
  const config = {
    clusters: [{ name: 'lab', cluster }],
    users: [{ name: 'lab', user: { 'client-certificate-data': certificateData, 'client-key-data': keyData } }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
    'current-context': 'lab',
  };
  await writeFile(kubeconfig, JSON.stringify(config), { mode: 0o600 });

  const start = (program, args) => execa(installed(program), args, { reject: false });
  const stopped = Promise.race([
    start('trixie/usr/bin/etcd', [`--data-dir=${folder}/etcd`, '--unsafe-no-fsync']),
    start('kubernetes/bin/kube-apiserver', [
      '--etcd-servers=http://127.0.0.1:2379',
      '--advertise-address=192.0.2.1',
      '--allow-privileged',
      // No controller makes the default ServiceAccount that it would give each pod.
      '--disable-admission-plugins=ServiceAccount',
      '--authorization-mode=RBAC',
      '--service-cluster-ip-range=100.64.0.0/13',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${key}`,
      `--service-account-signing-key-file=${key}`,
      `--client-ca-file=${certificate}`,
      `--tls-cert-file=${certificate}`,
      `--tls-private-key-file=${key}`,
    ]),
  ]);
  const ask = [`--kubeconfig=${kubeconfig}`, 'get', '--raw=/readyz'];
  let answer;
  for (let attempt = 0; attempt < 45; attempt++) {
    const ended = await Promise.race([stopped, setTimeout(1000)]);
    if (ended) throw new Error(`${ended.command} ended:\n${ended.stderr.slice(-2000)}`);
    answer = await start('kubernetes/bin/kubectl', ask);
    if (!answer.failed) return kubeconfig;
  }
  throw new Error(`The API server did not become ready: ${answer.stderr}`);
}
