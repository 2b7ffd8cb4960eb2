import type { Fields } from '../../../engine/resource.js';
import { Link, sameValue } from '../../../engine/values.js';
import { desiredPoolSize } from '../../../pool/size.js';
import { asList, describeField } from './fields.js';
import type { GroupPlan, Transition } from './group-plan.js';

/** What a plan does to a pool that exists. */
export type PoolOutcome = 'stays' | 'shrinks' | 'deleted';

/** The names that a manifest has for the fields of a group and of a pool. */
const MANIFEST_NAMES: Record<string, string> = {
  MinSize: 'minSize',
  MaxSize: 'maxSize',
  CapacityReservationID: 'capacityReservation.id',
  CapacityReservationGroupARN: 'capacityReservation.resourceGroupArn',
  CapacityReservationPreference: 'capacityReservation.preference',
  PoolState: 'poolState',
  ReuseOnScaleIn: 'reuseOnScaleIn',
};

/** These follow from a change that has a reason of its own. */
const DERIVED_FIELDS = ['LaunchTemplate', 'LaunchTemplateVersion', 'Subnets', 'Metrics'];

/** The changes to an Auto Scaling group that stays, and to its pool and hooks. */
export function listScalingChanges({ scaling, pool, hooks }: GroupPlan): string[] {
  const subnets = diffSubnets(scaling);
  const poolChanges = describeLifetime('warm pool', pool) ?? describeFields(pool, 'warmPool.');
  const hookChanges = hooks.flatMap((hook) => {
    const subject = `lifecycle hook ${String({ ...hook.before, ...hook.after }.HookName)}`;
    return describeLifetime(subject, hook) ?? describeFields(hook, `${subject} `);
  });
  return [
    ...describeFields(scaling),
    ...subnets.dropped.map((name) => `subnet ${name} removed`),
    ...subnets.added.map((name) => `subnet ${name} added`),
    ...poolChanges,
    // The launch hook comes and goes with its pool.
    ...(Boolean(pool.before) === Boolean(pool.after) ? hookChanges : []),
  ];
}

export function diffSubnets({ change }: Transition): { added: string[]; dropped: string[] } {
  const except = (links: unknown, others: unknown): string[] =>
    asList(links)
      .filter((link) => !asList(others).some((other) => sameValue(link, other)))
      .map((link) => (link instanceof Link ? (link.name ?? link.id) : String(link)));
  const [before, after] = [change?.before.Subnets, change?.fields.Subnets];
  return { added: except(after, before), dropped: except(before, after) };
}

export function findPoolOutcome(group: GroupPlan): PoolOutcome | undefined {
  const { scaling, pool } = group;
  if (!pool.before) return undefined;
  if (!pool.after || !scaling.before || !scaling.after) return 'deleted';
  const { before, after } = countPooledInstances(group);
  return after < before ? 'shrinks' : 'stays';
}

/** The size of a group's pool on both sides of the plan, or 0 without one. */
export function countPooledInstances({
  scaling,
  pool,
  desiredCapacity = 0,
}: GroupPlan): Record<'before' | 'after', number> {
  // A higher minimum takes instances from the pool into service, and terminates none.
  const inService = Math.max(desiredCapacity, Number(scaling.after?.MinSize ?? 0));
  const count = (group?: Fields, settings?: Fields): number =>
    desiredPoolSize({
      MaxSize: Number(group?.MaxSize ?? 0),
      DesiredCapacity: Math.min(inService, Number(group?.MaxSize ?? 0)),
      WarmPoolConfiguration: settings && {
        MinSize: Number(settings.MinSize),
        MaxGroupPreparedCapacity: Number(settings.MaxSize ?? -1),
      },
    });
  return { before: count(scaling.before, pool.before), after: count(scaling.after, pool.after) };
}

function describeLifetime(subject: string, { change }: Transition): string[] | undefined {
  if (change?.action === 'create') return [`${subject} added`];
  return change?.action === 'delete' ? [`${subject} deleted`] : undefined;
}

function describeFields({ change }: Transition, prefix = ''): string[] {
  return Object.entries(change?.fields ?? {})
    .filter(([field]) => !DERIVED_FIELDS.includes(field))
    .map(([field, value]) => describeField(prefix + (MANIFEST_NAMES[field] ?? field), change?.before[field], value));
}
