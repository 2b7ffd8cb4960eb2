import { KwarmError } from '../../api/errors.js';
import { cloudControllerTag, TAGS } from '../../api/names.js';
import { autoscalingGroup } from '../../aws/autoscaling/group.js';
import { lifecycleHook } from '../../aws/autoscaling/lifecycle-hook.js';
import { warmPool } from '../../aws/autoscaling/warm-pool.js';
import type { Cloud } from '../../aws/cloud.js';
import { serviceBalancers } from '../../aws/leftovers/service-balancers.js';
import { serviceSecurityGroup } from '../../aws/leftovers/service-security-group.js';
import { listResources } from '../../aws/resources.js';
import { bucket } from '../../aws/s3/bucket.js';
import { pollUntil } from '../../clients/poll.js';
import { makePlan, type Plan, type Removal } from '../../engine/plan.js';
import { type Resource, readInventory } from '../../engine/resource.js';
import { applyOrThrow } from '../applying/apply.js';
import { getReadLagSeconds, readUncached } from '../applying/read-lag.js';
import type { ClusterOptions } from '../options.js';
import { listDataKinds, describeKept, hasEtcdSnapshots } from './cluster-data.js';

const MAX_PASSES = 5;

export interface TeardownScope {
  cloud: Cloud;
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

export async function planTeardown(
  { cloud, holds, deleteData }: TeardownScope,
  options: ClusterOptions,
): Promise<Teardown> {
  const data = listDataKinds(cloud.owner.value, holds === 'all');
  const others = listTeardownKinds(cloud.owner.value, holds);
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

function listTeardownKinds(clusterId: string, holds: TeardownScope['holds']): Resource<Cloud>[] {
  if (holds === 'none') return [bucket];
  const tags = { [cloudControllerTag(clusterId)]: 'owned', [TAGS.workloadOf]: clusterId };
  // The kinds that use the bucket are objects under `configBase`. They have no tags, so they belong to its owner.
  const owned = listResources('kubeadm').filter(({ uses }) => holds === 'all' || !uses?.includes(bucket.kind));
  return [...owned, ...serviceBalancers(tags), serviceSecurityGroup(tags)];
}

function isGroupResource({ kind }: Resource<Cloud>): boolean {
  return [autoscalingGroup, lifecycleHook, warmPool].some((each) => each.kind === kind);
}

function getRemovalKey({ resource, existing }: Removal<Cloud>): string {
  return `${resource.kind} ${existing.name} ${existing.outputs.id}`;
}
