import { expect, test } from 'vitest';
import { policySize } from '../../src/model/iam/policy.js';
import { kubeadmPlanner } from '../../src/operations/update/kubeadm/planner.js';
import { cluster, controlPlane, group, listManifestErrors, manifests } from '../manifests.js';
import { buildModelContext, planManifests } from '../model/plans.js';
import { ALL, ISSUER, ON, planAddons } from './releases.js';

const helmCharts = [{ name: 'shop', url: 'https://example.com/shop.tgz', sha256: 'a'.repeat(64) }];
const FIREWALLS = { ...ON, enableWAF: true, enableWAFv2: true, enableShield: true };

test('an add-on that is off, or that the user installs, changes no plan', () => {
  const off = Object.fromEntries(Object.keys(ALL).map((field) => [field, { enabled: false }]));
  expect(planManifests(manifests(off), manifests()).titles).toEqual([]);
  expect(planManifests(manifests({ certManager: { ...ON, managed: false } }), manifests()).titles).toEqual([]);
});

test('turning them all on replaces no instance, and leaves the inline policies alone', () => {
  expect(planManifests(manifests(ALL), manifests()).titles.sort()).toEqual([
    'create IAMManagedPolicy/aws-load-balancer-controller.masters.test.example.com',
    'update ClusterFile/addons.yaml',
  ]);
});

test("the add-ons wait for cert-manager, and the user's charts for every webhook", () => {
  const { releases } = planAddons({ ...ALL, metricsServer: { ...ON, insecure: false }, helmCharts });
  const waiting = Object.values(releases).filter(({ needs }) => needs);
  expect(Object.fromEntries(waiting.map(({ name, needs }) => [name, needs]))).toEqual({
    'metrics-server': ['kube-system.cert-manager'],
    'aws-load-balancer-controller': ['kube-system.cert-manager'],
    'pod-identity-webhook': ['kube-system.cert-manager'],
    shop: ['kube-system.cert-manager', 'kube-system.aws-load-balancer-controller', 'kube-system.pod-identity-webhook'],
  });
});

test.each([
  ['the network plugin', { networking: { cni: {} } }],
  ['the cloud controller', { cloudControllerManager: { enabled: false } }],
  ['cert-manager', { certManager: { ...ON, managed: false } }],
])('a chart that may be %s waits for nothing', (_what, spec) => {
  expect(planAddons({ ...ALL, helmCharts, ...spec }).releases.shop.needs).toBeUndefined();
});

test.each([
  [{ metricsServer: { ...ON, insecure: false } }, 'metricsServer.insecure'],
  [{ awsLoadBalancerController: ON }, 'awsLoadBalancerController.enabled'],
  [{ podIdentityWebhook: ON }, 'podIdentityWebhook.enabled'],
])("%j needs cert-manager, be it the user's own", (spec, path) => {
  expect(listManifestErrors(manifests(spec))).toEqual([expect.stringContaining(`${path}: needs cert-manager`)]);
  expect(listManifestErrors(manifests({ ...spec, certManager: { ...ON, managed: false } }))).toEqual([]);
});

test('a control plane of 0.1.0 is given the new charts, but not a release that it could not install', () => {
  const publishedAddons = { ...planAddons({}).document, formatVersion: 1 };
  const getFormat = (spec) => planAddons(spec, { publishedAddons }).document.formatVersion;
  expect([getFormat({ ...ALL, podIdentityWebhook: undefined }), getFormat(ALL)]).toEqual([1, 2]);
});

test('the releases are published only once the roles may do what they need', () => {
  const plan = planAddons({ ...ALL, ...ISSUER, certManager: { ...ON, hostedZoneIDs: ['Z1'] } });
  expect(plan.listAncestors('ClusterFile/addons.yaml')).toEqual(
    expect.arrayContaining([
      'IAMManagedPolicy/aws-load-balancer-controller.masters.test.example.com',
      'IAMRolePolicy/addon.cert-manager.kube-system.sa.test.example.com',
    ]),
  );
});

test("a role that no group uses gets no add-on's policy", () => {
  const iam = { profile: 'arn:aws:iam::111122223333:instance-profile/mine' };
  const { titles } = planManifests([cluster(ALL), controlPlane({ iam }), group()]);
  expect(titles.filter((title) => title.includes('IAMManagedPolicy'))).toEqual([]);
});

test.each(['amazonvpc', 'calico'])("with %s and every add-on at once, each policy fits IAM's limits", (plugin) => {
  const name = `${'c'.repeat(60)}.${'d'.repeat(39)}`;
  const hostedZoneIDs = Array.from({ length: 40 }, (_, index) => String(index).padStart(32, 'Z'));
  const spec = {
    ...ALL,
    ...ISSUER,
    networking: { [plugin]: {} },
    clusterAutoscaler: ON,
    awsLoadBalancerController: FIREWALLS,
    certManager: { ...ON, hostedZoneIDs },
  };
  const facts = { configBase: `s3://${'b'.repeat(63)}/${name}` };
  const { changes } = planManifests([cluster(spec, name), controlPlane(), group()], undefined, facts);
  const managed = changes.filter(({ kind }) => kind === 'IAMManagedPolicy');
  expect(managed).not.toEqual([]);
  for (const { name, fields } of managed) {
    expect(name.length).toBeLessThanOrEqual(128);
    expect(policySize(fields.PolicyDocument)).toBeLessThanOrEqual(6144);
  }
  const inline = new Map();
  for (const { fields } of changes.filter(({ kind }) => kind === 'IAMRolePolicy'))
    inline.set(fields.Role.name, (inline.get(fields.Role.name) ?? 0) + policySize(fields.PolicyDocument));
  expect(inline.size).toBe(3);
  expect(Math.max(...inline.values())).toBeLessThanOrEqual(10_240);
});

test("a notice says when an add-on's policy takes a role past IAM's default quota", () => {
  const listNotices = (count) => {
    const master = Array.from({ length: count }, (_, index) => `arn:aws:iam::aws:policy/P${index}`);
    const context = buildModelContext(manifests({ ...ALL, externalPolicies: { master } }));
    return kubeadmPlanner.notices({ tasks: [], removals: [] }, context);
  };
  expect(listNotices(9)).toEqual([]);
  expect(listNotices(10)).toEqual([expect.stringContaining('masters.test.example.com has 11 managed policies')]);
});
