import pLimit from 'p-limit';
import { type Clock, MINUTE } from '../clients/clock.js';
import { forEachSettled } from '../clients/concurrency.js';
import type { Kube, Patch } from './client.js';
import { patchLatest } from './nodes.js';
import { type Node, NODES, objectPath } from './objects.js';

/**
 * A hold keeps the cluster autoscaler from choosing a Node for removal. It does not stop a removal that has begun, which
 * shows as the autoscaler's taint.
 */

const DISABLED = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';
/** Says that kwarm has set the other. Its value is when the hold expires, so that a killed command leaves none for good. */
const OWNER = 'kwarm/owns-scale-down-disabled';
const HOLD_MS = 10 * MINUTE;

interface HoldContext {
  kube: Kube;
  clock: Clock;
  signal: AbortSignal;
}

/** Places or renews holds. A Node on which someone else has set the annotation is left as it is. */
export function holdNodes(context: HoldContext, nodes: Node[]): Promise<void> {
  const now = context.clock.date().getTime();
  return patchNodes(context, nodes, (node) => {
    const expiry = findHoldExpiry(node);
    const value = node.metadata.annotations?.[DISABLED];
    const isOurs = expiry !== undefined && value === 'true';
    if (isOurs ? expiry - now > HOLD_MS / 2 : value !== undefined) return undefined;
    return { metadata: { annotations: { [DISABLED]: 'true', [OWNER]: new Date(now + HOLD_MS).toISOString() } } };
  });
}

/** Ends kwarm's holds on these Nodes, or only those that have expired. */
export function releaseHolds(context: HoldContext, nodes: Node[], which: 'all' | 'expired'): Promise<void> {
  const { clock } = context;
  return patchNodes(context, nodes, (node) => {
    const expiry = findHoldExpiry(node);
    if (expiry === undefined || (which === 'expired' && expiry > clock.date().getTime())) return undefined;
    const isOurs = node.metadata.annotations?.[DISABLED] === 'true';
    return { metadata: { annotations: { [OWNER]: null, ...(isOurs && { [DISABLED]: null }) } } };
  });
}

/** In milliseconds since 1970. Undefined for a Node that kwarm does not hold. */
export function findHoldExpiry({ metadata }: Node): number | undefined {
  const value = metadata.annotations?.[OWNER];
  return value === undefined ? undefined : Date.parse(value) || 0;
}

function patchNodes(
  { kube, signal }: HoldContext,
  nodes: Node[],
  buildPatch: (node: Node) => Patch<Node> | undefined,
): Promise<void> {
  const limit = pLimit(8);
  return forEachSettled(nodes.filter(buildPatch), (node) => {
    const { name } = node.metadata;
    return limit(() => patchLatest({ kube, name, signal }, objectPath(NODES, name), buildPatch, node));
  });
}
