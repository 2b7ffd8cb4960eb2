import { Type } from '@sinclair/typebox';
import { choice, dnsLabel, flag, integer, list, optional, required, section, stringMap, text } from './field.js';
import { Artifact, WarmUp } from './warm-content.js';

const workloadSelector = section({
  namespace: required(dnsLabel(63), "The workloads' namespace."),
  matchLabels: optional(stringMap(text), 'Labels that a workload itself must have. Default: every workload there.'),
});

const surge = Type.Unsafe<number | string>({
  type: ['integer', 'string'],
  minimum: 1,
  pattern: '^(100|[1-9]\\d?)%$',
  expected: 'a whole number from 1, or a percentage from 1% to 100%',
});

const fields = section(
  {
    minSize: optional(integer(0), 'The least number of warm instances. Default 0.'),
    maxSize: optional(
      integer(0),
      "AWS's `MaxGroupPreparedCapacity`, which counts instances in service too. 0 turns the pool off. Default: the group's `maxSize`, if that allows at most 10 warm instances more than `minSize`.",
    ),
    enableLifecycleHook: optional(flag, 'Hold each instance until it is prepared. Default true.'),
    lifecycleHookTimeout: optional(integer(30, 7200), "The hook's heartbeat timeout, in seconds. Default 600."),
    additionalImages: optional(list(text), 'Images to pull while an instance warms.'),
    imagesFrom: optional(
      list(workloadSelector),
      'Also hold the images of these Deployments, StatefulSets, DaemonSets and CronJobs, even at zero replicas.',
    ),
    artifacts: optional(list(Artifact), "Files to fetch while an instance warms, such as a model's weights."),
    warmUp: optional(list(WarmUp), 'Containers to run to their end while an instance warms, once the rest is on disk.'),
    keepPrevious: optional(integer(0, 10), 'How many earlier tags of each repository stay on disk. Default 0.'),
    refresh: optional(
      choice(['Manual', 'Automatic']),
      'Whether `rolling-update` or the controller replaces outdated parked instances. Default `Automatic` with `imagesFrom`, otherwise `Manual`. On EKS, always `Manual`.',
    ),
    refreshSurge: optional(
      surge,
      'How many replacements warm at once: a number, or a percentage of the pool, which rounds up. Default `100%`.',
    ),
    spareNodes: optional(
      integer(0),
      'How many nodes stay joined and idle in front of the pool. It needs `clusterAutoscaler.enabled`. Default 0.',
    ),
    poolState: optional(choice(['Stopped', 'Running', 'Hibernated']), 'How warm instances wait. Default `Stopped`.'),
    reuseOnScaleIn: optional(flag, 'At a scale-in, drain the instance and return it to the pool. Default false.'),
    pinDigests: optional(
      flag,
      'Resolve the tags of `additionalImages` and `warmUp` at each update, so that a moved tag shows in the plan. Default false.',
    ),
  },
  { instead: { pullExtraImages: 'additionalImages' } },
);

export const WarmPool = Object.assign(fields, { switchedOnWhenEmpty: true });
