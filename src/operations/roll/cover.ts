import pLimit from 'p-limit';
import { errorMessage } from '../../api/errors.js';
import type { NodeState, RoomQuestion } from '../../api/formats/drain-request.js';
import { listBalancers } from '../../aws/autoscaling/balancers.js';
import { readAndHoldNodes } from '../../kube/drainer.js';
import type { Node } from '../../kube/objects.js';
import { describeNodes, whyRemainingNodesUnhealthy } from '../../kube/remaining-nodes.js';
import type { NodeView } from '../../kube/settling.js';
import { whyHealthCheckPending } from './balancers.js';
import { getInstanceIds, readGroup, type RollSession } from './context.js';
import { whyNotReady } from './health.js';
import { getDrainer, getRetryingKube } from './retrying-kube.js';
import { Room } from './room.js';
import type { Surge, SurgedGroup } from './surge.js';
import { NotReadyError, type WaitReason, waitForValidation } from './waiting.js';
import type { WorkerRoll } from './worker-roll.js';

export class CoverLostError extends NotReadyError {
  override name = 'CoverLost';
}

/** Waits until the group is at its desired capacity, and every instance that is to stay serves. */
export function waitForCapacity(workers: WorkerRoll): Promise<void> {
  return waitForGroup(workers, async () => whyNotServing(workers, await readGroup(workers.roll, workers.target)));
}

/** The nodes that are to take the pods of one batch. */
export class Cover {
  /** Every node that stays. A user may remove or cordon one, but none may be unhealthy. */
  private staying: string[] = [];
  /** Those that the group was grown by. Each must be there. */
  required: string[] = [];
  private readonly room: Room;
  /** A check may resize the group, and the drains of a batch all make checks. */
  private readonly serialize = pLimit(1);

  constructor(
    private readonly workers: WorkerRoll,
    private readonly surge: Surge,
    batch: string[],
  ) {
    this.room = new Room(workers, surge, batch);
  }

  /** Grows the group, until its new nodes serve and have room. */
  wait(): Promise<void> {
    const { workers, surge } = this;
    return waitForGroup(workers, async () => {
      const now = await surge.maintain();
      const reason = await whyNotServing(workers, now);
      if (reason) return reason;
      this.staying = now.live.flatMap(({ id }) => (workers.leaving.has(id) ? [] : id));
      this.required = this.staying.filter((id) => !surge.isMember(id));
      const fault = await this.whyControllerSeesFault();
      if (fault) return fault;
      const lack = await this.whyNoRoom(now);
      if (lack && surge.canAddInstance()) surge.addInstance();
      return lack;
    });
  }

  /** Throws if a node has failed or gone since `wait`. If other pods have filled it, this waits for room. */
  readonly check = (): Promise<void> =>
    this.serialize(async () => {
      const { roll } = this.workers;
      const now = await this.surge.maintain();
      const live = getInstanceIds({ instances: now.live });
      const { states, view } = await holdNodes(roll, live);
      if (!roll.settings.failOnValidateError) return;
      const gone = this.required.find((id) => !live.includes(id));
      const fault =
        (gone && `${gone} has left the group`) ??
        (states && whyRemainingNodesUnhealthy(this.staying, states, this.required));
      if (fault) throw new CoverLostError(fault);
      if (now.shortage ?? (await this.whyNoRoom(now, view?.nodes))) await this.wait();
    });

  readonly getRoomQuestion = (): RoomQuestion | undefined =>
    this.workers.roll.settings.failOnValidateError ? this.room.question : undefined;

  /** Without the API, an instance counts as serving once its agent says so. Its Node may not take pods until later. */
  private async whyControllerSeesFault(): Promise<string | undefined> {
    const { access, signal } = this.workers.roll;
    if (access.via !== 'controller') return undefined;
    return whyRemainingNodesUnhealthy(this.staying, await access.drainer.listNodes(signal), this.required);
  }

  private whyNoRoom({ live }: SurgedGroup, known?: Node[]): Promise<string | undefined> {
    return this.room.whyLacking(this.required, getInstanceIds({ instances: live }), known);
  }
}

function waitForGroup({ roll, target }: WorkerRoll, whyWaiting: () => Promise<WaitReason | undefined>): Promise<void> {
  return waitForValidation(roll, `the instances of ${target.name}`, whyWaiting, { times: roll.settings.validateCount });
}

async function whyNotServing(
  { roll, target, leaving, cordoned, checkLaunches }: WorkerRoll,
  { group, live, shortage }: SurgedGroup,
): Promise<WaitReason | undefined> {
  const { DesiredCapacity: needed = 0 } = group;
  const staying = live.filter(({ id }) => !leaving.has(id));
  const reason =
    (await whyNotHeld(roll, getInstanceIds({ instances: live }))) ??
    shortage ??
    (live.length < needed ? `it has ${live.length} of ${needed} instances` : undefined) ??
    (await whyNotReady(roll, target, staying, cordoned)) ??
    (await whyHealthCheckPending(roll, listBalancers(group), staying));
  return reason && checkLaunches(staying, reason);
}

/** The controller tells only the Nodes' states. */
async function holdNodes(roll: RollSession, ids: string[]): Promise<{ states?: NodeState[]; view?: NodeView }> {
  const kube = getRetryingKube(roll);
  if (!kube) return { states: await getDrainer(roll)?.holdNodes(ids, roll.signal) };
  const view = await readAndHoldNodes(kube, roll.cloud.clock, ids, roll.signal);
  return { states: describeNodes(view), view };
}

/** Any node of the group may be the one that takes the pods, so the autoscaler is kept from all. */
async function whyNotHeld(roll: RollSession, ids: string[]): Promise<string | undefined> {
  try {
    await holdNodes(roll, ids);
    return undefined;
  } catch (error) {
    roll.signal.throwIfAborted();
    return errorMessage(error);
  }
}
