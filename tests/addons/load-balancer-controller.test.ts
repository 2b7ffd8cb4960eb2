import { expect, test } from 'vitest';
import { listManifestErrors, manifests } from '../manifests.js';
import { allowedBy, ID, ISSUER, ON, planAddons, roleArn } from './releases.js';

const NAME = 'aws-load-balancer-controller';
const POLICY = `IAMManagedPolicy/${NAME}.masters.test.example.com`;
const spec = (fields = {}, more = {}) => ({
  certManager: ON,
  awsLoadBalancerController: { ...ON, ...fields },
  ...more,
});
const withKeys = (prefix, tags) =>
  Object.fromEntries(Object.entries(tags).map(([key, value]) => [`aws:${prefix}/${key}`, value]));

test("it may change what it made, but nothing of a namesake's or of kwarm's", () => {
  const plan = planAddons(spec());
  const isAllowed = allowedBy(plan, POLICY);
  const own = { 'elbv2.k8s.aws/cluster': plan.releases[NAME].values.clusterName };
  const namesake = { 'elbv2.k8s.aws/cluster': 'test.example.com' };
  const api = plan.fields('NetworkLoadBalancer/api.test.example.com').Tags;
  for (const name of ['DeleteLoadBalancer', 'ModifyListener', 'CreateRule', 'RegisterTargets', 'AddTags']) {
    const verdicts = [own, namesake, api].map((tags) =>
      isAllowed(`elasticloadbalancing:${name}`, 'arn', {
        ...withKeys('ResourceTag', tags),
        ...withKeys('RequestTag', own),
      }),
    );
    expect(verdicts, name).toEqual([true, false, false]);
  }
  const mayCreate = (tags) => isAllowed('elasticloadbalancing:CreateLoadBalancer', 'arn', withKeys('RequestTag', tags));
  expect([own, namesake, {}].map(mayCreate)).toEqual([true, false, false]);
});

test("even without the cloud controller it finds the subnets, and may open the nodes' security groups alone", () => {
  const plan = planAddons(spec({}, { cloudControllerManager: { enabled: false } }));
  const tag = `kubernetes.io/cluster/${ID}`;
  expect(plan.fields('Subnet/a.test.example.com').Tags).toMatchObject({
    [tag]: 'shared',
    'kubernetes.io/role/elb': '1',
  });
  expect(plan.fields('AutoscalingGroup/nodes.test.example.com').Tags).not.toHaveProperty([tag]);
  const arn = 'arn:aws:ec2:us-east-1:111122223333:security-group/sg-1';
  const open = plan.changes.filter(
    ({ kind, fields }) =>
      kind === 'SecurityGroup' &&
      allowedBy(plan, POLICY)('ec2:AuthorizeSecurityGroupIngress', arn, withKeys('ResourceTag', fields.Tags)),
  );
  expect(open.map(({ name }) => name).sort()).toEqual(['masters.test.example.com', 'nodes.test.example.com']);
});

test.each([
  ['enableWAF', 'waf-regional:AssociateWebACL'],
  ['enableWAFv2', 'wafv2:AssociateWebACL'],
  ['enableWAFv2', 'wafv2:ListWebACLs'],
  ['enableShield', 'shield:CreateProtection'],
])('only %s allows %s', (field, action) => {
  expect([{}, { [field]: true }].map((fields) => allowedBy(planAddons(spec(fields)), POLICY)(action))).toEqual([
    false,
    true,
  ]);
});

test("with a role of its own, it leaves the host's network and the control plane's role", () => {
  const iam = { useServiceAccountExternalPermissions: true };
  const plan = planAddons(spec({}, { ...ISSUER, iam }));
  expect(plan.fields(POLICY)).toBeUndefined();
  expect(plan.releases[NAME].values).toMatchObject({
    hostNetwork: false,
    env: { AWS_ROLE_ARN: roleArn(`${NAME}.kube-system`) },
  });
  expect(allowedBy(plan, `IAMRolePolicy/addon.${NAME}.kube-system.sa.test.example.com`)('ec2:DescribeSubnets')).toBe(
    true,
  );
  // Without a provider, no pod could assume that role.
  expect(planAddons(spec({}, { iam })).releases[NAME].values.hostNetwork).toBe(true);
});

test('a default gives way to a stated request or limit', () => {
  expect(planAddons(spec({ cpuRequest: 1, memoryLimit: '100Mi' })).releases[NAME].values.resources).toEqual({
    requests: { cpu: '1', memory: '100Mi' },
    limits: { cpu: '1', memory: '100Mi' },
  });
});

test.each([
  [{ cpuRequest: '300m', cpuLimit: '200m' }, 'cpuLimit: must be at least cpuRequest'],
  [{ version: 'v2.6.2' }, 'version: kwarm does not support v2.6.2'],
  [{ version: 'latest' }, 'version: must be a full version'],
])('%j is refused', (fields, message) => {
  expect(listManifestErrors(manifests(spec(fields)))).toEqual([expect.stringContaining(message)]);
});
