import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { cluster, controlPlane, group, listManifestErrors, load, manifests } from '../../../manifests.js';
import { planManifests } from '../../plans.js';

const POOL = { warmPool: {} };
const FAST = ['--frequent-loops-enabled=true', '--bypassed-scheduler-names=default-scheduler'];
const enabled = (spec) => ({ clusterAutoscaler: { enabled: true, ...spec } });

function getValues(spec, groups = { nodes: POOL }) {
  const workers = Object.entries(groups).map(([name, fields]) => group(fields, name));
  const plan = planManifests([cluster(enabled(spec)), controlPlane(), ...workers]);
  const { releases } = parse(plan.fields('ClusterFile/addons.yaml').Contents);
  return releases.find(({ name }) => name === 'cluster-autoscaler').values;
}

/** The chart writes each value into YAML as it is. */
function getArguments(spec, groups) {
  const { extraArgs, customArgs = [] } = getValues(spec, groups);
  const lines = Object.entries(extraArgs).map(([key, value]) => `--${key.split('_')[0]}=${value}`);
  return parse([...lines, ...customArgs].map((line) => `- ${line}\n`).join(''), { version: '1.1' });
}

const named = (flag, list) => list.filter((each) => each.split('=')[0] === `--${flag}`);

describe('flags', () => {
  test('the autoscaler acts at once only where the cluster has a pool', () => {
    expect(getArguments({})).toEqual(expect.arrayContaining(FAST));
    expect(getArguments({}, { nodes: {} }).filter((each) => FAST.includes(each))).toEqual([]);
  });

  test.each([
    [{}, []],
    [{ balanceSimilarNodeGroups: false }, []],
    [{ balanceSimilarNodeGroups: true }, ['kwarm/start']],
    [{ extraArgs: { 'balance-similar-node-groups': true, 'balancing-ignore-label': 'team' } }, ['kwarm/start', 'team']],
    [{ balanceSimilarNodeGroups: true, extraArgs: { 'balancing-label': 'team' } }, []],
  ])('with %j, balancing ignores the labels %j', (spec, labels) => {
    const flags = named('balancing-ignore-label', getArguments(spec));
    expect(flags).toEqual(labels.map((label) => `--balancing-ignore-label=${label}`));
  });

  test("an empty group's template always comes from its tags", () => {
    expect(getArguments({}, { nodes: {} })).toContain('--node-info-cache-expire-time=0s');
  });

  test.each([
    ['example.com/scaler:v1.29.5', false],
    ['example.com/scaler:v1.30.0', true],
    ['example.com/scaler:patched', true],
    [`example.com/scaler@sha256:${'1'.repeat(64)}`, true],
  ])('it is %s that decides, and %s that it gets the flags which older releases exit on', (image, isGiven) => {
    expect(FAST.map((flag) => getArguments({ image }).includes(flag))).toEqual([isGiven, isGiven]);
  });

  test.each([
    ['3s', '--x=3s'],
    [2_000_000, '--x=2000000'],
    [0.5, '--x=0.5'],
    [false, '--x=false'],
    [null, '--x'],
    ['', '--x='],
    ...['a: b', 'a #b', 'a:', ' a ', 'a\n- --b', '"{{ a }}"', 'a\u2028b\\'].map((text) => [text, `--x=${text}`]),
  ])('the value %j becomes the one argument %j', (x, argument) => {
    const usual = getArguments({});
    expect(getArguments({ extraArgs: { x } }).filter((each) => !usual.includes(each))).toEqual([argument]);
  });

  test("extraArgs replaces kwarm's value of a flag", () => {
    const list = getArguments({ extraArgs: { 'bypassed-scheduler-names': '', 'frequent-loops-enabled': null } });
    expect(named('bypassed-scheduler-names', list)).toEqual(['--bypassed-scheduler-names=']);
    expect(named('frequent-loops-enabled', list)).toEqual(['--frequent-loops-enabled']);
  });

  test("the user's startup taints add to kwarm's", () => {
    const list = getArguments({ extraArgs: { 'startup-taint': 'a', 'startup-taint_1': 'b' } });
    expect(named('startup-taint', list).sort()).toEqual(
      ['a', 'b', 'node.cilium.io/agent-not-ready'].map((key) => `--startup-taint=${key}`),
    );
  });

  test.each([
    [{ extraArgs: { '--scan-interval': '3s' } }, 'without its leading dashes'],
    [{ extraArgs: { scan_interval: '3s' } }, 'such as scan-interval'],
    [{ extraArgs: { v: [1] } }, 'must be text, a number, true or false'],
    [{ extraArgs: { namespace: 'a' } }, 'is set by kwarm'],
    [{ extraArgs: { expander_1: 'random' } }, 'cannot be repeated'],
    [{ extraArgs: { expander: 'priority, random' } }, 'joined by commas'],
    [{ extraArgs: { expander: null } }, 'joined by commas'],
    [{ skipNodesWithSystemPods: false, extraArgs: { 'skip-nodes-with-system-pods': true } }, 'skipNodesWithSystemPods'],
  ])('%j is refused', (spec, message) => {
    expect(listManifestErrors(manifests(enabled(spec)))).toEqual([expect.stringContaining(message)]);
  });
});

