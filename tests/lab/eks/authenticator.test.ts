import { expect, test } from 'vitest';
import { Credentials } from '../iam/credentials.js';
import { presign } from '../machine/eks/programs/aws-access.js';
import { authenticateToken } from './authenticator.js';

const ROLE = { RoleName: 'nodes', RoleId: 'AROAFIRST', Arn: 'arn:aws:iam::123456789012:role/a/path/nodes' };
const STS = 'https://sts.us-east-1.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15';
const cloud = {
  credentials: new Credentials({ accessKeyId: 'operator', secretAccessKey: 'secret' }),
  instances: new Map([['i-1', { state: 'running', dnsName: 'ip-10-0-0-5.ec2.internal' }]]),
};
const entry = {
  principalArn: ROLE.Arn,
  principalId: ROLE.RoleId,
  createdAt: 0,
  username: 'system:node:{{EC2PrivateDNSName}}',
  kubernetesGroups: ['system:nodes'],
};
const cluster = { name: 'prod', accessEntries: new Map([[ROLE.Arn, entry]]) };

function makeToken({ role = ROLE, session = 'i-1', ...changes } = {}) {
  const { accessKeyId, secretAccessKey, sessionToken } = cloud.credentials.issue(session, role);
  const credentials = { AccessKeyId: accessKeyId, SecretAccessKey: secretAccessKey, Token: sessionToken };
  const request = { url: STS, service: 'sts', region: 'us-east-1', headers: { 'x-k8s-aws-id': 'prod' }, ...changes };
  return `k8s-aws-v1.${Buffer.from(presign(credentials, request)).toString('base64url')}`;
}

test("an instance's token names its Node by the private DNS name", () => {
  expect(authenticateToken(cloud, cluster, makeToken())).toMatchObject({
    username: 'system:node:ip-10-0-0-5.ec2.internal',
    groups: ['system:nodes'],
  });
});

test.each([
  ['for another cluster', { headers: { 'x-k8s-aws-id': 'staging' } }, 'does not match'],
  ["that does not sign the cluster's name", { headers: {} }, 'not signed'],
  ['for another host than STS', { url: STS.replace('amazonaws.com', 'example.com') }, 'is not STS'],
  ['signed for another region than its host', { region: 'eu-west-1' }, 'not for STS in us-east-1'],
  ['with a further parameter', { url: `${STS}&X-Amz-User-Agent=a` }, 'unknown or repeated'],
  ['that asks for more than 15 minutes', { expires: 901 }, 'X-Amz-Expires'],
  ['of a role without an entry', { role: { ...ROLE, Arn: `${ROLE.Arn}2` } }, 'no access entry'],
  ['of a role that was made again', { role: { ...ROLE, RoleId: 'AROASECOND' } }, 'an earlier'],
  ['of a session that is no instance', { session: 'someone' }, 'not that of an instance'],
])('a token %s is refused', (_, changes, reason) => {
  expect(() => authenticateToken(cloud, cluster, makeToken(changes))).toThrow(reason);
});
