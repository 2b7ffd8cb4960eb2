import type { Clock } from '../clients/clock.js';
import type { Kube } from '../kube/client.js';
import { NODES } from '../kube/objects.js';
import { findHoldExpiry, releaseHolds } from '../kube/scale-down.js';
import type { NodeLoop } from './node-loop.js';

/** Lets the autoscaler remove the Nodes that a killed roll or update was holding. */
export function createExpiredHoldLoop({ kube, clock }: { kube: Kube; clock: Clock }): NodeLoop {
  return {
    task: 'release the nodes that a roll has held',
    getState: (node) => String(findHoldExpiry(node) ?? Infinity),
    async sync(signal, states) {
      const now = clock.date().getTime();
      if ([...states.values()].some((expiry) => Number(expiry) <= now))
        await releaseHolds({ kube, clock, signal }, await kube.list(NODES, signal), 'expired');
    },
  };
}