describe('priorities', () => {
  const GROUPS = { a: POOL, b: { autoscalePriority: 5 }, fixed: { autoscale: false } };
  const OWN = { 0: ['^a\\.test\\.example\\.com$'], 5: ['^b\\.test\\.example\\.com$'] };

  function getPriorities(spec, groups = GROUPS) {
    const { extraArgs, expanderPriorities, priorityConfigMapAnnotations } = getValues(spec, groups);
    const annotation = priorityConfigMapAnnotations?.['kwarm/group-priorities'];
    return { expander: extraArgs.expander, list: expanderPriorities, refined: annotation && JSON.parse(annotation) };
  }

  test("by default the chart holds the user's priorities, and asks the controller to refine them", () => {
    expect(getPriorities({})).toEqual({
      expander: 'priority,least-waste',
      list: OWN,
      refined: { 'a.test.example.com': 0, 'b.test.example.com': 5 },
    });
  });

  test.each([
    [{ expander: 'priority' }, { expander: 'priority', list: OWN }],
    [{ extraArgs: { expander: 'priority,most-pods' } }, { expander: 'priority,most-pods', list: OWN }],
    [{ expander: 'random' }, { expander: 'random' }],
    [{ createPriorityExpanderConfig: false }, { expander: 'priority,least-waste' }],
  ])('under %j the controller is not asked', (spec, expected) => {
    expect(getPriorities(spec)).toEqual(expected);
  });

  test('a group has the highest custom priority that matches it, and is last if none does', () => {
    const custom = { 0: ['^[ab]\\.'], 20: ['^b'] };
    expect(getPriorities({ customPriorityExpanderConfig: custom }, { ...GROUPS, c: {} })).toMatchObject({
      list: custom,
      refined: { 'a.test.example.com': 0, 'b.test.example.com': 20, 'c.test.example.com': -1 },
    });
  });

  test.each(['(?i)A', '[[:alpha:]]+'])('the pattern %s is left to the autoscaler, with a notice', (pattern) => {
    const spec = { customPriorityExpanderConfig: { 1: [pattern] } };
    expect(getPriorities(spec)).toEqual({ expander: 'priority,least-waste', list: { 1: [pattern] } });
    expect(load(manifests(enabled(spec))).notices).toEqual([expect.stringContaining('are not preferred')]);
  });
});

test('reuseOnScaleIn gets a notice only in a group that the autoscaler resizes', () => {
  const countNotices = (spec, more) =>
    load(manifests(spec, { warmPool: { reuseOnScaleIn: true }, ...more })).notices.filter((text) =>
      text.includes('probably do not return'),
    ).length;
  expect([countNotices(enabled()), countNotices(enabled(), { autoscale: false }), countNotices({})]).toEqual([1, 0, 0]);
});
