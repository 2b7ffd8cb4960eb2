import { expect, test } from 'vitest';
import { listManifestErrors, load, manifests } from '../../../manifests.js';
import { planManifests } from '../../plans.js';

const ID = '00000000-0000-4000-8000-000000000000';
const closed = (more = {}) => ({ name: 'a', zone: 'us-east-1a', type: 'Private', cidr: '10.0.32.0/19', ...more });
const utility = (more = {}) => ({ name: 'u', zone: 'us-east-1a', type: 'Utility', cidr: '10.0.0.0/22', ...more });
const withPrivate = (more = {}, spec = {}) => manifests({ subnets: [closed(more), utility()], ...spec });
const withBalancer = (loadBalancer, spec = {}) => withPrivate({}, { api: { loadBalancer }, ...spec });
const ofKind = ({ changes }, kind) => changes.filter((each) => each.kind === kind).map(({ fields }) => fields);
const balancer = (plan, scheme) => ofKind(plan, 'NetworkLoadBalancer').find(({ Scheme }) => Scheme === scheme);
const listSources = (plan, port) =>
  ofKind(plan, 'SecurityGroupRule').flatMap(({ FromPort, CIDR }) => (FromPort === port && CIDR) || []);

test('a subnet may lie in an additional range, which is added to the VPC first', () => {
  const plan = planManifests(withPrivate({ cidr: '10.1.0.0/19' }, { additionalNetworkCIDRs: ['10.1.0.0/16'] }));
  expect(plan.listAncestors('Subnet/a.test.example.com')).toContain('VPCCIDRBlock/10.1.0.0/16');
});

test('the ranges of an existing VPC are not planned', () => {
  const plan = planManifests(manifests({ networkID: 'vpc-1', additionalNetworkCIDRs: ['10.1.0.0/16'] }));
  expect(plan.titles.filter((title) => title.includes('VPC'))).toEqual([]);
});

test.each([
  ['nat-1', 'NatGateway'],
  ['tgw-1', 'TransitGateway'],
  ['i-1', 'Instance'],
])('egress %s is routed to, and no NAT gateway is made', (egress, field) => {
  const plan = planManifests(withPrivate({ egress }));
  expect(plan.fields('Route/private-us-east-1a-0.0.0.0/0')[field].id).toBe(egress);
  expect([...ofKind(plan, 'NatGateway'), ...ofKind(plan, 'ElasticIP')]).toEqual([]);
});

test.each([{ egress: 'eipalloc-1' }, { publicIP: '192.0.2.1' }])("%j is the new NAT gateway's address", (more) => {
  const plan = planManifests(withPrivate(more), undefined, { addresses: new Map([['192.0.2.1', 'eipalloc-1']]) });
  expect(ofKind(plan, 'NatGateway')).toMatchObject([{ ElasticIP: { id: 'eipalloc-1' } }]);
  expect(plan.titles.filter((title) => /Elastic/i.test(title))).toEqual([]);
});

test('egress External leaves the subnet without a route table', () => {
  const { titles } = planManifests(withPrivate({ egress: 'External' }));
  expect(titles.filter((title) => /NatGateway|private-|Association\/a\./.test(title))).toEqual([]);
});

test('a route that leaves the manifests is deleted, and its table forgets it', () => {
  const routed = withPrivate({ additionalRoutes: [{ cidr: '192.168.0.0/16', target: 'pcx-1' }] });
  expect(ofKind(planManifests(routed), 'AdditionalRoute')).toMatchObject([{ CIDR: '192.168.0.0/16', Target: 'pcx-1' }]);
  expect(planManifests(withPrivate(), routed).titles.sort()).toEqual([
    'delete AdditionalRoute/private-us-east-1a.test.example.com-192.168.0.0/16',
    'update RouteTable/private-us-east-1a.test.example.com',
  ]);
});

test('::/0 is ordinary in every access list', () => {
  const all = ['0.0.0.0/0', '::/0'];
  const documents = manifests({ kubernetesApiAccess: all, sshAccess: all, nodePortAccess: all });
  const plan = planManifests(documents);
  for (const port of [443, 22, 30_000]) expect(new Set(listSources(plan, port))).toEqual(new Set(all));
  expect(load(documents).notices).toEqual([]);
});

test("an Internal API has no load balancer on the internet, and takes users' ranges and subnets itself", () => {
  const plan = planManifests(
    withBalancer({ type: 'Internal', subnets: [{ name: 'u' }] }, { kubernetesApiAccess: ['10.0.0.0/8'] }),
  );
  expect(ofKind(plan, 'NetworkLoadBalancer')).toMatchObject([
    { Scheme: 'internal', Subnets: [{ name: 'u.test.example.com' }] },
  ]);
  expect(listSources(plan, 443)).toEqual(['10.0.0.0/8']);
});

test("with securityGroupOverride, kwarm opens the API to nobody, and the user's groups go on the public side", () => {
  const plan = planManifests(withBalancer({ securityGroupOverride: 'sg-1', additionalSecurityGroups: ['sg-2'] }));
  expect(listSources(plan, 443)).toEqual([]);
  expect(balancer(plan, 'internet-facing').SecurityGroups.slice(1)).toEqual([{ id: 'sg-1' }, { id: 'sg-2' }]);
  expect(balancer(plan, 'internal').SecurityGroups).toHaveLength(1);
});

