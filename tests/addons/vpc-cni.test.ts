import { DescribeInstanceTypesCommand } from '@aws-sdk/client-ec2';
import { describe, expect, test } from 'vitest';
import { findMachineTypes } from '../../src/aws/compute/machine-type.js';
import { configureKubelet, KUBELET_PATHS } from '../../src/nodeup/kubeadm/kubelet/kubelet.js';
import { checkMachines } from '../../src/operations/update/lookups/machines.js';
import { mockCloud } from '../aws/mock-cloud.js';
import { listManifestErrors, loadResolved, manifests } from '../manifests.js';
import { FACTS, planManifests } from '../model/plans.js';
import { fakeMachine } from '../nodeup/prepare/fake-machine.js';
import { allowedBy, findValues, listNotices } from './plugin-plans.js';

const withVpcCni = (amazonvpc = {}, spec = {}, groupSpec = {}) =>
  manifests({ networking: { amazonvpc }, ...spec }, groupSpec);
const values = (...settings) => findValues(planManifests(withVpcCni(...settings)), 'aws-vpc-cni');
const env = (variables) => ({ env: Object.entries(variables).map(([name, value]) => ({ name, value })) });
const inZone = (zone) => ({ subnets: [{ name: 'a', zone, type: 'Public', cidr: '10.0.32.0/19' }] });

describe('its images', () => {
  test.each([
    ['us-east-1', '602401143452', 'aws', 'amazonaws.com'],
    ['af-south-1', '877085696533', 'aws', 'amazonaws.com'],
    ['us-gov-west-1', '013241004608', 'aws-us-gov', 'amazonaws.com'],
    ['cn-north-1', '918309763551', 'aws-cn', 'amazonaws.com.cn'],
    ['eusc-de-east-1', '877088126301', 'aws-eusc', 'amazonaws.eu'],
  ])(
    'in %s come from the account %s, are pre-pulled, and both roles may read them',
    (region, account, partition, domain) => {
      const plan = planManifests(withVpcCni({}, inZone(`${region}a`), { warmPool: {} }));
      const { image, init, nodeAgent } = findValues(plan, 'aws-vpc-cni');
      const names = [image, init.image, nodeAgent.image].map(({ override }) => override);
      expect(names.map((name) => name.split('/')[0])).toEqual(Array(3).fill(`${account}.dkr.ecr.${region}.${domain}`));
      expect(plan.nodeConfig('nodes').warmPoolImages).toEqual(expect.arrayContaining(names));
      for (const role of ['nodes', 'masters']) {
        const reading = plan.statements(role).filter(({ Action }) => Action.includes('ecr:BatchGetImage'));
        expect(reading.flatMap(({ Resource }) => Resource)).toContain(
          `arn:${partition}:ecr:${region}:${account}:repository/amazon-k8s-cni`,
        );
      }
    },
  );

  test.each([
    ['us-test-1', '602401143452.dkr.ecr.us-west-2.amazonaws.com'],
    ['cn-test-1', '961992271922.dkr.ecr.cn-northwest-1.amazonaws.com.cn'],
  ])('in %s, whose account kwarm does not know, come from %s, with a notice', (region, host) => {
    expect(values({}, inZone(`${region}a`)).image.override).toBe(`${host}/amazon-k8s-cni:v1.22.4`);
    expect(listNotices(withVpcCni({}, inZone(`${region}a`)))).toEqual([expect.stringContaining('set imageName')]);
  });

  test('follow the mirror, also where the manifest names them', () => {
    const { image, init } = values({ imageName: 'image:123' }, { assets: { containerRegistry: 'example.com/m' } });
    expect([image.override, init.image.override]).toEqual([
      'example.com/m/image:123',
      'example.com/m/602401143452.dkr.ecr.us-east-1.amazonaws.com-amazon-k8s-cni-init:v1.22.4',
    ]);
  });
});

test("the manifest's variables are passed on, and its tags cannot displace the cluster's id", () => {
  const stated = env({ WARM_IP_TARGET: '10', ADDITIONAL_ENI_TAGS: '{"team": "a", "kwarm/cluster-id": "other"}' });
  const { env: given, init } = values({ ...stated, initEnv: [{ name: 'DISABLE_TCP_EARLY_DEMUX', value: 'true' }] });
  expect(given).toMatchObject({ WARM_IP_TARGET: '10', CLUSTER_NAME: 'test.example.com' });
  expect(JSON.parse(given.ADDITIONAL_ENI_TAGS)).toMatchObject({ team: 'a', 'kwarm/cluster-id': FACTS.clusterId });
  expect(init.env).toEqual({ DISABLE_TCP_EARLY_DEMUX: 'true' });
});

test('behind a proxy, aws-node calls EC2 through it, and its probes go round it', () => {
  const { env: given, readinessProbe } = values({}, { egressProxy: { httpProxy: { host: 'proxy.io', port: 3128 } } });
  expect(given).toMatchObject({ HTTPS_PROXY: 'http://proxy.io:3128', NO_PROXY: expect.stringContaining('127.0.0.1') });
  expect(readinessProbe.exec.command).toContain('-addr=127.0.0.1:50051');
});

