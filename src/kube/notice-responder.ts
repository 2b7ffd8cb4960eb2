import { errorMessage } from '../api/errors.js';
import type { Terminations } from '../api/formats/termination-config.js';
import type { Clock } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import { retry } from '../clients/retry.js';
import type { Kube } from './client.js';
import { drain } from './drain.js';
import {
  announceMaintenance,
  clearMaintenance,
  cordon,
  isRolling,
  listAwsMaintenanceConditions,
} from './maintenance.js';
import { type NodeHandle, recordEvent } from './nodes.js';
import { TERMINATING_TAINT, isDrained, findNotice } from './notice.js';
import { findCondition, type Node, findTaint } from './objects.js';

export interface NoticeResponderOptions extends Pick<NodeHandle, 'actor'> {
  /** Absent where `nodeTerminationHandler` is off. */
  settings?: Terminations;
  kube: Kube;
  clock: Clock;
  log: Log;
}

export interface NoticeResponder {
  findResponse(node: Node): Response | undefined;
  /** A drain goes on in the background, until it is done or called off, or the signal aborts. */
  respond(node: Node, signal: AbortSignal): Promise<void>;
  /** Ends the drains of all Nodes but these. */
  keepOnly(nodes: Node[]): void;
}

type Response = Terminations['responses'][string];

const RETRY_MS = 2000;

/**
 * Cordons or drains a Node as its notice or the terminating hook requires, and uncordons it once a notice is withdrawn.
 * All of its state is on the Node, so another process carries on where this one stopped.
 */
export function createNoticeResponder({ kube, settings, actor, clock, log }: NoticeResponderOptions): NoticeResponder {
  const drains = new Map<string, AbortController>();

  function findResponse(node: Node): Response | undefined {
    return findTaint(node, TERMINATING_TAINT) ? 'drain' : settings?.responses[findNotice(node) ?? ''];
  }

  async function respond(node: Node, signal: AbortSignal): Promise<void> {
    const { name } = node.metadata;
    const [response, notice] = [findResponse(node), findNotice(node)];
    const handle = { kube, name, signal, actor, cause: notice ?? 'Termination' };
    if (notice === 'LeftCluster') return;
    if (response === 'drain') {
      if (!isDrained(node) && !drains.has(name)) void keepDraining(handle);
      return;
    }
    drains.get(name)?.abort();
    // A rolling update now owns the cordon.
    if (isRolling(node)) return;
    const awsConditions = listAwsMaintenanceConditions(node);
    const isCancelled = response ? awsConditions.includes('MaintenanceInProgress') : awsConditions.length > 0;
    if (isCancelled) {
      await clearMaintenance(handle);
      log.info(`Cancelled the maintenance of ${name}`);
    }
    if (!response) return;
    if (isCancelled || findCondition(node, 'MaintenancePlanned')?.status !== 'True') await announceMaintenance(handle);
    if (response === 'cordon' && (isCancelled || !node.spec.unschedulable)) await cordon(handle, settings);
  }

  /**
   * This has no timeout, since the hook or EC2 sets the deadline. Until then a disruption budget may still allow an
   * eviction.
   */
  async function keepDraining({ signal: outerSignal, ...rest }: NodeHandle): Promise<void> {
    const end = new AbortController();
    const handle = { ...rest, signal: AbortSignal.any([outerSignal, end.signal]) };
    const { name, signal, cause = '' } = handle;
    const onWait = (reason: string, isBlocked: boolean) => {
      log.info(`Draining ${name}: ${reason}`);
      if (isBlocked) recordEvent(handle, 'Warning', 'DrainBlocked', reason).catch(() => undefined);
    };
    drains.set(name, end);
    log.info(`Draining ${name} for ${cause}`);
    // A pod without a controller would be lost with the instance, and an eviction at least lets it stop in order.
    const attempt = () => drain(handle, { ...settings, timeout: Infinity, deleteUnmanaged: true, clock, onWait });
    await retry({ clock, signal }, attempt, (error) => {
      signal.throwIfAborted();
      log.warn(`Cannot drain ${name}: ${errorMessage(error)}`);
      return RETRY_MS;
    }).then(
      () => log.info(`Drained ${name}`),
      () => undefined,
    );
    drains.delete(name);
  }

  function keepOnly(nodes: Node[]): void {
    for (const [name, end] of drains) if (!nodes.some(({ metadata }) => metadata.name === name)) end.abort();
  }

  return { findResponse, respond, keepOnly };
}
