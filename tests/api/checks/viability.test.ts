import { describe, expect, test } from 'vitest';
import { checkViability } from '../../../src/api/checks/viability.js';
import { formatPath } from '../../../src/api/finding.js';
import { LAST_MINOR } from '../../../src/api/settings/feature-gate-history.js';
import { SUPPORTED_MINORS } from '../../../src/assets/catalog/versions.js';
import { cluster, controlPlane, listManifestErrors, group, load, manifests } from '../../manifests.js';

/** Each as `severity kind path: message`, once. */
function findings(clusterSpec, groupSpec = {}) {
  const all = checkViability({ cluster: cluster(clusterSpec), groups: [controlPlane(), group(groupSpec)] });
  const lines = [...all].map(
    ({ severity, manifest, path, message }) => `${severity} ${manifest.kind} ${formatPath(path.slice(1))}: ${message}`,
  );
  return [...new Set(lines)];
}

const only = (text) => (text ? [expect.stringContaining(text)] : []);
const subnet = (name, cidr, more = {}) => ({ name, zone: 'us-east-1a', type: 'Public', cidr, ...more });

describe('feature gates', () => {
  test('their history covers every release of the catalog', () => {
    expect(SUPPORTED_MINORS.at(-1)).toBe(`1.${LAST_MINOR}`);
  });

  test.each([
    ['1.34.3', 'UserNamespacesPodSecurityStandards', true, ''],
    ['1.35.0', 'UserNamespacesPodSecurityStandards', true, 'Kubernetes 1.35.0 no longer has this feature gate'],
    ['1.35.0-alpha.1', 'UserNamespacesPodSecurityStandards', true, ''],
    ['1.32.3', 'CSIMigrationAWS', 'false', 'no longer has'],
    ['1.32.3', 'SidecarContainers', 'false', ''],
    ['1.33.4', 'SidecarContainers', 'false', 'locked on'],
    ['1.33.4', 'SidecarContainers', 'true', ''],
    ['1.36.0', 'GitRepoVolumeDriver', true, 'locked off'],
    ['1.36.0', 'AllAlpha', true, ''],
  ])('on %s, %s=%s', (kubernetesVersion, name, value, text) => {
    const featureGates = { [name]: value };
    expect(listManifestErrors(manifests({ kubernetesVersion, kubeScheduler: { featureGates } }))).toEqual(only(text));
  });

  test('each section that names a removed gate has its own error', () => {
    const gates = { featureGates: { DynamicKubeletConfig: true } };
    const sections = [
      'kubeAPIServer',
      'kubeControllerManager',
      'kubeScheduler',
      'kubeProxy',
      'masterKubelet',
      'kubelet',
    ];
    const found = findings(Object.fromEntries(sections.map((name) => [name, gates])), { kubelet: gates });
    expect(found.map((line) => line.split('.')[0])).toEqual([
      ...sections.map((name) => `error Cluster ${name}`),
      'error InstanceGroup kubelet',
    ]);
  });

  test.each([
    ['GangScheduling', 'came with Kubernetes 1.35'],
    ['SidecarContainer', 'did you mean "SidecarContainers"?'],
  ])('%s, which a patch release might have, is a notice', (name, text) => {
    expect(load(manifests({ kubelet: { featureGates: { [name]: true } } })).notices).toEqual(only(text));
  });

  test.each([
    ['1.33.4', ''],
    ['1.34.1', 'error Cluster kubeAPIServer.runtimeConfig["networking.k8s.io/v1alpha1"]: Kubernetes 1.34.1 no longer'],
  ])('an API version that 1.34 removed, on %s', (kubernetesVersion, text) => {
    const kubeAPIServer = { runtimeConfig: { 'networking.k8s.io/v1alpha1': false } };
    expect(findings({ kubernetesVersion, kubeAPIServer })).toEqual(only(text));
  });
});

