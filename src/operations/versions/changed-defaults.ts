import { needsPoolMaxSize } from '../../api/checks/pool-size.js';
import { fieldError, type Finding } from '../../api/finding.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import type { Revision } from '../../api/formats/revision.js';
import type { Cluster, InstanceGroup, Manifests } from '../../api/manifest.js';
import { throwOnErrors } from '../../api/reading/document.js';
import { API_ACCESS_ADVICE } from '../../api/settings/api-access.js';
import { isBastion, resolveGroupSize } from '../../api/settings/group.js';
import { resolveWarmPool } from '../../api/settings/warm-pool.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { readRevision, listRevisionNumbers } from '../../state/revisions.js';
import { parseStoredManifests, type StoredManifest, getStoredTitle } from '../manifests/load.js';
import { wasAppliedByFirstRelease } from './installation.js';

/** What 0.2.0's defaults would take from a cluster that 0.1.0 applied, unless its manifests say what they want. */

/** Refuses the first update after an upgrade of kwarm, until each default that the cluster relies on is stated. */
export async function rejectChangedDefaults(
  state: ClusterState,
  { applied }: ClusterRecord,
  wanted: Manifests,
): Promise<void> {
  if (!applied || !wasAppliedByFirstRelease(applied)) return;
  const latest = (await listRevisionNumbers(state)).at(-1) ?? 0;
  // Where the revision is lost, any of the defaults may be in use.
  const revision = await readRevision(state, latest).catch(() => undefined);
  const before = (revision && parseStoredManifests(revision.manifests)) ?? wanted;
  throwOnErrors([...checkAccessDefaults(before, wanted), ...checkHookDefault(before, wanted)]);
}

function* checkAccessDefaults(before: Manifests, wanted: Manifests): Generator<Finding> {
  if ([before, wanted].every(reliesOnApiDefault)) {
    const message = `kwarm 0.1.0 opened the API to every address, and the default is now nobody; ${API_ACCESS_ADVICE}, or \`kubernetesApiAccess: [0.0.0.0/0]\` to leave it open`;
    yield fieldError(wanted.cluster, 'kubernetesApiAccess', message);
  }
  if ([before, wanted].every(reliesOnRegistryDefault)) {
    const message =
      "kwarm 0.1.0 let nodes pull from every ECR repository, and the default is now only those that the manifests name; add `iam: {allowContainerRegistry: false}` to the Cluster's spec if your pods need no others, or `iam: {allowContainerRegistry: true}` to keep them all";
    yield fieldError(wanted.cluster, 'iam.allowContainerRegistry', message);
  }
}

function reliesOnApiDefault({ cluster: { spec } }: Manifests): boolean {
  return !spec.kubernetesApiAccess && !spec.api?.loadBalancer?.securityGroupOverride;
}

function reliesOnRegistryDefault({ cluster, groups }: Manifests): boolean {
  const usesKwarmRole = groups.some((group) => !isBastion(group) && !group.spec.iam?.profile);
  return usesKwarmRole && cluster.spec.iam?.allowContainerRegistry === undefined;
}

/** kwarm lets its own role answer the launch hook. Under a role that may not, every launch would be abandoned. */
function* checkHookDefault(before: Manifests, { cluster, groups }: Manifests): Generator<Finding> {
  for (const group of groups.filter((each) => reliesOnHookDefault(cluster, each))) {
    const old = before.groups.find(({ metadata }) => metadata.name === group.metadata.name);
    const limit = group.spec.iam?.profile
      ? "the group's own profile"
      : cluster.spec.iam?.permissionsBoundary && 'iam.permissionsBoundary';
    if (!old || !reliesOnHookDefault(before.cluster, old) || !limit) continue;
    const message = `the launch hook is now on by default; once ${limit} allows what \`kwarm get policy ${group.metadata.name}\` prints, add \`enableLifecycleHook: true\` to warmPool, or add \`enableLifecycleHook: false\` to go on without it`;
    yield fieldError(group, 'warmPool.enableLifecycleHook', message);
  }
}

