import { readFile } from 'node:fs/promises';
import { execa } from 'execa';

/** Writes `PATH.crt` and `PATH.key`, and gives the first. It has the size of EKS's, which counts against user data. */
export async function createAuthority(path) {
  await createCertificate(path, [
    '-newkey',
    'rsa:2048',
    '-subj',
    '/CN=kubernetes',
    '-addext',
    'keyUsage=digitalSignature,keyEncipherment,keyCertSign',
  ]);
  return readFile(`${path}.crt`, 'utf8');
}

export function issueCertificate(path, authority, subject, ...extensions) {
  return createCertificate(path, [
    ...['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-subj', subject],
    ...['-CA', `${authority}.crt`, '-CAkey', `${authority}.key`],
    ...['basicConstraints=CA:FALSE', ...extensions].flatMap((extension) => ['-addext', extension]),
  ]);
}

function createCertificate(path, args) {
  return execa('openssl', ['req', '-x509', '-nodes', '-keyout', `${path}.key`, '-out', `${path}.crt`, ...args]);
}