describe('addresses', () => {
  const noAddress = { associatePublicIp: false };
  const small = { subnets: [subnet('a', '10.0.0.0/28'), subnet('b', '10.0.0.16/28')] };

  test.each([
    [{}, noAddress, 'error InstanceGroup associatePublicIp: without a public address'],
    [{ networkID: 'vpc-1' }, noAddress, 'notice InstanceGroup associatePublicIp'],
    [{ assets: { fileRepository: 's3://files/a' } }, noAddress, 'notice InstanceGroup associatePublicIp'],
    [{ subnets: [subnet('a', '10.0.0.0/24', { type: 'Private' })] }, noAddress, ''],
    [{ subnets: [subnet('a', '10.0.0.0/24', { egress: 'External' })] }, noAddress, ''],
    [{ egressProxy: { httpProxy: { host: 'proxy.example.com', port: 3128 } } }, noAddress, ''],
    [{}, { ...noAddress, role: 'Bastion' }, ''],
    [{ podCIDR: '192.168.0.0/22' }, {}, ''],
    [{ podCIDR: '192.168.0.0/22' }, { maxSize: 4 }, 'notice InstanceGroup maxSize: the groups may grow to 5 nodes'],
    [
      { podCIDR: '192.168.0.0/22' },
      { minSize: 4, maxSize: 4 },
      'error InstanceGroup minSize: the groups need at least 5',
    ],
    [{ podCIDR: '192.168.0.0/22', networking: { cni: {} } }, { minSize: 4, maxSize: 4 }, ''],
    [small, { minSize: 10, maxSize: 10 }, ''],
    [small, { minSize: 11, maxSize: 11 }, 'error InstanceGroup minSize: the groups need at least 12 instances in a,'],
    [small, { minSize: 11, maxSize: 21, subnets: ['a', 'b'] }, ''],
    [small, { maxSize: 22, subnets: ['a', 'b'] }, '23 instances in a and b, where there are addresses for 22'],
    [small, { maxSize: 10, warmPool: { minSize: 1 } }, 'notice InstanceGroup maxSize: the groups may grow to 12'],
    [{ subnets: [subnet('a', undefined, { id: 'subnet-1' })] }, { minSize: 900, maxSize: 900 }, ''],
  ])('%j with a group of %j', (clusterSpec, groupSpec, text) => {
    expect(findings(clusterSpec, groupSpec)).toEqual(only(text));
  });

  test('more pods than Cilium has addresses for is a notice', () => {
    expect(load(manifests({}, { kubelet: { maxPods: 252 } })).notices).toEqual([]);
    expect(load(manifests({}, { kubelet: { maxPods: 253 } })).notices).toEqual(only('addresses for 252 pods'));
  });
});

describe('kubelet', () => {
  const soft = (threshold) => ({ evictionSoft: threshold, evictionSoftGracePeriod: 'memory.available=30s' });

  test.each([
    [{ evictionHard: 'memory.available<500Mi' }, ''],
    [{ evictionHard: 'memory.available<0%' }, ''],
    [{ evictionHard: 'memory.available<0' }, 'error Cluster kubelet.evictionHard: kubelet does not start'],
    [{ evictionHard: 'memory.available<101%' }, 'error Cluster kubelet.evictionHard: kubelet does not start'],
    [{ evictionHard: 'containerfs.available<5%' }, 'kubelet ignores containerfs.available'],
    [soft('memory.available<50Mi'), 'notice Cluster kubelet.evictionSoft: the soft threshold'],
    [soft('memory.available<1Gi'), ''],
    [soft('memory.available<5%'), ''],
    [soft('pid.available<5%'), 'error Cluster kubelet.evictionSoft: pid.available needs a period'],
    [{ evictionHard: 'nodefs.available<5%' }, 'add imagefs.available<5%'],
    [{ evictionHard: 'nodefs.available<5%,imagefs.available<10%' }, ''],
    [{ evictionHard: 'imagefs.available<15%' }, ''],
    [{ evictionHard: 'imagefs.available<20%' }, 'notice Cluster kubelet.evictionHard: the disk is under pressure'],
    [{ imageGCHighThresholdPercent: 95 }, 'notice Cluster kubelet.imageGCHighThresholdPercent'],
    [{ imageGCHighThresholdPercent: 100 }, ''],
    [{ featureGates: { GracefulNodeShutdown: false } }, ''],
    [
      { featureGates: { GracefulNodeShutdown: false }, shutdownGracePeriod: '1m' },
      'error Cluster kubelet.shutdownGracePeriod',
    ],
    [{ nodeLeaseDurationSeconds: 200 }, 'error Cluster kubelet.nodeLeaseDurationSeconds: kubelet reports every 50s'],
    [{ nodeLeaseDurationSeconds: 200, nodeStatusUpdateFrequency: '10s' }, ''],
    [{ eventQPS: 1, eventRecordQPS: 2 }, 'notice Cluster kubelet.eventQPS: is ignored'],
  ])('%j', (kubelet, text) => {
    expect(findings({ kubelet })).toEqual(only(text));
  });

  test("the Cluster's threshold is not blamed on a group that sets another signal", () => {
    const found = findings(
      { kubelet: { evictionHard: 'pid.available<0' } },
      { kubelet: { evictionHard: 'memory.available<1Gi' } },
    );
    expect(found).toEqual(only('error Cluster kubelet.evictionHard'));
  });

  test.each([
    [{}, 'vm.overcommit_memory=1', ''],
    [{}, 'vm/overcommit_memory = 0', 'notice InstanceGroup sysctlParameters[0]: has no lasting effect'],
    [{ protectKernelDefaults: true }, 'vm.overcommit_memory=0', 'error InstanceGroup sysctlParameters[0]'],
  ])('with %j, the sysctl %s', (kubelet, sysctl, text) => {
    expect(findings({}, { kubelet, sysctlParameters: [sysctl] })).toEqual(only(text));
  });
});