test("the cloud controller finds the instances, their one security group and the subnets by the cluster's id", () => {
  const isFound = ({ fields }) => fields.Tags?.[`kubernetes.io/cluster/${ID}`] === 'shared';
  const found = (spec) =>
    planManifests(withPrivate({}, spec))
      .changes.filter((each) => /^(Subnet|SecurityGroup|AutoscalingGroup)$/.test(each.kind) && isFound(each))
      .map(({ kind, name }) => `${kind}/${name.replace('.test.example.com', '')}`);
  expect(found({}).sort()).toEqual([
    'AutoscalingGroup/control.masters',
    'AutoscalingGroup/nodes',
    'SecurityGroup/masters',
    'SecurityGroup/nodes',
    'Subnet/a',
    'Subnet/u',
  ]);
  expect(found({ cloudControllerManager: { enabled: false } })).toEqual([]);
});

test('nonMasqueradeCIDR is cut into the ranges of pods and Services', () => {
  expect(planManifests(manifests({ nonMasqueradeCIDR: '172.16.0.0/12' })).nodeConfig('nodes').network).toMatchObject({
    podCIDR: '172.24.0.0/13',
    serviceCIDR: '172.16.0.0/15',
  });
});

const route = (cidr, target = 'pcx-1') => withPrivate({ additionalRoutes: [{ cidr, target }] });

test.each([
  ['additionalNetworkCIDRs[0]: overlaps', manifests({ additionalNetworkCIDRs: ['10.0.0.0/20'] })],
  ['additionalNetworkCIDRs[0]: AWS adds', manifests({ additionalNetworkCIDRs: ['192.168.0.0/16'] })],
  ['additionalNetworkCIDRs[0]: must be', manifests({ additionalNetworkCIDRs: ['10.2.0.0/15'] })],
  ['additionalNetworkCIDRs[0]: must be an', manifests({ additionalNetworkCIDRs: ['10.2.0.0/016'] })],
  [
    'additionalNetworkCIDRs[0]: 100.96.0.0/16 overlaps the default podCIDR',
    manifests({ additionalNetworkCIDRs: ['100.96.0.0/16'] }),
  ],
  ['nonMasqueradeCIDR: kwarm does not support IPv6', manifests({ nonMasqueradeCIDR: '::/0' })],
  ['subnets[0].cidr: lies outside', withPrivate({ cidr: '10.1.0.0/19' })],
  ['subnets[0].type: a Private subnet needs an egress route', manifests({ subnets: [closed()] })],
  ['subnets[0].publicIP: applies only', withPrivate({ publicIP: '192.0.2.1', egress: 'nat-1' })],
  ['subnets[0].additionalRoutes[0].cidr: is the subnet', route('0.0.0.0/0')],
  ['subnets[0].additionalRoutes[0].cidr: lies within 10.0.0.0/16', route('10.0.4.0/24')],
  ['subnets[0].additionalRoutes[0].cidr: lies within 100.96.0.0/11', route('100.96.1.0/24')],
  ['subnets[0].additionalRoutes[0].target: kwarm does not', route('192.168.0.0/16', 'eigw-1')],
  ['api.loadBalancer.subnets[0].name: is Private', withBalancer({ subnets: [{ name: 'a' }] })],
  ['api.loadBalancer.subnets[0].name: is not in', withBalancer({ subnets: [{ name: 'b' }] })],
  ['api.loadBalancer.sslCertificate: kOps has this field', withBalancer({ sslCertificate: 'arn' })],
  ['DisableSubnetTags: kwarm does not', manifests({ DisableSubnetTags: true })],
])('refused: %s', (start, documents) => {
  expect(listManifestErrors(documents)).toEqual([expect.stringContaining(`spec.${start}`)]);
});

test.each([
  ['topology.dns.type', manifests({ topology: { dns: { type: 'Public' } } })],
  ['topology.nodes', manifests({ topology: { nodes: 'private' } })],
  ['api.loadBalancer.class', withBalancer({ class: 'Classic' })],
  ['subnets[0].egress', withPrivate({ id: 'subnet-1', egress: 'nat-1' }, { networkID: 'vpc-1' })],
])('%s is named in a notice', (path, documents) => {
  expect(load(documents).notices).toEqual([expect.stringContaining(`spec.${path}: is ignored`)]);
});

const S3_ENDPOINT = 'VPCEndpoint/s3.test.example.com';
const withArtifact = (source) => ({ warmPool: { maxSize: 1, artifacts: [{ source, path: '/models/chat' }] } });

test.each([
  ['nothing', {}, false],
  ['s3Endpoint: true', { s3Endpoint: true }, true],
  ['an artifact in S3', withArtifact('s3://models/chat/'), true],
  ['an artifact on the Hub', withArtifact('hf://org/chat'), false],
  ['an artifact in S3 and s3Endpoint: false', { ...withArtifact('s3://models/chat/'), s3Endpoint: false }, false],
  ['an artifact in S3 and an existing VPC', { ...withArtifact('s3://models/chat/'), networkID: 'vpc-1' }, false],
])('with %s, whether there is an S3 endpoint follows the contract', (_title, spec, expected) => {
  expect(planManifests(withPrivate({}, spec)).titles.includes(`create ${S3_ENDPOINT}`)).toBe(expected);
});

test('the S3 endpoint serves every route table, before any instance starts', () => {
  const plan = planManifests(withPrivate({}, { s3Endpoint: true }));
  expect(plan.fields(S3_ENDPOINT)).toMatchObject({
    ServiceName: 'com.amazonaws.us-east-1.s3',
    RouteTables: [{ name: 'test.example.com' }, { name: 'private-us-east-1a.test.example.com' }],
  });
  expect(plan.listAncestors('AutoscalingGroup/nodes.test.example.com')).toContain(S3_ENDPOINT);
});

test('an S3 endpoint is refused in an existing VPC', () => {
  expect(listManifestErrors(manifests({ networkID: 'vpc-1', s3Endpoint: true }))).toEqual([
    expect.stringContaining('spec.s3Endpoint: kwarm never changes an existing VPC'),
  ]);
});
