/** What EKS makes of a bearer token: aws-iam-authenticator's checks, and then the cluster's access entries. */
import { readSignature } from '../front/signature.js';

const PREFIX = 'k8s-aws-v1.';
const STS_HOST = /^sts(-fips)?(\.[a-z]{2}(-[a-z]+)+-\d)?\.amazonaws\.com$/;
const PARAMETERS = [
  ...['action', 'version', 'x-amz-algorithm', 'x-amz-credential', 'x-amz-date', 'x-amz-expires'],
  ...['x-amz-security-token', 'x-amz-signature', 'x-amz-signedheaders'],
];

/** For how long a new access entry has no effect. */
const ENTRY_LAG = 1000;

/** The Kubernetes user `{ username, uid, groups }`. Throws the reason for a refusal. */
export function authenticateToken(cloud, cluster, token) {
  const caller = askSts(cloud, parseToken(token), cluster.name);
  const [principalId, sessionName] = caller.userId.split(':');
  const entry = cluster.accessEntries.get(caller.roleArn ?? caller.arn);
  if (!entry || Date.now() < entry.createdAt + ENTRY_LAG) throw new Error(`${caller.arn} has no access entry`);
  if (entry.principalId !== principalId) throw new Error(`The entry is for an earlier ${entry.principalArn}`);
  const username = entry.username
    .replace('{{SessionName}}', sessionName)
    .replace('{{EC2PrivateDNSName}}', () => findPrivateDnsName(cloud, sessionName));
  // This group stands in for AmazonEKSClusterAdminPolicy.
  const groups = [...entry.kubernetesGroups, ...(entry.isAdministrator ? ['system:masters'] : [])];
  return { username, uid: `aws-iam-authenticator:${principalId}`, groups };
}

function parseToken(token) {
  if (token.length > 4096) throw new Error('The token is too long');
  const encoded = token.slice(PREFIX.length);
  if (!token.startsWith(PREFIX) || !/^[\w-]+$/.test(encoded))
    throw new Error(`The token is not ${PREFIX} and unpadded base64url`);
  const url = new URL(Buffer.from(encoded, 'base64url').toString());
  if (url.protocol !== 'https:' || !STS_HOST.test(url.host) || url.pathname !== '/')
    throw new Error(`${url.origin}${url.pathname} is not STS`);

  const query = new Map();
  for (const [name, value] of url.searchParams) {
    if (!PARAMETERS.includes(name.toLowerCase()) || query.has(name.toLowerCase()))
      throw new Error(`The parameter ${name} is unknown or repeated`);
    query.set(name.toLowerCase(), value);
  }
  if (query.get('action') !== 'GetCallerIdentity') throw new Error('The action is not GetCallerIdentity');
  if (!query.get('x-amz-signedheaders')?.split(';').includes('x-k8s-aws-id'))
    throw new Error('x-k8s-aws-id is not signed');
  const expires = query.get('x-amz-expires');
  if (!/^\d+$/.test(expires) || Number(expires) > 900) throw new Error('X-Amz-Expires is not from 0 to 900');
  return url;
}

function askSts(cloud, { host, searchParams: query }, clusterName) {
  const request = { method: 'GET', path: '/', query, headers: { host, 'x-k8s-aws-id': clusterName }, body: '' };
  const signature = readSignature(request);
  const region = STS_HOST.exec(host)[2]?.slice(1) ?? 'us-east-1';
  if (signature?.service !== 'sts' || signature.region !== region)
    throw new Error(`The signature is not for STS in ${region}`);
  return cloud.credentials.authenticate({ request, signature, service: 'sts' });
}

function findPrivateDnsName(cloud, id) {
  const instance = cloud.instances.get(id);
  if (!instance || instance.state === 'terminated') throw new Error(`The session ${id} is not that of an instance`);
  return instance.dnsName;
}
