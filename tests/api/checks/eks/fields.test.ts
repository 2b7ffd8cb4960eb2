import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ALLOWED_FIELDS } from '../../../../src/api/checks/eks/allowed-fields.js';
import { listRefusedFields } from '../../../../src/api/checks/eks/fields.js';
import { formatDocuments } from '../../../../src/api/reading/document.js';
import { schemas } from '../../../../src/api/validators.generated.js';
import { preview } from '../../../../src/operations/update/preview.js';
import { listManifestErrors } from '../../../manifests.js';
import { scratch } from '../../../scratch.js';
import { eksManifests } from '../../eks-manifests.js';
import { arbitraryValue } from '../../schema-arbitraries.js';

const POLICY = 'arn:aws:iam::123456789012:policy/extra';
const TARGETS = 'arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/0123';

/** For each field that applies on EKS, a value that is not its default. */
const ON_BOTH = {
  cloudLabels: { team: 'ml' },
  'containerd.configAdditions': { 'debug.level': 'debug' },
  'containerd.registryCAs': { 'registry.example.com': rootCertificates[0] },
  'containerd.registryMirrors': { 'docker.io': ['https://mirror.example.com'] },
  fileAssets: [{ name: 'motd', content: 'hello' }],
  hooks: [{ name: 'tune', manifest: 'ExecStart=/bin/true' }],
  kernelParameters: ['quiet'],
  kubelet: { maxPods: 58 },
  packages: ['jq'],
  sysctlParameters: ['net.core.somaxconn=4096'],
  'warmPool.additionalImages': ['example.com/more:1'],
  'warmPool.artifacts': [{ source: 's3://models/chat/', path: '/models/chat' }],
  'warmPool.enableLifecycleHook': false,
  'warmPool.imagesFrom': [{ namespace: 'serving' }],
  'warmPool.keepPrevious': 1,
  'warmPool.lifecycleHookTimeout': 900,
  'warmPool.maxSize': 1,
  'warmPool.minSize': 1,
  'warmPool.pinDigests': true,
  'warmPool.poolState': 'Hibernated',
  'warmPool.refreshSurge': 1,
  'warmPool.warmUp': [{ name: 'compile', image: 'example.com/serve:1' }],
};

const HONOURED = {
  Cluster: {
    ...ON_BOTH,
    'additionalPolicies.node': '[{"Effect":"Allow","Action":"sqs:GetQueueUrl","Resource":"*"}]',
    assets: { containerProxy: 'proxy.example.com' },
    configBase: 's3://elsewhere/prod',
    eks: { name: 'staging', region: 'eu-west-1' },
    'externalPolicies.node': [POLICY],
    'iam.allowContainerRegistry': false,
    'iam.permissionsBoundary': POLICY,
    'nodeTerminationHandler.enabled': false,
    'nodeTerminationHandler.enableRebalanceDraining': true,
    'nodeTerminationHandler.enableRebalanceMonitoring': true,
    'nodeTerminationHandler.enableScheduledEventDraining': false,
    'nodeTerminationHandler.enableSpotInterruptionDraining': false,
    'nodeTerminationHandler.excludeFromLoadBalancers': false,
    'nodeTerminationHandler.podTerminationGracePeriod': 5,
    sshKeyName: 'operators',
  },
  InstanceGroup: {
    ...ON_BOTH,
    additionalSecurityGroups: ['sg-1'],
    additionalUserData: [{ name: 'hello.sh', type: 'text/x-shellscript', content: '#!/bin/sh' }],
    associatePublicIp: false,
    autoscale: false,
    capacityRebalance: true,
    capacityReservation: { id: 'cr-1' },
    compressUserData: true,
    cpuCredits: 'standard',
    detailedInstanceMonitoring: true,
    externalLoadBalancers: [{ targetGroupArn: TARGETS }],
    iam: { profile: 'arn:aws:iam::123456789012:instance-profile/nodes' },
    image: 'ami-1',
    instanceMetadata: { httpPutResponseHopLimit: 2 },
    instanceProtection: true,
    machineType: 'm6i.large',
    maxInstanceLifetime: '48h',
    maxPrice: '0.1',
    maxSize: 4,
    minSize: 1,
    mixedInstancesPolicy: { instances: ['m6i.large', 'm5.large'] },
    nodeLabels: { team: 'ml' },
    rootVolumeDeleteOnTermination: false,
    rootVolumeEncryption: false,
    rootVolumeEncryptionKey: 'alias/nodes',
    rootVolumeIops: 4000,
    rootVolumeOptimization: true,
    rootVolumeSize: 200,
    rootVolumeThroughput: 250,
    rootVolumeType: 'gp2',
    securityGroupOverride: 'sg-1',
    subnets: ['subnet-2'],
    suspendProcesses: ['AlarmNotification'],
    taints: ['team=ml:NoSchedule'],
    tenancy: 'dedicated',
    volumeMounts: [{ device: '/dev/xvdd', path: '/data', filesystem: 'xfs' }],
    volumes: [{ device: '/dev/xvdd', size: 10 }],
    zoneRebalance: false,
  },
};

