import { expect, test } from 'vitest';
import { wouldRunOn } from '../../src/kube/daemon-sets.js';
import { AWS_NODE, NODE, requiring, workload } from './eks-workloads.js';

const [TYPE, ZONE] = ['node.kubernetes.io/instance-type', 'topology.kubernetes.io/zone'];
const GPU = { key: 'nvidia.com/gpu', value: 'yes', effect: 'NoSchedule' };
const WIDE = {
  labels: { team: 'ml', slots: '8' },
  machineTypes: ['g5.xlarge', 'g6.xlarge'],
  zones: ['us-east-1a', 'us-east-1b'],
};

const runs = (podSpec, node = {}) => wouldRunOn(workload('a', 'd', 'app:1', podSpec), { ...NODE, ...node });
const is = (key, operator, ...values) => ({ key, operator, ...(values.length > 0 && { values }) });
const term = (...matchExpressions) => ({ matchExpressions });

test.for(['amd64', 'arm64'])('aws-node runs on a tainted %s node', (architecture) => {
  expect(wouldRunOn(AWS_NODE, { ...NODE, architecture, taints: [GPU] })).toBe(true);
});

test('aws-node keeps off a node of a compute type that it rules out', () => {
  expect(wouldRunOn(AWS_NODE, { ...NODE, labels: { 'eks.amazonaws.com/compute-type': 'hybrid' } })).toBe(false);
});

test.for([
  [{}, true],
  [{ team: 'ml', 'kubernetes.io/os': 'linux', 'beta.kubernetes.io/arch': 'amd64' }, true],
  [{ [TYPE]: 'g6.xlarge', [ZONE]: 'us-east-1a', 'topology.kubernetes.io/region': 'us-east-1' }, true],
  [{ 'kubernetes.io/os': 'windows' }, false],
  [{ 'kubernetes.io/arch': 'arm64' }, false],
  [{ [ZONE]: 'us-east-1c' }, false],
  [{ 'kwarm/start': 'warm' }, true],
  [{ team: 'ml', absent: '' }, false],
])('with the node selector %j, that it runs is %s', ([nodeSelector, expected]) => {
  expect(runs({ nodeSelector }, WIDE)).toBe(expected);
});

test.for([
  [is(TYPE, 'In', 'p5.48xlarge', 'g6.xlarge'), true],
  [is(TYPE, 'NotIn', 'g5.xlarge'), true],
  [is(TYPE, 'NotIn', 'g5.xlarge', 'g6.xlarge'), false],
  [is('absent', 'In', ''), false],
  [is('absent', 'NotIn', 'a'), true],
  [is('kubernetes.io/hostname', 'Exists'), true],
  [is('kubernetes.io/hostname', 'In', 'ip-10-0-0-1'), false],
  [is('constructor', 'Exists'), false],
  [is('absent', 'DoesNotExist'), true],
  [is('team', 'DoesNotExist'), false],
  [is('slots', 'Gt', '7'), true],
  [is('slots', 'Gt', '8'), false],
  [is('slots', 'Lt', '10'), true],
  [is('team', 'Lt', '10'), false],
])('under the requirement %j, that it runs is %s', ([requirement, expected]) => {
  expect(runs(requiring(term(requirement)), WIDE)).toBe(expected);
});

test('one term is enough, and it needs all of its requirements', () => {
  const [met, unmet] = [is('team', 'Exists'), is('absent', 'Exists')];
  expect(runs(requiring(term(unmet), term(met)), WIDE)).toBe(true);
  expect(runs(requiring(term(unmet, met)), WIDE)).toBe(false);
  expect(runs(requiring({}), WIDE)).toBe(false);
});

test('the selector and the affinity must hold on the same node', () => {
  expect(runs({ nodeSelector: { [ZONE]: 'us-east-1a' }, ...requiring(term(is(ZONE, 'In', 'us-east-1b'))) }, WIDE)).toBe(
    false,
  );
});

test('a preference keeps it off no node', () => {
  const preferred = [{ weight: 1, preference: term(is('absent', 'Exists')) }];
  expect(runs({ affinity: { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferred } } })).toBe(
    true,
  );
});

test('one that is bound to an existing node by name runs on no new one', () => {
  expect(runs({ nodeName: 'old' })).toBe(false);
  expect(runs(requiring({ matchFields: [is('metadata.name', 'In', 'old')] }))).toBe(false);
  expect(runs(requiring({ matchFields: [is('metadata.name', 'NotIn', 'old')] }))).toBe(true);
});

test.for([
  [[], false],
  [[{ operator: 'Exists' }], true],
  [[{ operator: 'Exists', effect: 'NoExecute' }], false],
  [[{ key: GPU.key, operator: 'Exists' }], true],
  [[{ key: 'other', operator: 'Exists' }], false],
  [[{ key: GPU.key, value: 'yes', effect: 'NoSchedule' }], true],
  [[{ key: GPU.key, operator: 'Equal', value: 'no' }], false],
  [[{ key: GPU.key }], false],
])('with the tolerations %j, that it runs on a tainted node is %s', ([tolerations, expected]) => {
  expect(runs({ tolerations }, { taints: [GPU] })).toBe(expected);
});

test('every taint must be tolerated, bar one that is only a preference', () => {
  const tolerations = [{ key: GPU.key, operator: 'Exists' }];
  expect(runs({ tolerations }, { taints: [GPU, { key: 'b', effect: 'PreferNoSchedule' }] })).toBe(true);
  expect(runs({ tolerations }, { taints: [GPU, { key: 'b', effect: 'NoExecute' }] })).toBe(false);
});
