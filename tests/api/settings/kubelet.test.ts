import { expect, test } from 'vitest';
import { checkKubeadmGroup } from '../../../src/api/checks/kubeadm/group.js';
import { checkKubelet } from '../../../src/api/checks/kubelet.js';
import { checkKubenet } from '../../../src/api/checks/kubeadm/kubenet.js';
import { resolveKubeadmGroup } from '../../../src/api/resolved/kubeadm/group.js';
import { cluster, group } from '../../manifests.js';

const clusterWith = (spec: object) => cluster({ networking: { kubenet: {} }, ...spec });
const resolveKubeletSettings = (...manifests) => resolveKubeadmGroup(...manifests).kubelet;

function checkSettings(manifest) {
  const resolved = resolveKubeadmGroup(manifest, group());
  return [...checkKubelet(manifest, resolved), ...checkKubeadmGroup(manifest, resolved)];
}

test("a group's settings go over the cluster's, and kOps's strings become kubelet's maps", () => {
  const shared = {
    maxPods: 50,
    anonymousAuth: false,
    featureGates: { A: 'true', B: 'true' },
    kubeReserved: { cpu: '1' },
  };
  const own = {
    maxPods: 60,
    featureGates: { B: 'false' },
    kubeReserved: { memory: '1Gi' },
    evictionHard: 'nodefs.available<5%',
  };
  expect(resolveKubeletSettings(clusterWith({ kubelet: shared }), group({ kubelet: own }))).toEqual({
    maxPods: 60,
    featureGates: { A: true, B: false },
    kubeReserved: { cpu: '1', memory: '1Gi' },
    evictionHard: {
      'imagefs.available': '10%',
      'imagefs.inodesFree': '5%',
      'memory.available': '100Mi',
      'nodefs.available': '5%',
      'nodefs.inodesFree': '5%',
    },
    imageGCHighThresholdPercent: 85,
    imageGCLowThresholdPercent: 80,
    shutdownGracePeriod: '30s',
    shutdownGracePeriodCriticalPods: '10s',
  });
});

const resolveSettings = (shared, own = {}, more = {}) =>
  resolveKubeletSettings(clusterWith({ kubelet: shared, ...more }), group({ kubelet: own }));

test("a group's eviction signals go over the cluster's, signal by signal", () => {
  const lists = (signal, value) => ({
    evictionHard: `${signal}<${value}`,
    evictionSoft: `${signal}<${value}`,
    evictionSoftGracePeriod: `${signal}=30s`,
    evictionMinimumReclaim: `${signal}=${value}`,
  });
  const both = { 'memory.available': '1Gi', 'pid.available': '5%' };
  expect(resolveSettings(lists('memory.available', '1Gi'), lists('pid.available', '5%'))).toMatchObject({
    evictionHard: { ...both, 'nodefs.available': '10%' },
    evictionSoft: both,
    evictionSoftGracePeriod: { 'memory.available': '30s', 'pid.available': '30s' },
    evictionMinimumReclaim: both,
  });
});

test("a group's eventQPS wins over the cluster's eventRecordQPS", () => {
  expect(resolveSettings({ eventRecordQPS: 1 }, { eventQPS: 2 }).eventRecordQPS).toBe(2);
});

test.each([{ GracefulNodeShutdown: 'false' }, { AllBeta: false }])('with %j there is no grace period', (gates) => {
  expect(resolveSettings({ featureGates: gates })).toMatchObject({
    shutdownGracePeriod: '0s',
    shutdownGracePeriodCriticalPods: '0s',
  });
});

test.each([
  [{ kubenet: {} }, 26, 61],
  [{ cilium: {} }, 26, 60],
  [{ cilium: {} }, 25, undefined],
  [{ cni: {} }, 26, undefined],
])('with %j and a /%i for each node, maxPods defaults to %s', (networking, nodeCIDRMaskSize, maxPods) => {
  expect(resolveSettings({}, {}, { networking, kubeControllerManager: { nodeCIDRMaskSize } }).maxPods).toBe(maxPods);
});

test.each([
  [{ imageGCHighThresholdPercent: 70 }],
  [{ maxParallelImagePulls: 2, serializeImagePulls: true }],
  [{ maxPods: 254 }],
  [{ imageMaximumGCAge: '2m' }],
  [{ imageMaximumGCAge: '1h', imageMinimumGCAge: '90m' }],
])('%j is refused where it is set', (kubelet) => {
  const manifest = clusterWith({ kubelet });
  const path = ['spec', 'kubelet', Object.keys(kubelet)[0]];
  expect(checkSettings(manifest)).toMatchObject([{ manifest, path }]);
});

test.each([
  [23, 509, 0],
  [23, 510, 1],
  [26, 62, 1],
])('with kubenet and a /%i for each node, %i pods give %i errors', (nodeCIDRMaskSize, maxPods, errors) => {
  const manifest = clusterWith({ kubelet: { maxPods }, kubeControllerManager: { nodeCIDRMaskSize } });
  expect(checkSettings(manifest)).toHaveLength(errors);
});

test("kubenet is refused where nodes are in a subnet whose route table is not kwarm's", () => {
  const subnets = [
    { name: 'own' },
    { name: 'shared', id: 'subnet-1' },
    { name: 'cut', egress: 'External' },
    { name: 'unused', id: 'subnet-2' },
  ];
  const manifests = { cluster: clusterWith({ subnets }), groups: [group({ subnets: ['own', 'shared', 'cut'] })] };
  expect([...checkKubenet(manifests)].map(({ path }) => path.join('.'))).toEqual([
    'spec.subnets.1.id',
    'spec.subnets.2.egress',
  ]);
});