function reliesOnHookDefault(cluster: Cluster, group: InstanceGroup): boolean {
  return resolveWarmPool(cluster, group) !== undefined && getExplicitHookSetting(cluster, group) === undefined;
}

function getExplicitHookSetting(cluster: Cluster, group: InstanceGroup): boolean | undefined {
  return group.spec.warmPool?.enableLifecycleHook ?? cluster.spec.warmPool?.enableLifecycleHook;
}

/**
 * A revision cannot be edited, so where one of 0.1.0 left a field to its old default, a rollback keeps what the
 * manifests say today. Otherwise it would shut the API, or be refused with no way forward.
 */
export function migrateRevision(
  revision: Pick<Revision, 'kwarmVersion' | 'manifests'>,
  current: StoredManifest[],
): { manifests: StoredManifest[]; notices: string[] } {
  const [old, now] = [parseStoredManifests(revision.manifests), parseStoredManifests(current)];
  if (!wasAppliedByFirstRelease(revision) || !old || !now) return { manifests: revision.manifests, notices: [] };
  const filled = [...fillCluster(old, now.cluster), ...old.groups.flatMap((group) => [...fillGroup(old, group, now)])];
  if (filled.length === 0) return { manifests: revision.manifests, notices: [] };
  const migrated = new Map([old.cluster, ...old.groups].map((each) => [getStoredTitle(each), each]));
  return {
    manifests: revision.manifests.map((each) => migrated.get(getStoredTitle(each)) ?? each),
    notices: [`The revision relies on defaults of kwarm 0.1.0, so the rollback states them: ${filled.join('; ')}.`],
  };
}

/** Changes `old`, and yields each line that it added. */
function* fillCluster(old: Manifests, { spec: today }: Cluster): Generator<string> {
  const { spec } = old.cluster;
  if (reliesOnApiDefault(old) && today.kubernetesApiAccess) {
    spec.kubernetesApiAccess = today.kubernetesApiAccess;
    yield `kubernetesApiAccess: [${today.kubernetesApiAccess.join(', ')}]`;
  }
  const allowContainerRegistry = today.iam?.allowContainerRegistry;
  if (reliesOnRegistryDefault(old) && allowContainerRegistry !== undefined) {
    spec.iam = { ...spec.iam, allowContainerRegistry };
    yield `iam.allowContainerRegistry: ${allowContainerRegistry}`;
  }
  if (spec.clusterAutoscaler && !spec.clusterAutoscaler.expander && today.clusterAutoscaler?.expander === 'random') {
    spec.clusterAutoscaler.expander = 'random';
    yield 'clusterAutoscaler.expander: random';
  }
}

function* fillGroup({ cluster }: Manifests, group: InstanceGroup, now: Manifests): Generator<string> {
  const { name } = group.metadata;
  const today = now.groups.find(({ metadata }) => metadata.name === name);
  if (needsPoolMaxSize(cluster, group)) {
    const stated = (today && resolveWarmPool(now.cluster, today)?.maxSize) ?? resolveGroupSize(group).max;
    const maxSize = Math.max(stated, resolveWarmPool(cluster, group)?.minSize ?? 0);
    group.spec.warmPool = { ...group.spec.warmPool, maxSize };
    yield `warmPool.maxSize: ${maxSize} on ${name}`;
  }
  const enableLifecycleHook = today && getExplicitHookSetting(now.cluster, today);
  if (reliesOnHookDefault(cluster, group) && enableLifecycleHook !== undefined) {
    group.spec.warmPool = { ...group.spec.warmPool, enableLifecycleHook };
    yield `warmPool.enableLifecycleHook: ${enableLifecycleHook} on ${name}`;
  }
  if (today?.spec.zoneRebalance && !group.spec.suspendProcesses?.includes('AZRebalance')) {
    group.spec.zoneRebalance = true;
    yield `zoneRebalance: true on ${name}`;
  }
}
