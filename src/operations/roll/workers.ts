import { resolveRollLimits } from '../../api/settings/rolling-update.js';
import type { AutoScalingInstance } from '../../aws/autoscaling/instances.js';
import { sleep } from '../../clients/clock.js';
import { announceMaintenance } from '../../kube/maintenance.js';
import { findNodeNames, indexByInstance } from '../../kube/provider-id.js';
import { NODES } from '../../kube/objects.js';
import { isInService } from '../../pool/instance.js';
import { replaceBatch } from './batch.js';
import { getInstanceIds, readGroup, type RollSession, type GroupRollPlan } from './context.js';
import { waitForCapacity } from './cover.js';
import { watchLaunches } from './health.js';
import { confirmEach } from './instance.js';
import { replaceWarmInstances, waitForPool } from './pool.js';
import { recordDone, recordLeaving, recordProgress } from './progress.js';
import { cleanUpInstances, resumeSurge } from './resume.js';
import { getDrainer, getRetryingKube } from './retrying-kube.js';
import { waitOutShortage } from './shortage.js';
import { planSurge } from './surge.js';
import type { WorkerRoll } from './worker-roll.js';

/** A roll of workers or bastions: the pool first, so that every new node can come from it, then zone by zone. */
export async function rollWorkers(roll: RollSession, target: GroupRollPlan): Promise<void> {
  const { cloud, settings, signal } = roll;
  await recordLeaving(roll, target);
  const leaving = new Set(getInstanceIds(target));
  const checkLaunches = await watchLaunches(roll, target);
  const cordoned = target.begun ? (target.begun.cordoned ?? []) : await recordCordoned(roll, target, leaving);
  const workers: WorkerRoll = { roll, target, leaving, cordoned, checkLaunches };

  const isDue = leaving.size > 0 || Boolean(target.outdated?.length);
  if (isDue && !target.begun?.surge) await waitOutShortage(roll, target);
  await replaceWarmInstances(workers, target.begun !== undefined || Boolean(target.outdated?.length));
  await announceReplacement(workers);
  if (target.begun?.surge) {
    const start = await resumeSurge(workers, target.begun.surge);
    const batch = (await listRemaining(workers)).filter(({ id }) => start.record.ids.includes(id));
    await confirmEach(roll, batch);
    await waitOutShortage(roll, target, start.size + start.record.ids.length);
    await replaceBatch(workers, batch, start);
  }
  for (let first = true; (await listRemaining(workers)).length > 0; first = false) {
    if (!first) await sleep(cloud, target.role === 'Bastion' ? settings.bastionInterval : settings.nodeInterval);
    await replaceNextBatch(workers, first);
  }
  await replaceWarmInstances(workers);
  await waitForCapacity(workers);
  await getDrainer(roll)?.releaseNodes(signal);
  // Some may have been terminated, detached or put on standby by others meanwhile.
  await cleanUpInstances(roll, target, [...leaving]);
  await recordDone(roll, target);
}

/** The first new node is a canary, and comes alone. */
async function replaceNextBatch(workers: WorkerRoll, isCanary: boolean): Promise<void> {
  const { roll, target, checkLaunches } = workers;
  await replaceWarmInstances(workers);
  await waitForCapacity(workers);
  const { live } = await readGroup(roll, target);
  const { cluster, groups } = roll.manifests;
  const manifest = groups.find(({ metadata }) => metadata.name === target.name);
  const { surge, unavailable } = resolveRollLimits(cluster, manifest, live.length);
  const remaining = await listRemaining(workers);
  const batch = remaining
    .filter(({ zone }) => zone === remaining[0]?.zone)
    .slice(0, isCanary || roll.settings.confirm ? 1 : surge + unavailable);
  await confirmEach(roll, batch);
  await waitForPool(roll, target, checkLaunches, { wanted: batch.length });
  await waitOutShortage(roll, target);
  const surged = getInstanceIds({ instances: batch.slice(0, surge) });
  await replaceBatch(workers, batch, await planSurge(roll, target, surged));
}

/** Gives the instances that stay, and whose Nodes someone has cordoned. */
async function recordCordoned(roll: RollSession, target: GroupRollPlan, leaving: Set<string>): Promise<string[]> {
  const { live } = await readGroup(roll, target);
  const staying = live.filter(isInService).flatMap(({ id }) => (leaving.has(id) ? [] : id));
  const nodes = staying.length > 0 ? await getRetryingKube(roll)?.list(NODES, roll.signal) : [];
  const byInstance = indexByInstance(nodes ?? []);
  const cordoned = staying.filter((id) => byInstance.get(id)?.spec.unschedulable);
  if (cordoned.length > 0) await recordProgress(roll, target, () => ({ cordoned }));
  return cordoned;
}

async function announceReplacement(workers: WorkerRoll): Promise<void> {
  const { signal } = workers.roll;
  const kube = getRetryingKube(workers.roll);
  if (!kube) return;
  const ids = getInstanceIds({ instances: await listRemaining(workers) });
  for (const name of await findNodeNames(kube, ids, signal)) await announceMaintenance({ kube, name, signal });
}

/** The instances in service that are still to go, by zone. */
async function listRemaining({ roll, target, leaving }: WorkerRoll): Promise<AutoScalingInstance[]> {
  const { live } = await readGroup(roll, target);
  return live
    .filter(({ id }) => leaving.has(id))
    .sort((a, b) => `${a.zone} ${a.id}`.localeCompare(`${b.zone} ${b.id}`));
}
