import { DescribeInstancesCommand } from '@aws-sdk/client-ec2';
import { KwarmError } from '../../api/errors.js';
import type { DrainSpec, RoomQuestion } from '../../api/formats/drain-request.js';
import { type AutoScalingInstance, terminate, waitUntilTerminated } from '../../aws/autoscaling/instances.js';
import { ignoring } from '../../clients/aws/error.js';
import { sleep } from '../../clients/clock.js';
import { drain, DrainBlocked } from '../../kube/drain.js';
import type { Drainer } from '../../kube/drainer.js';
import { objectPath, NODES, type Pod } from '../../kube/objects.js';
import { findNodeNames } from '../../kube/provider-id.js';
import { getTenancy, type RollContext, type RollSession } from './context.js';
import { waitForReplacementCapacity } from './replacement-capacity.js';
import { type CriticalWorkloads, readCriticalWorkloads, waitForCriticalPods } from './critical-pods.js';
import { getRetryingKube } from './retrying-kube.js';

export async function confirmEach({ settings }: RollContext, instances: AutoScalingInstance[]): Promise<void> {
  for (const { id } of instances) {
    if (settings.confirm && !(await settings.confirm(id))) throw new KwarmError(`Stopped before ${id}, as you asked.`);
  }
}

/** What a drain depends on. */
interface DrainGuard {
  /** Awaited before each eviction. Through the controller, only before the drain and after a failed one. */
  check?: () => Promise<void>;
  /** The nodes without which the controller evicts nothing. */
  required?: string[];
  /** What the controller asks before each eviction. It is current only after `check`. */
  getRoomQuestion?: () => RoomQuestion | undefined;
}

/**
 * Does nothing for an instance that has no Node. It gives the critical workloads that it disturbed, since some may need
 * the instance's replacement.
 */
export async function drainInstance(
  roll: RollSession,
  { id }: AutoScalingInstance,
  { check, required, getRoomQuestion }: DrainGuard = {},
): Promise<CriticalWorkloads> {
  const { access, cloud, settings, signal, reportProgress } = roll;
  const kube = getRetryingKube(roll);
  if (access.via === 'controller') {
    const cover = await waitForReplacementCapacity(roll, access.drainer, [id]);
    await check?.();
    try {
      await drainNodes(roll, access.drainer, {
        nodes: [id],
        leaving: [id],
        cover,
        required,
        room: getRoomQuestion?.(),
      });
    } catch (error) {
      // The controller's failure is only a message, and the check's tells whether to try again.
      if (!signal.aborted) await check?.();
      throw error;
    }
    await sleep(cloud, settings.postDrainDelay);
  }
  const [name] = kube ? await findNodeNames(kube, [id], signal) : [];
  if (!kube || !name) return new Map();
  reportProgress(`Draining ${id}`);
  const critical = await readCriticalWorkloads(roll, name);
  let hasWarned = false;
  const beforeEviction = async (pod: Pod): Promise<void> => {
    await check?.();
    const warning = await getTenancy(roll).prepareEviction(kube, pod, signal);
    if (!warning || hasWarned) return;
    reportProgress(warning);
    hasWarned = true;
  };
  try {
    await drain(
      { kube, name, signal },
      {
        timeout: settings.drainTimeout,
        // Where the instance goes whatever happens, one such pod must not cost the others their eviction.
        deleteUnmanaged: settings.deleteUnmanagedPods || !settings.failOnDrainError,
        beforeEviction,
        clock: cloud.clock,
        onWait: (reason) => reportProgress(`Draining ${id}: ${reason}`),
      },
    );
  } catch (error) {
    if (settings.failOnDrainError || !(error instanceof DrainBlocked)) throw error;
    reportProgress(`${error.message}. Continuing, because of --fail-on-drain-error=false.`);
  }
  await sleep(cloud, settings.postDrainDelay);
  await waitForCriticalPods(roll, critical, 'scheduled', check);
  return critical;
}

export async function drainNodes(
  { settings, signal, reportProgress }: RollContext,
  drainer: Drainer,
  nodes: Pick<DrainSpec, 'nodes' | 'leaving' | 'cover' | 'required' | 'room'>,
): Promise<void> {
  const timeout = Number.isFinite(settings.drainTimeout) ? settings.drainTimeout : undefined;
  reportProgress(`Draining ${nodes.nodes.join(', ')}`);
  await drainer.drain({ ...nodes, timeout, deleteUnmanaged: settings.deleteUnmanagedPods }, reportProgress, signal);
}

export async function terminateInstance(
  { cloud, reportProgress }: RollContext,
  instance: AutoScalingInstance,
  shrink: boolean,
): Promise<void> {
  reportProgress(`Terminating ${instance.id}`);
  await terminate(cloud, instance, shrink);
}

/** Whether EC2 is terminating the instance, or has done so. */
export async function isTerminatingOnEc2({ cloud }: RollContext, id: string): Promise<boolean> {
  const call = cloud.ec2.send(new DescribeInstancesCommand({ InstanceIds: [id] }));
  const instance = (await ignoring(['InvalidInstanceID.NotFound'], call))?.Reservations?.[0]?.Instances?.[0];
  return ['shutting-down', 'terminated'].includes(instance?.State?.Name ?? 'terminated');
}

/** Only once EC2 says that the instance is gone: until then its pods' volumes may still be in use. */
export async function removeNode(roll: RollSession, id: string): Promise<void> {
  const { cloud, signal } = roll;
  const kube = getRetryingKube(roll);
  if (!kube) return;
  await waitUntilTerminated(cloud, id);
  for (const name of await findNodeNames(kube, [id], signal)) await kube.delete(objectPath(NODES, name), signal);
}
