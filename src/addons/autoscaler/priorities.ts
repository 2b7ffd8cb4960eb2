import { GROUP_PRIORITIES_ANNOTATION, toExpanderPriorities } from '../../api/formats/expander-priorities.js';
import { findNamedExpander, tryParseGroupPattern, usesPriorityExpander } from '../../api/settings/autoscaler.js';
import { sortedByKey } from '../../api/values/sorted.js';
import type { AddonContext } from '../addon.js';

/** The expander takes a group that no pattern matches only if no other will do. */
const UNMATCHED = -1;

/**
 * The chart always owns the expander's ConfigMap, and fills it with the user's priorities. They hold until the
 * controller refines them, which it does only where the annotation is there.
 */
export function priorityValues({ cluster, groups }: AddonContext): Record<string, unknown> {
  const spec = cluster.addons.autoscaler ?? {};
  const { createPriorityExpanderConfig = true, customPriorityExpanderConfig: custom } = spec;
  if (!createPriorityExpanderConfig || !usesPriorityExpander(spec)) return {};
  const priorities = Object.fromEntries(
    groups.flatMap(({ autoScalingGroup: name, autoscaling }) =>
      autoscaling ? [[name, custom ? matchPriority(custom, name) : autoscaling.priority] as const] : [],
    ),
  );
  const prefersWarm =
    findNamedExpander(spec) === undefined &&
    groups.some(({ warmPool, autoscaling }) => warmPool && autoscaling) &&
    Object.values(custom ?? {}).every((patterns) => patterns.every(tryParseGroupPattern));
  return {
    expanderPriorities: custom ?? toExpanderPriorities(priorities),
    priorityConfigMapAnnotations: prefersWarm
      ? { [GROUP_PRIORITIES_ANNOTATION]: JSON.stringify(sortedByKey(priorities)) }
      : undefined,
  };
}

function matchPriority(custom: Record<string, string[]>, name: string): number {
  const matching = Object.entries(custom).filter(([, patterns]) =>
    patterns.some((pattern) => tryParseGroupPattern(pattern)?.test(name)),
  );
  return Math.max(UNMATCHED, ...matching.map(([priority]) => Number(priority)));
}
