import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkManifests } from '../../../src/api/checks/manifests.js';
import { checkViability } from '../../../src/api/checks/viability.js';
import { formatPath } from '../../../src/api/finding.js';
import { createDraft } from '../../../src/api/reading/load.js';
import { resolveManifests } from '../../../src/api/resolved/resolve.js';
import { schemas } from '../../../src/api/validators.generated.js';
import { checkAgainstCatalog } from '../../../src/assets/checks/catalog.js';
import { cluster, controlPlane, listManifestErrors, group, manifests } from '../../manifests.js';
import { arbitraryValue } from '../schema-arbitraries.js';

const subnet = (name, type, cidr, more = {}) => ({ name, zone: 'us-east-1a', type, cidr, ...more });
const PRIVATE = [subnet('a', 'Private', '10.0.32.0/19'), subnet('u', 'Utility', '10.0.0.0/22', { zone: 'us-east-1b' })];

/** Fields that meet others, or defaults, which values drawn from the schema seldom do. */
const CLASHING = {
  Cluster: [
    { networkCIDR: '100.96.0.0/16' },
    { networkCIDR: undefined },
    { additionalNetworkCIDRs: ['100.64.0.0/16'] },
    { serviceClusterIPRange: '100.96.0.0/16' },
    { nonMasqueradeCIDR: '10.0.0.0/8' },
    { podCIDR: '192.168.0.0/22' },
    { subnets: PRIVATE },
    { subnets: [subnet('a', 'Private', '10.0.0.0/28', { egress: 'nat-1' }), subnet('b', 'Private')] },
    { warmPool: { minSize: 4, reuseOnScaleIn: true } },
    { nodeTerminationHandler: { enabled: false } },
    { kubeProxy: { enabled: false } },
    { networking: { kubenet: {} } },
    { kubeControllerManager: { nodeCIDRMaskSize: 27, nodeMonitorGracePeriod: '5s' } },
    { kubelet: { imageGCLowThresholdPercent: 90, maxPods: 300, evictionSoft: 'memory.available<1Gi' } },
    { masterKubelet: { shutdownGracePeriodCriticalPods: '1m' } },
  ],
  InstanceGroup: [
    { minSize: 40, maxSize: undefined },
    { minSize: undefined, maxSize: 100 },
    { maxPrice: '0.1' },
    { rootVolumeThroughput: 1000 },
    { kubelet: { shutdownGracePeriod: '0s', evictionSoft: 'pid.available<1%' } },
    { warmPool: { maxSize: 1 } },
  ],
};

function specs(kind) {
  const fields = Object.entries(schemas[kind].properties.spec.properties);
  const drawn = fc.oneof(...fields.map(([name, schema]) => arbitraryValue(schema).map((value) => ({ [name]: value }))));
  const parts = fc.array(fc.oneof(drawn, fc.constantFrom(...CLASHING[kind])), { maxLength: 3 });
  return parts.map((each) => Object.assign({}, ...each));
}

test('every error is at a field that was written, or says that its field is missing', () => {
  const [paths, misplaced] = [new Set(), new Set()];
  const samples = fc.sample(fc.tuple(specs('Cluster'), specs('InstanceGroup'), specs('InstanceGroup')), 1000);
  for (const [clusterSpec, memberSpec, groupSpec] of samples) {
    const written = JSON.stringify([cluster(clusterSpec), controlPlane(memberSpec), group(groupSpec)]);
    // What breaks the schema is taken out, and has an error of its own.
    const draft = createDraft(JSON.parse(written));
    if (draft.findings.some(({ severity }) => severity === 'error')) continue;
    const [own, ...groups] = draft.manifests;
    const checked = { cluster: own, groups };
    const findings = [checkManifests, checkAgainstCatalog, checkViability].flatMap((check) => [
      ...check(checked, resolveManifests(checked)),
    ]);
    for (const { severity, manifest, path, message } of findings) {
      if (severity !== 'error') continue;
      paths.add(formatPath(path.slice(0, 2)));
      const isWritten = path.reduce((value, step) => value?.[step], manifest) !== undefined;
      if (!isWritten && !message.startsWith('is missing')) misplaced.add(`${formatPath(path)}: ${message}`);
    }
  }
  expect([...misplaced]).toEqual([]);
  expect(paths.size).toBeGreaterThan(25);
});

test.each([
  ['volumeSize', 'rootVolumeSize'],
  ['volumeType', 'rootVolumeType'],
  ['instanceType', 'machineType'],
])("a group's %s points at %s", (wrong, right) => {
  expect(listManifestErrors(manifests({}, { [wrong]: 1 }))).toEqual([
    `spec.${wrong}: there is no such field; use ${right}`,
  ]);
});

test('a VPC in the default range of pods gets the error, and not podCIDR', () => {
  const spec = { networkCIDR: '100.96.0.0/16', subnets: [subnet('a', 'Public', '100.96.0.0/19')] };
  expect(listManifestErrors(manifests(spec))).toEqual([
    'spec.networkCIDR: 100.96.0.0/16 overlaps the default podCIDR (100.96.0.0/11); choose another range, or set podCIDR to a free one',
  ]);
});

const NEEDS_ISSUER = {
  certManager: { enabled: true, hostedZoneIDs: ['Z0123456789'] },
  iam: {
    serviceAccountExternalPermissions: [
      { name: 'a', namespace: 'b', aws: { policyARNs: ['arn:aws:iam::aws:policy/ReadOnlyAccess'] } },
    ],
  },
};

test.each([
  [
    'serviceAccountIssuerDiscovery.discoveryStore',
    { ...NEEDS_ISSUER, serviceAccountIssuerDiscovery: { discoveryStore: 's3://keys//a', enableAWSOIDCProvider: true } },
  ],
  ['serviceAccountIssuerDiscovery', { ...NEEDS_ISSUER, serviceAccountIssuerDiscovery: 's3://keys/a' }],
  ['kubeAPIServer.serviceAccountIssuer', { ...NEEDS_ISSUER, kubeAPIServer: { serviceAccountIssuer: 'example.com' } }],
  ['certManager.enabled', { certManager: { enabled: 'yes' }, podIdentityWebhook: { enabled: true } }],
  [
    'configBase',
    {
      configBase: 's3://state//a',
      etcdClusters: [
        {
          name: 'main',
          etcdMembers: [{ name: 'a', instanceGroup: 'control' }],
          backups: { backupStore: 's3://state/b' },
        },
      ],
    },
  ],
])('an invalid %s is not also reported as missing', (field, spec) => {
  expect(listManifestErrors(manifests(spec)).map((error) => error.split(':')[0])).toEqual([`spec.${field}`]);
});

test('an error in another field does not hide that the issuer is missing', () => {
  const serviceAccountIssuerDiscovery = { enableAWSOIDCProvider: true, additionalAudiences: 1 };
  expect(listManifestErrors(manifests({ serviceAccountIssuerDiscovery }))).toEqual([
    expect.stringContaining('additionalAudiences'),
    expect.stringContaining('enableAWSOIDCProvider: needs keys'),
  ]);
});
