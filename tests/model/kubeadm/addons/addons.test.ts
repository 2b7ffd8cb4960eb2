import satisfies from 'semver/functions/satisfies.js';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { AssetBuilder } from '../../../../src/assets/builder.js';
import { rejectNetworkChange } from '../../../../src/operations/update/kubeadm/network-change.js';
import { allows } from '../../../lab/iam/policy.js';
import { cluster, controlPlane, group, load, loadResolved, manifests } from '../../../manifests.js';
import { planManifests } from '../../plans.js';

const ID = '00000000-0000-4000-8000-000000000000';
const AUTOSCALER = { clusterAutoscaler: { enabled: true } };
const chart = { name: 'app', url: 'https://example.com/charts/app-1.0.0.tgz', sha256: 'a'.repeat(64) };

const getDocumentText = (documents) => planManifests(documents).fields('ClusterFile/addons.yaml').Contents;
const getReleases = (spec) =>
  Object.fromEntries(parse(getDocumentText(manifests(spec))).releases.map((each) => [each.name, each]));

test('Cilium, the cloud controller and the EBS driver are on by default, and each can be left out', () => {
  expect(Object.keys(getReleases({}))).toEqual(['cilium', 'aws-cloud-controller-manager', 'aws-ebs-csi-driver']);
  const off = { cloudControllerManager: { enabled: false }, cloudConfig: { awsEBSCSIDriver: { enabled: false } } };
  expect(Object.keys(getReleases({ ...off, ...AUTOSCALER, networking: { kubenet: {} } }))).toEqual([
    'cluster-autoscaler',
  ]);
});

test('the order of charts and values does not change the document', () => {
  const other = { ...chart, name: 'other' };
  const before = manifests({
    ...AUTOSCALER,
    helmCharts: [{ ...chart, values: { a: [{ x: 1, y: null }], b: 'no' } }, other],
  });
  const helmCharts = [other, { ...chart, values: { b: 'no', a: [{ y: null, x: 1 }] } }];
  expect(getDocumentText(manifests({ ...AUTOSCALER, helmCharts }))).toBe(getDocumentText(before));
  expect(parse(getDocumentText(before)).releases.at(-2).values).toEqual({ a: [{ x: 1, y: null }], b: 'no' });
});

test("a chart changes no node's config", () => {
  const { titles } = planManifests(manifests({ helmCharts: [chart] }), manifests());
  expect(titles).toEqual(['update ClusterFile/addons.yaml']);
});

test('Cilium serves Services where kube-proxy is off, or where enableNodePort says so', () => {
  const settings = [{}, { kubeProxy: { enabled: false } }, { networking: { cilium: { enableNodePort: true } } }];
  expect(settings.map((spec) => getReleases(spec).cilium.values.kubeProxyReplacement)).toEqual([false, true, true]);
});

test("every file comes from the mirror and is listed, and so are the images of a user's chart", () => {
  const assets = { fileRepository: 's3://mirror/files', containerRegistry: 'example.com/m' };
  const documents = manifests({
    assets,
    helmCharts: [{ ...chart, images: ['nginx:1', `quay.io/a/b@sha256:${'b'.repeat(64)}`] }],
  });
  const { helm, releases } = parse(getDocumentText(documents));
  const builder = new AssetBuilder(loadResolved(documents));
  const urls = [helm.amd64, helm.arm64, ...releases.map((each) => each.chart)].map(({ url }) => url);
  expect(builder.files().map(({ download }) => download)).toEqual(expect.arrayContaining(urls));
  expect(releases.at(-1)).toMatchObject({
    chart: { url: 's3://mirror/files/charts/app-1.0.0.tgz', sha256: chart.sha256 },
    kustomization: {
      images: [
        { name: 'nginx', newName: 'example.com/m/nginx' },
        { name: 'quay.io/a/b', newName: 'example.com/m/quay.io-a-b' },
      ],
    },
  });
  expect(builder.images()).toContainEqual({ canonical: 'nginx:1', download: 'example.com/m/nginx:1' });
});

test('the autoscaler finds groups by the cluster id, and learns what an empty one would launch', () => {
  const plan = planManifests([
    cluster(AUTOSCALER),
    controlPlane(),
    group({ nodeLabels: { team: 'ml' }, taints: ['gpu=yes:NoSchedule', 'bare:NoExecute'] }),
    group({ autoscale: false }, 'fixed'),
  ]);
  const getTags = (name) => plan.fields(`AutoscalingGroup/${name}.test.example.com`).Tags;
  const { tags } = getReleases(AUTOSCALER)['cluster-autoscaler'].values.autoDiscovery;
  expect(tags).toContain(`kwarm/cluster-id=${ID}`);
  const isFound = (name) => tags.map((tag) => tag.split('=')).every(([key, value]) => getTags(name)[key] === value);
  expect(['nodes', 'fixed', 'control.masters'].filter(isFound)).toEqual(['nodes']);
  expect(getTags('nodes')).toMatchObject({
    'k8s.io/cluster-autoscaler/node-template/label/team': 'ml',
    'k8s.io/cluster-autoscaler/node-template/taint/gpu': 'yes:NoSchedule',
    'k8s.io/cluster-autoscaler/node-template/taint/bare': ':NoExecute',
  });
});

