import { KwarmError } from '../../api/errors.js';
import { autoscalingGroup } from '../../aws/autoscaling/group.js';
import { lifecycleHook } from '../../aws/autoscaling/lifecycle-hook.js';
import { warmPool } from '../../aws/autoscaling/warm-pool.js';
import type { Cloud } from '../../aws/cloud.js';
import { bucket } from '../../aws/s3/bucket.js';
import { pollUntil } from '../../clients/poll.js';
import { makePlan, type Plan, type Removal } from '../../engine/plan.js';
import { type Resource, readInventory } from '../../engine/resource.js';
import { applyOrThrow } from '../applying/apply.js';
import { getReadLagSeconds, readUncached } from '../applying/read-lag.js';
import type { ClusterOptions } from '../options.js';
import { describeKept, hasEtcdSnapshots } from './cluster-data.js';
import type { Remover } from './remover.js';

const MAX_PASSES = 5;

export interface TeardownScope {
  cloud: Cloud;
  remover: Remover;
  /** With `none`, the cluster is gone and only its data is looked for. `resources` leaves `configBase` alone. */
  holds: 'all' | 'resources' | 'none';
  deleteData: boolean;
}

export interface Teardown {
  plan: Plan<Cloud>;
  /** A line for each piece of data that stays. */
  kept: string[];
  keepsSnapshots: boolean;
}

export async function planTeardown(scope: TeardownScope, options: ClusterOptions): Promise<Teardown> {
  const { cloud, remover, holds, deleteData } = scope;
  const data = remover.listData(cloud.owner.value, holds === 'all');
  const others = listTeardownKinds(scope);
  const inventory = await readUncached(cloud, options, (fresh) => readInventory([...others, ...data], fresh));
  if (deleteData) return { plan: makePlan([], [...others, ...data], inventory), kept: [], keepsSnapshots: false };
  const keepsSnapshots = hasEtcdSnapshots(inventory);
  const toDelete = others.filter((kind) => kind !== bucket || !keepsSnapshots);
  return { plan: makePlan([], toDelete, inventory), kept: describeKept(data, inventory, cloud), keepsSnapshots };
}

/**
 * Deletes until a fresh inventory finds nothing more, and returns the teardown planned from it. kwarm's bucket holds
 * the lock and the copy of the state, so it is deleted only once the cluster is gone.
 */
export async function tearDown(first: Teardown, scope: TeardownScope, options: ClusterOptions): Promise<Teardown> {
  const deleted = new Set<string>();
  let latest = first;
  for (let pass = 0; ; pass++) {
    const removals = latest.plan.removals.filter(({ resource }) => resource !== bucket || scope.holds === 'none');
    if (removals.length === 0) return latest;
    if (pass === MAX_PASSES) {
      const names = removals.map(({ change }) => `${change.kind}/${change.name}`);
      throw new KwarmError(`AWS still lists ${names.join(', ')}. Run the command again.`);
    }
    // Running instances keep creating load balancers, volumes and etcd snapshots, so the groups are deleted first,
    // alone.
    const groups = removals.filter(({ resource }) => isGroupResource(resource));
    const batch = groups.length > 0 ? groups : removals;
    await applyOrThrow({ tasks: [], removals: batch }, scope.cloud, options);
    for (const removal of batch) deleted.add(getRemovalKey(removal));
    await pollUntil(scope.cloud, getReadLagSeconds(options), async () => {
      latest = await planTeardown(scope, options);
      return !latest.plan.removals.some((removal) => deleted.has(getRemovalKey(removal)));
    });
  }
}

function listTeardownKinds({ cloud, remover, holds }: TeardownScope): Resource<Cloud>[] {
  if (holds === 'none') return [bucket];
  // The kinds that use the bucket are objects under `configBase`. They have no tags, so they belong to its owner.
  return remover.listResources(cloud.owner.value).filter(({ uses }) => holds === 'all' || !uses?.includes(bucket.kind));
}

function isGroupResource({ kind }: Resource<Cloud>): boolean {
  return [autoscalingGroup, lifecycleHook, warmPool].some((each) => each.kind === kind);
}

function getRemovalKey({ resource, existing }: Removal<Cloud>): string {
  return `${resource.kind} ${existing.name} ${existing.outputs.id}`;
}
