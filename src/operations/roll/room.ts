import type { RoomQuestion } from '../../api/formats/drain-request.js';
import type { Node } from '../../kube/objects.js';
import { getDrainer } from './retrying-kube.js';
import type { Surge } from './surge.js';
import type { WorkerRoll } from './worker-roll.js';

/**
 * Whether the pods of one batch have somewhere to go. A pending pod takes a new node as soon as it joins. The autoscaler
 * counts on that, or has asked for that very node.
 */
export class Room {
  /** The one that was last asked. */
  question?: RoomQuestion;
  private hasWarned = false;

  constructor(
    private readonly workers: WorkerRoll,
    private readonly surge: Surge,
    private readonly batch: string[],
  ) {}

  /** `added` are the instances that the group was grown by, and `known` are Nodes that have just been read. */
  async whyLacking(added: string[], live: string[], known?: Node[]): Promise<string | undefined> {
    const { workers, surge, batch } = this;
    const { roll, target } = workers;
    const replaced = batch.filter((id) => surge.isReplaced(id));
    const staying = [...new Set([...added, ...live])].filter((id) => !batch.includes(id));
    const isFull = !surge.canAddInstance();
    this.question = replaced.length > 0 ? { batch, replaced, staying, addedCount: added.length, isFull } : undefined;
    if (!this.question || (this.hasWarned && isFull)) return undefined;
    const reason = await getDrainer(roll)?.whyNoRoom(this.question, roll.signal, known);
    if (!reason || !isFull) return reason;
    const lack = `${reason}, and ${target.name} is at its maximum size`;
    if (roll.settings.failOnValidateError)
      return `${lack}. Raise maxSize, or pass --fail-on-validate-error=false to evict the pod anyway`;
    roll.reportProgress(`Continuing because of --fail-on-validate-error=false, although ${lack}`);
    this.hasWarned = true;
    return undefined;
  }
}
