import type { InstanceMetadata } from '../../clients/aws/instance-metadata.js';
import { type Clock, SECOND } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { poll } from '../../clients/poll.js';
import { createFailureLogger } from '../../clients/repeat.js';
import type { Kube } from '../../kube/client.js';
import { type Notice, NOTICE, findNotice, NOTICES } from '../../kube/notice.js';
import { objectPath, type Node, NODES } from '../../kube/objects.js';
import { readEc2Notice } from './ec2-notices.js';

export interface NoticePublisherOptions {
  metadata: InstanceMetadata;
  /** The API, as this node's kubelet. */
  kube: Kube;
  readNodeName: (signal: AbortSignal) => Promise<string>;
  clock: Clock;
  log: Log;
}

// AWS's advice for a Spot notice, which comes two minutes ahead.
const POLL = 5 * SECOND;

/** Puts what only the instance can see on its Node. Whoever drains decides what follows from it. */
export class NoticePublisher {
  constructor(private readonly options: NoticePublisherOptions) {}

  /**
   * Relays EC2's notices, and their withdrawal. `respond` is called at every poll while one stands, and after its
   * withdrawal until it succeeds. This rejects only when the signal aborts.
   */
  async relayEc2Notices(signal: AbortSignal, respond?: () => Promise<unknown>): Promise<void> {
    const { metadata, clock, log } = this.options;
    const logFailure = createFailureLogger({ log, signal }, "pass on EC2's notices");
    // The Node may have a notice from before a reboot.
    for (let isClear = false; ;) {
      try {
        const notice = await readEc2Notice(metadata, clock.date(), signal);
        if (notice) isClear = false;
        if (!isClear) {
          await this.publish(notice, signal);
          await respond?.();
        }
        isClear = !notice;
      } catch (error) {
        logFailure(error);
      }
      await clock.sleep(POLL, signal);
    }
  }

  /** Publishes a notice until the Node is as wanted or gone, and starts no attempt after the limit. */
  async publishUntil(
    notice: Notice,
    limit: number,
    signal: AbortSignal,
    isAsWanted: (node: Node) => boolean = () => true,
  ): Promise<void> {
    const logFailure = createFailureLogger({ log: this.options.log, signal }, `publish the notice ${notice}`);
    for await (const { isLast } of poll({ clock: this.options.clock, signal }, { timeout: limit, interval: SECOND })) {
      if (isLast) return;
      try {
        const node = await this.publish(notice, signal);
        if (!node || isAsWanted(node)) return;
      } catch (error) {
        logFailure(error);
      }
    }
  }

  /** Gives the Node as it was before. */
  async publish(notice: Notice | undefined, signal: AbortSignal): Promise<Node | undefined> {
    const { readNodeName, kube, log } = this.options;
    const name = await readNodeName(signal);
    const node = await kube.get(objectPath(NODES, name), signal);
    if (!node || findNotice(node) === notice) return node;
    const message = notice ? NOTICES[notice] : 'The notice no longer stands';
    const condition = { type: NOTICE, status: notice ? 'True' : 'False', reason: notice ?? 'Withdrawn', message };
    await kube.setCondition(objectPath(NODES, name), condition, signal);
    log.info(message);
    return node;
  }
}
