import { tryParseJson } from '../values/json.js';
import { isMapping } from '../values/mapping.js';

/** The ConfigMap that the autoscaler's priority expander reads. Its chart makes it. */
export const PRIORITIES_CONFIG_MAP = 'cluster-autoscaler-priority-expander';

/** On that ConfigMap: `GroupPriorities` as JSON. It asks the controller to break their ties by warmth. */
export const GROUP_PRIORITIES_ANNOTATION = 'kwarm/group-priorities';

/** The user's priority for each Auto Scaling group that the autoscaler may resize. */
export type GroupPriorities = Record<string, number>;

/** The expander's own form: each priority with the patterns of its groups. */
export function toExpanderPriorities(groups: GroupPriorities): Record<string, string[]> {
  const priorities: Record<string, string[]> = {};
  for (const [name, priority] of Object.entries(groups)) {
    (priorities[String(priority)] ??= []).push(`^${name.replaceAll('.', '\\.')}$`);
  }
  return priorities;
}

/** The text under the ConfigMap's key `priorities`. The expander takes no priority in quotes, so it is not JSON. */
export function formatExpanderPriorities(groups: GroupPriorities): string {
  return Object.entries(toExpanderPriorities(groups))
    .map(([priority, patterns]) => `${priority}: ${JSON.stringify(patterns)}\n`)
    .join('');
}

export function parseGroupPriorities(text: string): GroupPriorities {
  const value = tryParseJson(text);
  if (isMapping(value) && Object.values(value).every(Number.isInteger)) return value as GroupPriorities;
  throw new Error(`the annotation ${GROUP_PRIORITIES_ANNOTATION} of the ConfigMap ${PRIORITIES_CONFIG_MAP} is damaged`);
}
