import { TAGS } from '../api/names.js';
import type { Addons } from '../api/resolved/kubeadm/addons.js';
import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { bareVersion } from '../api/settings/cluster.js';
import { actions, buildArn, clusterTagCondition, permit, type Statement } from '../api/statements.js';
import { sortedByKey } from '../api/values/sorted.js';
import { type Addon, type AddonContext, namedBy, type ReleaseContext, type ReleaseSettings } from './addon.js';
import { gitHubChart } from './charts.js';
import {
  controlPlaneTolerations,
  imageValues,
  CONTROL_PLANE_SELECTOR,
  proxyVariables,
  getReplicaCount,
} from './values.js';

const VERSION = '1.47.0';

/** By the chart's names for them. */
const SIDECARS = {
  nodeDriverRegistrar: 'registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.14.0',
  livenessProbe: 'registry.k8s.io/sig-storage/livenessprobe:v2.16.0',
  provisioner: 'registry.k8s.io/sig-storage/csi-provisioner:v5.3.0',
  attacher: 'registry.k8s.io/sig-storage/csi-attacher:v4.9.0',
  resizer: 'registry.k8s.io/sig-storage/csi-resizer:v1.14.0',
  // The chart adds this one by itself where the cluster has the VolumeSnapshot API.
  snapshotter: 'registry.k8s.io/sig-storage/csi-snapshotter:v8.3.0',
};

const DEFAULT_CLASS = {
  name: 'gp3',
  annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' },
  allowVolumeExpansion: true,
  parameters: { type: 'gp3', encrypted: 'true' },
};

/** The sidecars that watch the Kubernetes API, and what each calls its number of workers. */
const WORKER_FLAGS: Record<string, string | undefined> = {
  provisioner: 'worker-threads',
  attacher: 'worker-threads',
  snapshotter: 'worker-threads',
  resizer: 'workers',
};

// The driver would not start with one of these keys, or would split it.
const REFUSED_TAG_KEY = /^(kubernetes\.io|ebs\.csi\.aws\.com\/|CSIVolume(Snapshot)?Name$)|=/;

export function ebsDriver({ addons: { ebsDriver: spec } }: KubeadmCluster): Addon | undefined {
  if (!spec) return undefined;
  const driver = `registry.k8s.io/provider-aws/aws-ebs-csi-driver:v${bareVersion(spec.version ?? VERSION)}`;
  const { nodeDriverRegistrar, livenessProbe, ...controllerSidecars } = SIDECARS;
  return {
    name: 'aws-ebs-csi-driver',
    chart: gitHubChart(
      'kubernetes-sigs/aws-ebs-csi-driver',
      'helm-chart-aws-ebs-csi-driver-2.47.0/aws-ebs-csi-driver-2.47.0.tgz',
    ),
    images: [
      { name: driver, runsOn: 'everyNode', ...namedBy(['cloudConfig', 'awsEBSCSIDriver', 'version'], spec.version) },
      { name: nodeDriverRegistrar, runsOn: 'everyNode' },
      { name: livenessProbe, runsOn: 'everyNode' },
      ...Object.values(controllerSidecars).map((name) => ({ name })),
    ],
    configure: (context) => configure(context, spec, driver),
    permissions: (context) => ({ ControlPlane: listPermissions(context) }),
    hasInlinePolicy: true,
  };
}

function configure(context: ReleaseContext, spec: NonNullable<Addons['ebsDriver']>, driver: string): ReleaseSettings {
  const { cluster, facts } = context;
  const labels = Object.entries(cluster.cloudLabels).filter(([key]) => !REFUSED_TAG_KEY.test(key));
  const values = {
    image: imageValues(context, driver),
    sidecars: Object.fromEntries(
      Object.entries(SIDECARS).map(([name, image]) => [
        name,
        { image: imageValues(context, image), additionalArgs: rateFlags(cluster, name) },
      ]),
    ),
    controller: {
      region: cluster.region,
      env: proxyVariables(context),
      replicaCount: getReplicaCount(context),
      nodeSelector: CONTROL_PLANE_SELECTOR,
      tolerations: controlPlaneTolerations(context),
      k8sTagClusterId: cluster.name,
      extraVolumeTags: { ...Object.fromEntries(labels), [TAGS.workloadOf]: facts.clusterId },
    },
    node: {
      // The node plugin needs no credentials, and finds all else on its Node.
      metadataSources: 'kubernetes',
      enableWindows: false,
      volumeAttachLimit: spec.volumeAttachLimit,
      podAnnotations: spec.podAnnotations,
    },
    storageClasses: spec.manageStorageClasses ? [DEFAULT_CLASS] : [],
    helmTester: { enabled: false },
  };
  const changes = [
    // The host's network gives access to the instance's credentials. The chart has no value for this.
    { op: 'add', path: '/spec/template/spec/hostNetwork', value: true },
    // The chart would run these as a template.
    ...(spec.podAnnotations
      ? [{ op: 'add', path: '/spec/template/metadata/annotations', value: sortedByKey(spec.podAnnotations) }]
      : []),
  ];
  const patch = { target: { kind: 'Deployment', name: 'ebs-csi-controller' }, patch: JSON.stringify(changes) };
  return { values, kustomization: { patches: [patch] } };
}

/** Given one of these three, the chart leaves out its defaults for all. */
function rateFlags({ addons }: KubeadmCluster, sidecar: string): string[] | undefined {
  const { kubeAPIQPS, kubeAPIBurst } = addons.ebsDriver ?? {};
  const workers = WORKER_FLAGS[sidecar];
  if (!workers || (kubeAPIQPS ?? kubeAPIBurst) === undefined) return undefined;
  return [`--kube-api-qps=${kubeAPIQPS ?? 20}`, `--kube-api-burst=${kubeAPIBurst ?? 100}`, `--${workers}=100`];
}

/** etcd's volumes lack the workload tag, so the driver cannot touch them. */
function listPermissions(context: AddonContext): Statement[] {
  const { facts } = context;
  const volumes = buildArn(context, 'ec2', 'volume/*');
  // A snapshot's ARN has no account.
  const snapshots = buildArn(context, 'ec2', 'snapshot/*', { account: '' });
  const tagged = (key: string) => ({ StringEquals: { [`aws:${key}/${TAGS.workloadOf}`]: facts.clusterId } });
  return [
    permit(actions('ec2', 'DescribeAvailabilityZones DescribeInstances DescribeSnapshots DescribeVolume*'), '*'),
    permit(actions('ec2', 'CreateSnapshot CreateVolume'), [volumes, snapshots], tagged('RequestTag')),
    permit(actions('ec2', 'CreateTags'), [volumes, snapshots], {
      StringEquals: { 'ec2:CreateAction': ['CreateSnapshot', 'CreateVolume'] },
    }),
    // CreateSnapshot and CreateVolume are listed here for the source that they read.
    permit(
      actions('ec2', 'AttachVolume CreateSnapshot CreateVolume DeleteSnapshot DeleteVolume DetachVolume ModifyVolume'),
      [volumes, snapshots],
      tagged('ResourceTag'),
    ),
    permit(
      actions('ec2', 'AttachVolume DetachVolume'),
      buildArn(context, 'ec2', 'instance/*'),
      clusterTagCondition(context),
    ),
  ];
}
