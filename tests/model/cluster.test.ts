import { expect, test } from 'vitest';
import { cluster, controlPlane, group, manifests } from '../manifests.js';
import { planManifests } from './plans.js';

const NODES = 'nodes.test.example.com';
const hooked = { warmPool: { minSize: 1, enableLifecycleHook: true } };
const subnet = (name, type, cidr, more = {}) => ({ name, zone: 'us-east-1a', type, cidr, ...more });

test('instances get IMDSv2, hop limit 1 and an encrypted gp3 root, from user data under 16 KB', () => {
  const template = planManifests(manifests()).fields(`LaunchTemplate/${NODES}`);
  expect(template).toMatchObject({
    HTTPTokens: 'required',
    HTTPPutResponseHopLimit: 1,
    RootVolumeType: 'gp3',
    RootVolumeEncryption: true,
  });
  expect(Buffer.from(template.UserData).toString('base64').length).toBeLessThan(16_384);
});

test('a pool starts only after its hook, its node config, its permissions and its egress route', () => {
  expect(planManifests(manifests({}, hooked)).listAncestors(`WarmPool/${NODES}`)).toEqual(
    expect.arrayContaining([
      'AutoscalingLifecycleHook/kops-warmpool-nodes',
      'ManagedFile/nodeupconfig-nodes',
      `IAMRolePolicy/${NODES}`,
      'Route/0.0.0.0/0',
    ]),
  );
});

test('removing a pool removes its hook', () => {
  expect(
    planManifests(manifests(), manifests({}, hooked)).titles.filter((title) => title.startsWith('delete')),
  ).toEqual([
    'delete AutoscalingLifecycleHook/kops-warmpool-nodes',
    `delete WarmPool/${NODES}`,
    'delete WarmPoolContent/nodes',
  ]);
});

test("a change of a hook's timeout or a pool's size makes no instance stale", () => {
  const resized = { warmPool: { ...hooked.warmPool, minSize: 2, lifecycleHookTimeout: 60 } };
  expect(planManifests(manifests({}, resized), manifests({}, hooked)).changes.map(({ kind }) => kind)).not.toContain(
    'LaunchTemplate',
  );
});

test('the order of keys changes nothing', () => {
  const [forward, backward] = [
    { a: '1', b: '2' },
    { b: '2', a: '1' },
  ].map((map) => manifests({ cloudLabels: map }, { nodeLabels: map }));
  expect(planManifests(forward, backward).titles).toEqual([]);
});

test('the plan says how many warm instances a pool yields', () => {
  const { WarmInstances } = planManifests(
    manifests({}, { minSize: 3, maxSize: 100, warmPool: { maxSize: 100 } }),
  ).fields(`WarmPool/${NODES}`);
  expect(WarmInstances).toBe('97 warm instances with 3 in service (0 with 100)');
});

test("a worker may answer only its cluster's hooked groups, and read nothing of the control plane's", () => {
  const statements = planManifests([...manifests({}, hooked), group({}, 'plain')]).statements('nodes');
  const listResources = (action) =>
    statements.filter(({ Action }) => Action.includes(action)).flatMap(({ Resource }) => Resource);
  expect(listResources('autoscaling:CompleteLifecycleAction')).toEqual([
    `arn:aws:autoscaling:us-east-1:111122223333:autoScalingGroup:*:autoScalingGroupName/${NODES}`,
  ]);
  const own = /\/(nodeup\/(node|bundles)|warmpools\/(content|workloads))\/\*$/;
  expect(listResources('s3:GetObject').filter((arn) => !own.test(arn))).toEqual([]);
});

test("with a hundred pools and the longest name, every name and policy fits AWS's limits", () => {
  const name = `${'c'.repeat(60)}.${'d'.repeat(39)}`;
  const groups = Array.from({ length: 100 }, (_, index) => group(hooked, `${'g'.repeat(60)}${index}`));
  const { changes } = planManifests([cluster({}, name), controlPlane(), ...groups]);
  const longest = (kind, measure = (change) => change.name.length) =>
    Math.max(...changes.filter((change) => change.kind === kind).map(measure));
  expect(longest('IAMRole')).toBe(64);
  expect(longest('LaunchTemplate')).toBe(128);
  expect(longest('AutoscalingGroup')).toBeLessThanOrEqual(255);
  expect(
    longest('IAMRolePolicy', ({ fields }) => fields.PolicyDocument.replaceAll(/\s/g, '').length),
  ).toBeLessThanOrEqual(10_240);
});