test.each([
  [env({ ENABLE_IPv6: 'true' }), {}, /env\[0\]: kwarm does not support IPv6/],
  [env({ ADDITIONAL_ENI_TAGS: 'team=a' }), {}, /env\[0\]: must be a JSON object/],
  [env({ NETWORK_POLICY_ENFORCING_MODE: 'true' }), {}, /env\[0\]: must be none, standard or strict/],
  [env({ AWS_VPC_ENI_MTU: '9216' }), {}, /env\[0\]: must be 576 to 9001/],
  [env({ ENABLE_PREFIX_DELEGATION: 'true', WARM_PREFIX_TARGET: '0' }), {}, /env\[1\]: with prefix delegation/],
  [env({ ENABLE_POD_ENI: 'true', AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' }), {}, /env\[0\]: with custom networking/],
  [{ imageName: 'Not An Image' }, {}, /amazonvpc\.imageName: /],
  [{}, { kubeProxy: { enabled: false } }, /kubeProxy\.enabled: the VPC CNI needs kube-proxy/],
  [{}, { serviceClusterIPRange: '10.0.0.0/20' }, /serviceClusterIPRange: .*overlaps networkCIDR/],
])('%j with %j is refused at its field', (amazonvpc, spec, message) => {
  expect(listManifestErrors(withVpcCni(amazonvpc, spec))).toEqual([expect.stringMatching(message)]);
});

test.each([
  [{ ENABLE_NETWORK_POLICY: 'true' }, ['no NetworkPolicy is enforced']],
  [{ NETWORK_POLICY_ENFORCING_MODE: 'Standard' }, ['no NetworkPolicy is enforced']],
  [{ AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'true' }, ['until you create its ENIConfig']],
  [{ ENABLE_NETWORK_POLICY: 'false', NETWORK_POLICY_ENFORCING_MODE: 'none', POD_MTU: '1500' }, []],
  [{ ENABLE_PREFIX_DELEGATION: 'true', WARM_PREFIX_TARGET: '0', WARM_IP_TARGET: '5' }, []],
])('%j is accepted, with the notices %j', (variables, notices) => {
  expect(listNotices(withVpcCni(env(variables)))).toEqual(notices.map((each) => expect.stringContaining(each)));
});

test.each([{ nonMasqueradeCIDR: '10.0.0.0/16' }, { nonMasqueradeCIDR: '0.0.0.0/0' }, { podCIDR: '10.0.128.0/17' }])(
  "%j may overlap the VPC, and Services keep kOps's range",
  (spec) => {
    const documents = withVpcCni({}, spec);
    expect(planManifests(documents).nodeConfig('nodes').network.serviceCIDR).toBe('100.64.0.0/13');
    expect(listNotices(documents)).toEqual([expect.stringContaining('is ignored: under the VPC CNI')]);
  },
);

describe('the limit on pods', async () => {
  const type = (InstanceType, MaximumNetworkInterfaces, Ipv4AddressesPerInterface, more = {}) => ({
    InstanceType,
    Hypervisor: 'nitro',
    NetworkInfo: { MaximumNetworkInterfaces, Ipv4AddressesPerInterface, ...more.NetworkInfo },
    ...(more.Hypervisor && more),
  });
  const { cloud, ec2 } = mockCloud();
  ec2.on(DescribeInstanceTypesCommand).resolves({
    InstanceTypes: [
      type('t3.medium', 3, 6),
      type('m5.large', 3, 10),
      type('m5.4xlarge', 8, 30),
      type('t2.medium', 3, 6, { Hypervisor: 'xen' }),
      type('two.cards', 4, 10, { NetworkInfo: { NetworkCards: Array(2).fill({ MaximumNetworkInterfaces: 2 }) } }),
    ],
  });
  const machineTypes = await findMachineTypes(['any'], cloud);
  const plan = (groupSpec, variables = {}, facts = { machineTypes }) =>
    planManifests(withVpcCni(env(variables), {}, { minSize: 0, ...groupSpec }), undefined, facts);
  const readTag = (planned) =>
    planned.fields('AutoscalingGroup/nodes.test.example.com').Tags[
      'k8s.io/cluster-autoscaler/node-template/resources/pods'
    ];
  async function readKubelet(planned, instanceType) {
    const { host } = await fakeMachine();
    await configureKubelet(planned.nodeConfig('nodes'), { name: 'i-1', address: '10.0.0.1', type: instanceType }, host);
    return JSON.parse(await host.read(KUBELET_PATHS.config)).maxPods;
  }

  test.each([
    ['t3.medium', {}, 17],
    ['m5.4xlarge', {}, 110],
    ['two.cards', {}, 20],
    ['t3.medium', { ENABLE_PREFIX_DELEGATION: 'true' }, 110],
    ['t2.medium', { ENABLE_PREFIX_DELEGATION: 'true' }, 17],
    ['m5.large', { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: 'True' }, 20],
    ['m5.large', { ENABLE_POD_ENI: 'true' }, 20],
  ])('of %s with %j is %i, for kubelet and the autoscaler', async (machineType, variables, pods) => {
    const planned = plan({ machineType }, variables);
    expect([await readKubelet(planned), readTag(planned)]).toEqual([pods, String(pods)]);
  });

  test("of a mixed group is each instance's own, and the autoscaler is told the least", async () => {
    const planned = plan({ machineType: 'm5.large', mixedInstancesPolicy: { instances: ['m5.large', 't3.medium'] } });
    expect({
      large: await readKubelet(planned, 'm5.large'),
      medium: await readKubelet(planned, 't3.medium'),
      tag: readTag(planned),
    }).toEqual({ large: 29, medium: 17, tag: '17' });
  });

  test('of the control plane leaves all its addresses to pods, since the static ones need none', () => {
    expect(plan({ machineType: 't3.medium' }).nodeConfig('control').podLimits.maxPods).toBe(21);
  });

  test('is unknown offline', () => {
    const planned = plan({ machineType: 't3.medium' }, {}, {});
    expect([planned.nodeConfig('nodes').podLimits.maxPods, readTag(planned)]).toEqual(
      Array(2).fill('(known after apply)'),
    );
  });

  test('that is stated wins, with a notice where the addresses are too few', async () => {
    const spec = { machineType: 't3.medium', kubelet: { maxPods: 40 } };
    expect([await readKubelet(plan(spec)), readTag(plan(spec))]).toEqual([40, '40']);
    const machines = { images: new Map(), types: machineTypes, offerings: new Map() };
    const findings = [...checkMachines(loadResolved(withVpcCni({}, {}, spec)), machines)];
    expect(findings.filter(({ path }) => path.includes('maxPods'))).toMatchObject([
      { severity: 'notice', message: expect.stringContaining('t3.medium has addresses for 17 pods') },
    ]);
  });
});

describe("the roles' permissions", () => {
  const plan = planManifests(withVpcCni());
  const asKeys = (kind, tags) =>
    Object.fromEntries(Object.entries(tags).map(([key, value]) => [`aws:${kind}/${key}`, value]));
  const tagged = (title, field = 'Tags') => asKeys('ResourceTag', plan.fields(`${title}.test.example.com`)[field]);
  const made = JSON.parse(findValues(plan, 'aws-vpc-cni').env.ADDITIONAL_ENI_TAGS);
  const may = allowedBy('aws-vpc-cni', withVpcCni(), 'Node');

  test.each([
    ['CreateTags', 'network-interface/first', tagged('LaunchTemplate/nodes', 'InterfaceTags')],
    ['AssignPrivateIpAddresses', 'network-interface/first', tagged('LaunchTemplate/nodes', 'InterfaceTags')],
    ['CreateNetworkInterface', 'network-interface/*', asKeys('RequestTag', made)],
    ['CreateNetworkInterface', 'subnet/own', tagged('Subnet/a')],
    ['CreateNetworkInterface', 'security-group/own', tagged('SecurityGroup/nodes')],
    ['CreateNetworkInterface', 'security-group/users', {}],
    ['AttachNetworkInterface', 'instance/worker', tagged('LaunchTemplate/nodes', 'InstanceTags')],
    ['DeleteNetworkInterface', 'network-interface/second', asKeys('ResourceTag', made)],
  ])('allow a worker %s on %s', (action, resource, keys) => expect(may(action, resource, keys)).toBe(true));

  test.each([
    ['CreateTags', 'network-interface/foreign', {}],
    ['DetachNetworkInterface', 'network-interface/foreign', {}],
    ['CreateNetworkInterface', 'network-interface/untagged', {}],
    ['CreateNetworkInterface', 'subnet/foreign', {}],
    ['CreateNetworkInterface', 'security-group/control-plane', tagged('SecurityGroup/masters')],
    ['DetachNetworkInterface', 'instance/control-plane', tagged('LaunchTemplate/control.masters', 'InstanceTags')],
  ])('deny a worker %s on %s', (action, resource, keys) => expect(may(action, resource, keys)).toBe(false));

  test.each([
    ['DescribeNetworkInterfaces', '*', {}],
    ['UnassignPrivateIpAddresses', 'network-interface/first', tagged('LaunchTemplate/nodes', 'InterfaceTags')],
    ['DetachNetworkInterface', 'instance/worker', tagged('LaunchTemplate/nodes', 'InstanceTags')],
    ['DetachNetworkInterface', 'network-interface/second', asKeys('ResourceTag', made)],
    ['DeleteNetworkInterface', 'network-interface/second', asKeys('ResourceTag', made)],
  ])('allow the controller %s on %s', (action, resource, keys) => {
    expect(allowedBy('aws-vpc-cni', withVpcCni(), 'ControlPlane')(action, resource, keys)).toBe(true);
  });

  test("in an existing VPC cover that VPC's subnets, and no other's", () => {
    const shared = allowedBy('aws-vpc-cni', withVpcCni({}, { networkID: 'vpc-1' }), 'Node');
    const inVpc = (id) =>
      shared('CreateNetworkInterface', 'subnet/s', { 'ec2:Vpc': `arn:aws:ec2:us-east-1:999:vpc/${id}` });
    expect([inVpc('vpc-1'), inVpc('vpc-2')]).toEqual([true, false]);
  });
});