describe('settings that cancel others', () => {
  const alwaysPull = { kubeAPIServer: { appendAdmissionPlugins: ['Priority', 'AlwaysPullImages'] } };
  const mixed = (mix, more = {}) => ({ mixedInstancesPolicy: { instances: ['m5.large'], ...mix }, ...more });

  test.each([
    [alwaysPull, { warmPool: {} }, 'notice Cluster kubeAPIServer.appendAdmissionPlugins[1]: AlwaysPullImages defeats'],
    [alwaysPull, {}, ''],
    [{ kubeControllerManager: { nodeMonitorGracePeriod: '10s' } }, {}, 'error Cluster kubeControllerManager.nodeMon'],
    [{ kubeControllerManager: { controllers: ['*', '-nodeipam'] } }, {}, 'error Cluster kubeControllerManager.cont'],
    [{ kubeControllerManager: { controllers: ['*', '-nodeipam'] }, networking: { cni: {} } }, {}, ''],
    [{ cloudControllerManager: { controllers: ['-service'] } }, {}, 'error Cluster cloudControllerManager.controllers'],
    [{ cloudControllerManager: { controllers: ['*', '-service'] } }, {}, ''],
    [{ cloudControllerManager: { controllers: ['cloud-node-controller'] } }, {}, ''],
    [{ clusterAutoscaler: { expander: 'random' } }, {}, 'clusterAutoscaler: is ignored without enabled: true'],
    [{ clusterAutoscaler: { enabled: false, expander: 'random' } }, {}, ''],
    [{ kubeAPIServer: { auditLogMaxAge: 3 } }, {}, 'auditLogMaxAge: is ignored without auditLogPath'],
    [{ kubeAPIServer: { auditWebhookMode: 'batch' } }, {}, 'is ignored without auditWebhookConfigFile'],
    [{ networking: { cilium: { metrics: ['+a_b'] } } }, {}, 'metrics: is ignored without enablePrometheusMetrics'],
    [{ kubeScheduler: { qps: 5, kubeAPIQPS: 6 } }, {}, 'kubeScheduler.qps: is ignored'],
    [{ kubeScheduler: { qps: '5', kubeAPIQPS: 5 } }, {}, ''],
    [{}, mixed({}, { machineType: 'm6i.large' }), 'notice InstanceGroup machineType: is never launched'],
    [{}, mixed({}, { machineType: 'm5.large' }), ''],
    [{}, mixed({}, { maxPrice: '0.1' }), 'maxPrice: is ignored: no instance is Spot'],
    [{}, mixed({ onDemandAboveBase: 0 }, { maxPrice: '0.1' }), ''],
    [{}, mixed({ onDemandAboveBase: 0, onDemandBase: 3 }), "onDemandBase: covers the group's maxSize"],
  ])('%j with a group of %j', (clusterSpec, groupSpec, text) => {
    expect(findings(clusterSpec, groupSpec)).toEqual(only(text));
  });

  test("etcd's quota must fit its volume", () => {
    const quota = (gib) => ({ name: 'ETCD_QUOTA_BACKEND_BYTES', value: String(gib * 2 ** 30) });
    const notices = (gib) =>
      load(manifests({ etcdClusters: [{ name: 'main', manager: { env: [quota(gib)] } }] })).notices;
    expect({ 8: notices(8), 20: notices(20) }).toEqual({ 8: [], 20: only('does not fit a volume of 20 GiB') });
  });
});