test('a Spot price goes on the template, or under a mixed policy on the group', () => {
  const getPrices = (spec) => {
    const { fields } = planManifests(manifests({}, { maxPrice: '0.10', ...spec }));
    return [fields(`LaunchTemplate/${NODES}`).SpotPrice, fields(`AutoscalingGroup/${NODES}`).MixedSpotMaxPrice];
  };
  expect(getPrices({})).toEqual([0.1, undefined]);
  expect(getPrices({ mixedInstancesPolicy: { onDemandAboveBase: 0 } })).toEqual([undefined, 0.1]);
});

test('a private subnet routes through a NAT gateway in the utility subnet, and its instances get no public address', () => {
  const { fields } = planManifests(
    manifests({ subnets: [subnet('a', 'Private', '10.0.32.0/19'), subnet('u', 'Utility', '10.0.0.0/22')] }),
  );
  expect(fields('NatGateway/us-east-1a.test.example.com').Subnet.name).toBe('u.test.example.com');
  expect(fields('Route/private-us-east-1a-0.0.0.0/0').NatGateway.name).toBe('us-east-1a.test.example.com');
  expect(fields(`LaunchTemplate/${NODES}`).AssociatePublicIP).toBe(false);
});

test('an existing VPC and subnet are used, and nothing of theirs is planned', () => {
  const { changes, fields } = planManifests(
    manifests({ networkID: 'vpc-1', subnets: [subnet('a', 'Public', undefined, { id: 'subnet-1' })] }),
  );
  expect(changes.filter(({ kind }) => /VPC|Subnet|Route|Gateway/.test(kind))).toEqual([]);
  expect(fields(`AutoscalingGroup/${NODES}`).Subnets).toMatchObject([{ id: 'subnet-1' }]);
});

test("workers cannot reach etcd's ports, and the join port is not on the public load balancer", () => {
  const { changes, titles } = planManifests(manifests());
  const open = changes.filter(
    ({ kind, fields }) =>
      kind === 'SecurityGroupRule' &&
      fields.SourceGroup?.name === NODES &&
      fields.SecurityGroup.name.startsWith('masters'),
  );
  expect(open.length).toBeGreaterThan(0);
  expect(
    open.filter(
      ({ fields }) =>
        fields.Protocol === 'all' || (fields.Protocol === 'tcp' && fields.FromPort <= 2380 && fields.ToPort >= 2379),
    ),
  ).toEqual([]);
  expect(titles.filter((title) => title.endsWith('-3988'))).toEqual([
    'create NetworkLoadBalancerListener/api.internal.test.example.com-3988',
  ]);
});

test('a permissions boundary goes on both roles, and an external policy on its own', () => {
  const [boundary, extra] = ['boundary', 'extra'].map((name) => `arn:aws:iam::111122223333:policy/${name}`);
  const { fields } = planManifests(
    manifests({ iam: { permissionsBoundary: boundary }, externalPolicies: { master: [extra] } }),
  );
  const roles = ['masters', 'nodes'].map((role) => fields(`IAMRole/${role}.test.example.com`));
  expect(roles.map(({ PermissionsBoundary, ExternalPolicies }) => [PermissionsBoundary, ExternalPolicies])).toEqual([
    [boundary, [extra]],
    [boundary, undefined],
  ]);
});

test("an update leaves room for an unfinished roll's surge", () => {
  const maxWith = (surge) =>
    planManifests(manifests(), undefined, { surges: new Map([[NODES, surge]]) }).fields(`AutoscalingGroup/${NODES}`)
      .MaxSize;
  expect(maxWith(2)).toBe(3);
  expect(maxWith(4)).toBe(4);
});
