import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { allows } from '../../lab/iam/policy.js';
import { listManifestErrors, manifests } from '../../manifests.js';
import { planManifests } from '../plans.js';

const ARN = (name) => `arn:aws:iam::111122223333:policy/${name}`;
const SEND = { Effect: 'Allow', Action: 'sqs:SendMessage', Resource: '*' };
const DISCOVERY = { discoveryStore: 's3://keys/test', enableAWSOIDCProvider: true };
const PROVIDER = 'keys.s3.us-east-1.amazonaws.com/test';
const reader = (more = {}) => ({ name: 'reader', namespace: 'ml', aws: { policyARNs: [ARN('read')] }, ...more });
const withRoles = (accounts, discovery = DISCOVERY) =>
  manifests({
    serviceAccountIssuerDiscovery: discovery,
    iam: { permissionsBoundary: ARN('fence'), serviceAccountExternalPermissions: accounts },
  });

test('each role gets its own additions, and the boundary', () => {
  const plan = planManifests(
    manifests({
      iam: { permissionsBoundary: ARN('fence'), legacy: false },
      additionalPolicies: { node: JSON.stringify([SEND]), master: '[]' },
      externalPolicies: { master: [ARN('b')], 'control-plane': [ARN('a'), ARN('b')] },
    }),
  );
  expect(plan.statements('additional.nodes')).toEqual([SEND]);
  expect(plan.fields('IAMRolePolicy/additional.masters.test.example.com')).toBeUndefined();
  expect(plan.fields('IAMRole/masters.test.example.com')).toMatchObject({
    PermissionsBoundary: ARN('fence'),
    ExternalPolicies: [ARN('a'), ARN('b')],
  });
  expect(plan.fields('IAMRole/nodes.test.example.com')).not.toHaveProperty('ExternalPolicies');
  expect(plan.listAncestors('AutoscalingGroup/nodes.test.example.com')).toContain(
    'IAMRolePolicy/additional.nodes.test.example.com',
  );
});

test('removing additionalPolicies deletes that policy and nothing else', () => {
  const { titles } = planManifests(manifests(), manifests({ additionalPolicies: { node: JSON.stringify([SEND]) } }));
  expect(titles).toEqual(['delete IAMRolePolicy/additional.nodes.test.example.com']);
});

test("a policy that fits IAM's limit only without kwarm's own is refused in the plan", () => {
  const master = JSON.stringify([{ ...SEND, Resource: `arn:${'x'.repeat(9500)}` }]);
  expect(() => planManifests(manifests({ additionalPolicies: { master } }))).toThrow(
    /spec\.additionalPolicies\.master: makes a policy of 9\d+ characters/,
  );
});

test('without allowContainerRegistry a worker cannot pull from ECR', () => {
  const mayPull = (allowContainerRegistry) =>
    allows([{ Statement: planManifests(manifests({ iam: { allowContainerRegistry } })).statements('nodes') }], {
      action: 'ecr:BatchGetImage',
      resource: 'arn:aws:ecr:us-east-1:111122223333:repository/app',
      context: {},
    });
  expect(mayPull(true)).toBe(true);
  expect(mayPull(false)).toBe(false);
});

function admits(plan, role, sub, aud = 'amazonaws.com', provider = PROVIDER) {
  const { Statement } = JSON.parse(plan.fields(`IAMRole/${role}`).RolePolicyDocument);
  const own = Statement.filter(({ Principal }) => Principal.Federated.endsWith(`:oidc-provider/${provider}`));
  return allows([{ Statement: own.map((each) => ({ ...each, Resource: '*' })) }], {
    action: 'sts:AssumeRoleWithWebIdentity',
    resource: '*',
    context: { [`${provider}:sub`]: `system:serviceaccount:${sub}`, [`${provider}:aud`]: aud },
  });
}

test("a service account's role admits only its tokens, and only those meant for AWS", () => {
  const discovery = { ...DISCOVERY, additionalAudiences: ['sts.amazonaws.com'] };
  const plan = planManifests(withRoles([reader(), reader({ namespace: 'team-*' })], discovery));
  const [exact, wild] = ['reader.ml.sa.test.example.com', 'reader.team-wildcard.sa.test.example.com'];
  expect(plan.fields(`IAMRole/${exact}`)).toMatchObject({
    PermissionsBoundary: ARN('fence'),
    ExternalPolicies: [ARN('read')],
  });
  expect(plan.fields(`IAMOIDCProvider/${PROVIDER}`).ClientIDs).toEqual(['amazonaws.com', 'sts.amazonaws.com']);
  expect(admits(plan, exact, 'ml:reader')).toBe(true);
  expect(admits(plan, exact, 'ml:reader', 'sts.amazonaws.com')).toBe(true);
  expect(admits(plan, exact, 'ml:reader', 'vault')).toBe(false);
  expect(admits(plan, exact, 'other:reader')).toBe(false);
  expect(admits(plan, wild, 'team-a:reader')).toBe(true);
  expect(admits(plan, wild, 'team-a:writer')).toBe(false);
});

test("the example's Pod has the account and audience that its role admits, and workers cannot read the weights", () => {
  const readExample = (name) => readFileSync(`examples/pod-role/${name}.yaml`, 'utf8');
  const [, { metadata, spec }] = parseAllDocuments(readExample('pod')).map((document) => document.toJS());
  const plan = planManifests(readExample('cluster'));
  const role = 'model-reader.default.sa.demo.example.com';
  const { audience } = spec.volumes[0].projected.sources[0].serviceAccountToken;
  const provider = 'example-discovery.s3.us-east-1.amazonaws.com/demo';
  expect(admits(plan, role, `${metadata.namespace}:${spec.serviceAccountName}`, audience, provider)).toBe(true);
  const request = {
    action: 's3:GetObject',
    resource: spec.containers[0].args[2].replace('s3://', 'arn:aws:s3:::'),
    context: {},
  };
  const mayRead = (name) => allows([JSON.parse(plan.fields(`IAMRolePolicy/${name}`).PolicyDocument)], request);
  expect({ pod: mayRead(role), worker: mayRead('nodes.demo.example.com') }).toEqual({ pod: true, worker: false });
});

test.each([
  [manifests({ additionalPolicies: { node: '{}' } }), 'additionalPolicies.node: must be a list of statements'],
  [manifests({ additionalPolicies: { master: '[]', 'control-plane': '[]' } }), 'is the same role as control-plane'],
  [manifests({ iam: { legacy: true } }), 'iam.legacy'],
  [withRoles([reader()], {}), 'needs tokens that AWS can verify'],
  [withRoles([], { enableAWSOIDCProvider: true }), 'add a discoveryStore'],
  [withRoles([reader(), reader()]), 'ml/reader is listed twice'],
  [withRoles([reader({ aws: {} })]), 'grants nothing'],
  [withRoles([reader({ name: '*' })]), 'without wildcards'],
])('bad IAM settings are refused (%#)', (documents, message) => {
  expect(listManifestErrors(documents)).toEqual([expect.stringContaining(message)]);
});
