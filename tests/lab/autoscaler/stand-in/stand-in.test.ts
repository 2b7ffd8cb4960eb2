import { expect, test } from 'vitest';
import { parseFlags } from './flags.js';
import { isHeld, listPodsToHelp, planScaleUp } from './scale-up.js';
import { Templates } from './templates.js';

const BYPASS = '--bypassed-scheduler-names=default-scheduler';
const secondsAgo = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();

function pod(requests, age = 5) {
  const spec = { schedulerName: 'default-scheduler', priority: 0, containers: [{ resources: { requests } }] };
  return { metadata: { creationTimestamp: secondsAgo(age) }, spec, status: {} };
}

function group(name, DefaultVCpus) {
  return {
    name,
    DesiredCapacity: 0,
    MaxSize: 2,
    AvailabilityZones: ['us-east-1a'],
    Tags: [{ Key: 'k8s.io/cluster-autoscaler/node-template/label/from', Value: 'tags' }],
    machine: {
      VCpuInfo: { DefaultVCpus },
      MemoryInfo: { SizeInMiB: 4096 },
      ProcessorInfo: { SupportedArchitectures: ['x86_64'] },
    },
  };
}

test('a flag that is not modelled is refused', () => {
  expect(() => parseFlags(['--balance-similar-node-groups=true'])).toThrow('does not model --balance');
});

test('a pod that asks for a GPU is held for 30 seconds, unless a scheduler is bypassed', () => {
  const held = (age, ...args) => isHeld([pod({ 'nvidia.com/gpu': 1 }, age)], parseFlags(args));
  expect({ young: held(5), old: held(31), bypassed: held(5, BYPASS) }).toEqual({
    young: true,
    old: false,
    bypassed: false,
  });
});

test('a pod that the scheduler has not seen counts only if that scheduler is bypassed', () => {
  expect(listPodsToHelp([pod({ cpu: 1 })], [], parseFlags([]))).toHaveLength(0);
  expect(listPodsToHelp([pod({ cpu: 1 })], [], parseFlags([BYPASS]))).toHaveLength(1);
});

test("a node that is gone stays its group's template, unless the cache expires", () => {
  const nodes = group('nodes', 2);
  const status = { conditions: [{ type: 'Ready', lastTransitionTime: secondsAgo(61) }] };
  const node = { metadata: { labels: { from: 'node' } }, spec: {}, status, group: nodes, readiness: 'ready', pods: [] };
  const source = (...args) => {
    const templates = new Templates(parseFlags(args));
    templates.choose(nodes, [node], []);
    return templates.choose(nodes, [], []).metadata.labels.from;
  };
  expect([source(), source('--node-info-cache-expire-time=0s')]).toEqual(['node', 'tags']);
});

test('priorities go before least waste, and a group grows no further than its maximum', () => {
  const templates = new Templates(parseFlags([]));
  const groups = [group('small', 2), group('large', 4)].map((each) => [each, templates.choose(each, [], [])]);
  const plan = (pods, priorities) => planScaleUp(pods, groups, ['priority', 'least-waste'], priorities);
  expect(plan([pod({ cpu: 1 })]).group.name).toBe('small');
  expect(plan([pod({ cpu: 1 })], '0: [small]\n1: [large]').group.name).toBe('large');
  expect(plan(Array(3).fill(pod({ cpu: 3 })))).toMatchObject({ group: { name: 'large' }, count: 2 });
});