test("the autoscaler waits out Cilium's taint on a new node", () => {
  const taintUnder = (networking) =>
    getReleases({ ...AUTOSCALER, networking })['cluster-autoscaler'].values.extraArgs['startup-taint'];
  expect(taintUnder({ cilium: {} })).toBe('node.cilium.io/agent-not-ready');
  expect(taintUnder({ kubenet: {} })).toBeUndefined();
});

test.each([
  ['1.34.10', 'v1.34.3'],
  ['1.35.0', 'v1.35.2'],
])('the cloud controller of %s is no older than %s, which survives a vanished instance', (kubernetesVersion, fixed) => {
  const { tag } = getReleases({ kubernetesVersion })['aws-cloud-controller-manager'].values.image;
  expect(satisfies(tag, `~${fixed}`), tag).toBe(true);
});

test('a label that no tag can hold is left out of the tags, with a notice', () => {
  const key = `${'a'.repeat(40)}.example.com/${'b'.repeat(40)}`;
  const documents = manifests({}, { minSize: 0, nodeLabels: { [key]: 'x', short: 'y' } });
  const tags = Object.keys(planManifests(documents).fields('AutoscalingGroup/nodes.test.example.com').Tags);
  expect([key, 'short'].filter((label) => tags.some((tag) => tag.endsWith(label)))).toEqual(['short']);
  expect(load(documents).notices).toEqual([expect.stringContaining('too long for an AWS tag')]);
});

const named = { 'kubernetes.io/cluster/test.example.com': 'owned' };
const made = { [`kubernetes.io/cluster/${ID}`]: 'owned' };
const kwarms = { ...named, [`kubernetes.io/cluster/${ID}`]: 'shared', 'kwarm/cluster-id': ID };
const scaled = { 'k8s.io/cluster-autoscaler/enabled': 'true' };
const policy = { Version: '2012-10-17', Statement: planManifests(manifests(AUTOSCALER)).statements('masters') };

test.each([
  [true, 'elasticloadbalancing:DeleteLoadBalancer', 'loadbalancer/a', made],
  [false, 'elasticloadbalancing:DeleteLoadBalancer', 'loadbalancer/a', named],
  [false, 'elasticloadbalancing:DeleteLoadBalancer', 'loadbalancer/net/api/1', kwarms],
  [false, 'elasticloadbalancing:AddTags', 'loadbalancer/a', {}],
  [true, 'ec2:AuthorizeSecurityGroupIngress', 'security-group/sg-1', kwarms],
  [false, 'ec2:DeleteSecurityGroup', 'security-group/sg-1', kwarms],
  [true, 'ec2:DeleteVolume', 'volume/vol-1', { 'kwarm/workload-of': ID }],
  [false, 'ec2:DeleteVolume', 'volume/vol-1', { ...named, 'kwarm/workload-of': 'another' }],
  [false, 'ec2:DeleteVolume', 'volume/vol-1', kwarms],
  [true, 'autoscaling:SetDesiredCapacity', 'autoScalingGroup:1', { ...kwarms, ...scaled }],
  [false, 'autoscaling:SetDesiredCapacity', 'autoScalingGroup:1', { ...named, ...scaled }],
  [false, 'autoscaling:SetDesiredCapacity', 'autoScalingGroup:1', kwarms],
])('it is %s that the control plane may %s on %s tagged %j', (allowed, action, name, tags) => {
  const resource = `arn:aws:${action.split(':')[0]}:us-east-1:111122223333:${name}`;
  const context = Object.fromEntries(Object.entries(tags).map(([key, value]) => [`aws:ResourceTag/${key}`, value]));
  expect(allows([policy], { action, resource, context })).toBe(allowed);
});

test.each(['ec2:DescribeAccountAttributes', 'ec2:DescribeInternetGateways'])(
  "the control plane may %s, for a Service's load balancer",
  (action) => expect(allows([policy], { action, resource: '*', context: {} })).toBe(true),
);

test("with every add-on and the longest name, the control plane's policy fits IAM's limit", () => {
  const plan = planManifests([cluster(AUTOSCALER, 'a'.repeat(100)), controlPlane(), group()]);
  const policies = plan.changes.filter(({ kind }) => kind === 'IAMRolePolicy');
  expect(Math.max(...policies.map(({ fields }) => fields.PolicyDocument.replace(/\s/g, '').length))).toBeLessThan(9000);
});

test('a running cluster can neither change its network plugin nor take Services from Cilium', () => {
  const change = (from, to, groups = [{}]) => {
    const file = { name: 'addons.yaml', fields: { Contents: getDocumentText(manifests(from)) } };
    const inventory = new Map(Object.entries({ ClusterFile: [file], AutoscalingGroup: groups }));
    return () => rejectNetworkChange(loadResolved(manifests(to)).cluster, inventory);
  };
  const [cni, noProxy] = [{ networking: { cni: {} } }, { kubeProxy: { enabled: false } }];
  expect(change({}, cni)).toThrow('spec.networking: the cluster runs on cilium');
  expect(change(noProxy, {})).toThrow('spec.networking.cilium.enableNodePort');
  expect(change(noProxy, { networking: { cilium: { enableNodePort: true } } })).not.toThrow();
  expect(change({}, noProxy)).not.toThrow();
  expect(change({}, cni, [])).not.toThrow();
});
