import { type Clock, SECOND } from '../../clients/clock.js';
import { findCondition, type Node } from '../../kube/objects.js';
import type { NodeLoop } from '../node-loop.js';
import { classifyDrain } from './causes.js';
import type { DrainOutcome, Metrics } from './metrics.js';

const AGE_INTERVAL = 15 * SECOND;

/**
 * Counts drains by the Nodes' conditions, and so also those of the CLI. It counts only changes that it sees, so a new
 * leader does not count again what the last one did.
 */
export function createDrainMetricsLoop({ metrics, clock }: { metrics: Metrics; clock: Clock }): NodeLoop {
  let previous = new Map<string, string>();
  let isDraining = false;

  function measureAge(state: string): number {
    const { phase, since } = parseState(state);
    const age = (clock.date().getTime() - since) / SECOND;
    return phase === 'draining' && age > 0 ? age : 0;
  }

  /** `after` is undefined once the Node is gone. */
  function countChange(before: string, after: string | undefined): void {
    const [was, is] = [parseState(before), parseState(after ?? '')];
    if (is.phase === was.phase) return;
    if (is.phase === 'drained') {
      metrics.drains.inc({ cause: is.cause, outcome: 'completed' satisfies DrainOutcome });
      metrics.drainSeconds.observe(measureAge(before));
    } else if (was.phase === 'draining') {
      const outcome: DrainOutcome = after === undefined ? 'interrupted' : 'cancelled';
      metrics.drains.inc({ cause: was.cause, outcome });
    }
  }

  return {
    task: 'count drains',
    getState: formatState,
    interval: () => (isDraining ? AGE_INTERVAL : undefined),
    sync(_, states) {
      for (const [name, before] of previous) countChange(before, states.get(name));
      previous = new Map(states);
      const ages = [...states.values()].filter((state) => parseState(state).phase === 'draining').map(measureAge);
      isDraining = ages.length > 0;
      metrics.drainsInProgress.set(ages.length);
      metrics.longestDrain.set(Math.max(0, ...ages));
      return Promise.resolve();
    },
  };
}

function formatState(node: Node): string {
  const [drained, draining] = ['Drained', 'DrainInProgress'].map((type) => findCondition(node, type));
  if (drained?.status === 'True') return `drained ${classifyDrain(drained.reason)}`;
  if (draining?.status !== 'True') return '';
  return `draining ${classifyDrain(draining.reason)} ${Date.parse(draining.lastTransitionTime ?? '')}`;
}

function parseState(state: string): { phase: string; cause: string; since: number } {
  const [phase = '', cause = '', since] = state.split(' ');
  return { phase, cause, since: Number(since) };
}