/** Rolls read the first of these. The others take only what is so anyway. */
const UNPLANNED_ON_BOTH = {
  rollingUpdate: { maxSurge: 2 },
  'containerd.useECRCredentialsForMirrors': true,
  'warmPool.refresh': 'Manual',
  'warmPool.reuseOnScaleIn': false,
  'warmPool.spareNodes': 0,
};

const UNPLANNED = {
  Cluster: {
    ...UNPLANNED_ON_BOTH,
    cloudProvider: 'aws',
    containerRuntime: 'containerd',
    'iam.legacy': false,
    ntp: { managed: false },
  },
  InstanceGroup: {
    ...UNPLANNED_ON_BOTH,
    instanceInterruptionBehavior: 'terminate',
    manager: 'CloudGroup',
    role: 'Node',
    spotDurationInMinutes: 0,
  },
};

const KINDS = ['Cluster', 'InstanceGroup'];
const listRows = (table) => KINDS.flatMap((kind) => Object.entries(table[kind]).map((entry) => [kind, ...entry]));

/** The manifests, with a value at a dotted path of one of them. */
function withField(kind, field, value, documents = eksManifests()) {
  const copies = structuredClone(documents);
  const [name, inner] = field.split('.');
  const { spec } = copies[KINDS.indexOf(kind)];
  spec[name] = inner ? { ...spec[name], [inner]: value } : value;
  return copies;
}

async function listPlanned(documents) {
  const file = join(scratch(), 'manifests.yaml');
  writeFileSync(file, formatDocuments(documents));
  return JSON.stringify((await preview({ files: [file], state: 's3://state' })).changes);
}

/** Every field of the schema that the tables above lack, down to the level at which they name fields. */
function listOtherFields(kind) {
  const known = Object.keys({ ...HONOURED[kind], ...UNPLANNED[kind] });
  return Object.entries(schemas[kind].properties.spec.properties)
    .flatMap(([name, schema]) =>
      known.some((field) => field.startsWith(`${name}.`))
        ? Object.entries(schema.properties).map(([inner, innerSchema]) => [kind, `${name}.${inner}`, innerSchema])
        : [[kind, name, schema]],
    )
    .filter(([, field]) => !known.includes(field));
}

test('the same manifests give the same plan', async () => {
  const documents = eksManifests({}, { warmPool: {} });
  expect(await listPlanned(documents)).toBe(await listPlanned(documents));
});

test.each(listRows(HONOURED))("on EKS, the %s's %s changes the plan", async (kind, field, value) => {
  const pool = { additionalImages: ['example.com/serve:1'] };
  // A pool takes no Spot instances.
  const base = eksManifests({}, field === 'maxPrice' ? {} : { warmPool: pool });
  expect(await listPlanned(withField(kind, field, value, base))).not.toBe(await listPlanned(base));
});

test.each(listRows(UNPLANNED))("on EKS, the %s's %s may be %j", (kind, field, value) => {
  expect(listManifestErrors(withField(kind, field, value))).toEqual([]);
});

test.each(KINDS.flatMap(listOtherFields))(
  "on EKS, the %s's %s is refused once, by its path and with a reason",
  (kind, field, schema) => {
    const refusal = new RegExp(`^spec\\.${field}: does not apply on EKS: .+; remove it`);
    const results = fc
      .sample(arbitraryValue(schema), 10)
      .map((value) => listManifestErrors(withField(kind, field, value)));
    // A value that lacks a required part, which a few of the samples do, has only the schema's errors.
    const refused = results.filter((errors) => errors.some((error) => refusal.test(error)));
    expect(results.filter((errors) => errors.length === 0)).toEqual([]);
    expect(new Set(refused.map(({ length }) => length))).toEqual(new Set([1]));
  },
);

test('a field that is added to the schema is refused until it is allowed', () => {
  const schema = { properties: { novel: {}, warmPool: { properties: { minSize: {}, novel: {} } } } };
  expect(listRefusedFields(schema, ALLOWED_FIELDS.Cluster)).toEqual([['novel'], ['warmPool', 'novel']]);
});

test('a refused field with an invalid value is not first to be corrected, and a typo still gets its suggestion', () => {
  const spec = { kubernetesVersion: '1.34', subnets: ['subnet-1'], kubelett: {} };
  expect(listManifestErrors(eksManifests(spec)).sort()).toEqual([
    'spec.kubelett: unknown field; did you mean "kubelet"?',
    expect.stringMatching(/^spec.kubernetesVersion: does not apply on EKS: .*upgrade the cluster in EKS/),
    expect.stringMatching(/^spec.subnets: does not apply on EKS: .*each group's subnets/),
  ]);
});
