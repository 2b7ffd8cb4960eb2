import { parseDuration } from '../../../../src/api/values/duration.js';

const text = (value) => value;
const flag = (value = 'true') => value === 'true';
const list = (value, earlier) => [...earlier, ...value.split(',').filter(Boolean)];

/** How each flag is read, and its default in release 1.30. */
const FLAGS = {
  'bypassed-scheduler-names': [list, []],
  'cordon-node-before-terminating': [flag, false],
  expander: [(value) => value.split(','), ['random']],
  'expendable-pods-priority-cutoff': [Number, -10],
  'frequent-loops-enabled': [flag, false],
  namespace: [text, 'kube-system'],
  'new-pod-scale-up-delay': [parseDuration, 0],
  'node-delete-delay-after-taint': [parseDuration, 5000],
  'node-group-auto-discovery': [text, ''],
  'node-info-cache-expire-time': [parseDuration, Infinity],
  'scale-down-delay-after-add': [parseDuration, 600_000],
  'scale-down-unneeded-time': [parseDuration, 600_000],
  'scale-down-utilization-threshold': [Number, 0.5],
  'scan-interval': [parseDuration, 10_000],
  'skip-nodes-with-local-storage': [flag, true],
  'skip-nodes-with-system-pods': [flag, true],
  'startup-taint': [list, []],
  'status-taint': [list, []],
  'unremovable-node-recheck-timeout': [parseDuration, 300_000],
};

const WITHOUT_EFFECT = ['cloud-provider', 'leader-elect', 'logtostderr', 'stderrthreshold', 'v'];

/** Refuses a flag that is not modelled, so that no test passes because one was ignored. */
export function parseFlags(args) {
  const flags = Object.fromEntries(Object.entries(FLAGS).map(([name, [, initial]]) => [name, initial]));
  for (const arg of args) {
    const [, name, value] = /^--([^=]+)(?:=(.*))?$/.exec(arg) ?? [];
    if (WITHOUT_EFFECT.includes(name)) continue;
    if (!Object.hasOwn(FLAGS, name)) throw new Error(`The lab's stand-in for the autoscaler does not model ${arg}`);
    flags[name] = FLAGS[name][0](value, flags[name]);
  }
  return flags;
}
