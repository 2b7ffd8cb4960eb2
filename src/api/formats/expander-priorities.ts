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
    (priorities[priority] ??= []).push(`^${name.replaceAll('.', '\\.')}$`);
  }
  return priorities;
}
