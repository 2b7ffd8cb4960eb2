import { errorMessage, KwarmError } from '../../api/errors.js';
import { readRegistrations } from '../../aws/autoscaling/balancers.js';
import { readFailedLaunches } from '../../aws/autoscaling/failed-launches.js';
import type { AutoScalingInstance } from '../../aws/autoscaling/instances.js';
import { targetGroup } from '../../aws/balancing/target-group.js';
import { type Cloud, cachedRead } from '../../aws/cloud.js';
import type { Node } from '../../kube/objects.js';
import { whyNotRunning, whyUnschedulable } from '../../kube/schedulable.js';
import { readNodes, UNSETTLED } from '../../kube/settling.js';
import { checkNodesAndPods } from '../../kube/validation.js';
import { isInService } from '../../pool/instance.js';
import { describeShortage, isShortLaunch } from '../../pool/shortage.js';
import { readReports } from '../../content/reports.js';
import { getInstanceIds, getTenancy, type RollContext, type RollSession, type GroupRollPlan } from './context.js';
import { withLaunchProgress } from './launch-progress.js';
import { NotReadyError, type WaitReason } from './waiting.js';

/** Throws once a launch has failed for good. Otherwise it gives `waiting` back, with what AWS has to add. */
export type LaunchCheck = (instances: AutoScalingInstance[], waiting: string) => Promise<WaitReason>;

const apiTargetGroups = cachedRead(async (cloud) =>
  (await targetGroup.list(cloud)).flatMap(({ fields, outputs }) =>
    fields.HealthCheckPath === '/readyz' ? outputs.id : [],
  ),
);

/** Why these instances cannot be relied on yet, if they cannot. Each must be able to take pods, but for `exempt`. */
export async function whyNotReady(
  roll: RollSession,
  { name, role }: GroupRollPlan,
  instances: AutoScalingInstance[],
  exempt: string[] = [],
): Promise<string | undefined> {
  const { access, signal } = roll;
  const pending = instances.find((instance) => !isInService(instance));
  if (pending) return `${pending.id} is ${pending.state.name}`;
  if (role === 'Bastion' || instances.length === 0) return undefined;
  if (access.via !== 'api') return whyNotReadyOnAws(roll, role, instances);
  const { kube } = access;
  try {
    const { nodes, unsettled } = await readNodes(kube, signal);
    const judged = await getTenancy(roll).listJudgedPods(kube, nodes, getInstanceIds({ instances }), signal);
    // A pod that is not scheduled says nothing about these nodes.
    const placed = judged.filter(({ spec }) => spec.nodeName);
    const whyUnusable = (node: Node, id: string): string | undefined =>
      exempt.includes(id) ? whyNotRunning(node) : whyUnschedulable(node);
    const [failure] = checkNodesAndPods([{ name, role, instances }], nodes, placed, whyUnusable);
    if (failure) return `${failure.kind} ${failure.name} ${failure.message}`;
    const justJoined = instances.find(({ id }) => unsettled.has(id) && !exempt.includes(id));
    return justJoined && `Node ${justJoined.id} ${UNSETTLED}`;
  } catch (error) {
    signal.throwIfAborted();
    return errorMessage(error);
  }
}

/** The first `limit` of the instances that cannot be relied on. It halves them, since each check reads the cluster. */
export async function findNotReady(
  roll: RollSession,
  target: GroupRollPlan,
  instances: AutoScalingInstance[],
  limit: number,
): Promise<string[]> {
  if (limit === 0 || !(await whyNotReady(roll, target, instances))) return [];
  if (instances.length === 1) return getInstanceIds({ instances });
  const middle = Math.ceil(instances.length / 2);
  const found = await findNotReady(roll, target, instances.slice(0, middle), limit);
  return [...found, ...(await findNotReady(roll, target, instances.slice(middle), limit - found.length))];
}

/** A report says only that an instance once served. The API's health check says that a member and its etcd do now. */
async function whyNotReadyOnAws({ cloud }: RollContext, role: GroupRollPlan['role'], instances: AutoScalingInstance[]) {
  const ids = instances.map(({ id }) => id);
  if (role === 'ControlPlane') return whyMembersUnhealthy(cloud, ids);
  const reports = await readReports(cloud, new Set(ids));
  const unreported = ids.find((id) => reports.get(id)?.phase !== 'in-service');
  return unreported && `the agent of ${unreported} has not reported that it is in service`;
}

export async function whyMembersUnhealthy(cloud: Cloud, ids: string[]): Promise<string | undefined> {
  const checks = await readRegistrations(cloud, await apiTargetGroups(cloud), ids);
  const down = ids.find((each) => !checks.some(({ id, state }) => id === each && state === 'healthy'));
  return down && `${down} does not pass the health check of the API's load balancer`;
}

/** Watches for failed launches. Earlier ones, and those of instances that are being replaced, do not count. */
export async function watchLaunches({ cloud }: RollContext, target: GroupRollPlan): Promise<LaunchCheck> {
  const seen = new Set<string>();
  const earlier = await readFailedLaunches(cloud, target.autoScalingGroup);
  const known = new Set([...earlier.map(({ instanceId }) => instanceId), ...target.instances.map(({ id }) => id)]);
  return async (instances, waiting) => {
    for (const { id, staleness } of instances) if (!staleness && !known.has(id)) seen.add(id);
    const failures = await readFailedLaunches(cloud, target.autoScalingGroup);
    const recent = failures.filter(({ at }) => earlier.every((each) => each.at < at));
    const lost = recent.filter(isShortLaunch).find(({ isFromPool }) => isFromPool);
    // No flag lets the roll go on from this, as it would use up the pool.
    if (lost)
      throw new KwarmError(
        `AWS terminated a parked instance of ${target.name} that could not start: ${describeShortage(lost)}`,
      );
    const reports = await readReports(cloud, seen);
    const byAgent = [...seen].find((id) => ['abandoned', 'failed'].includes(reports.get(id)?.phase ?? ''));
    const byAws = failures.find(({ instanceId }) => instanceId && !known.has(instanceId));
    const failed = byAgent ?? byAws?.instanceId;
    if (failed) {
      const reason = reports.get(failed)?.reason ?? byAws?.reason ?? 'it gave no reason';
      throw new NotReadyError(`The new instance ${failed} of ${target.name} failed: ${reason}`);
    }
    // If EC2 launched no instance, for example for lack of capacity, its next try may succeed.
    const refusal = recent.find(({ instanceId, isSuperseded }) => !instanceId && !isSuperseded);
    return withLaunchProgress(refusal ? `${waiting}. AWS says: ${refusal.reason}` : waiting, instances, reports);
  };
}
