import { errorMessage } from '../api/errors.js';
import { MINUTE, systemClock } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import { backoff } from '../clients/retry.js';
import type { Kube } from '../kube/client.js';
import { listAndWatch } from '../kube/list-and-watch.js';
import { type Node, NODES } from '../kube/objects.js';

export interface NodeLoop {
  /** Completes "Cannot …". */
  task: string;
  /** `sync` runs when this changes for any Node, and when a Node comes or goes. */
  getState(node: Node): string;
  /** `states` is what the watch has seen, by name, and may lag. */
  sync(signal: AbortSignal, states: ReadonlyMap<string, string>): Promise<void>;
  /** The milliseconds until the next run, if nothing changes. Default: a minute. */
  interval?(): number | undefined;
  /** Follows whatever else `sync` depends on, until the signal aborts. `wake` makes `sync` run. */
  watch?(wake: () => void, signal: AbortSignal): Promise<void>;
}

interface LoopState {
  loop: NodeLoop;
  states: Map<string, string>;
  change: AbortController;
}

const RESYNC_MS = MINUTE;

/**
 * Runs each loop's `sync`, one at a time: on a change, at its interval, and sooner after a failure.
 * The loops share one watch. It ends with the signal.
 */
export async function runNodeLoops(loops: NodeLoop[], kube: Kube, log: Log, signal: AbortSignal): Promise<void> {
  const runs = loops.map((loop): LoopState => ({ loop, states: new Map(), change: new AbortController() }));
  const warn = (task: string, error: unknown) => {
    if (!signal.aborted) log.warn(`Cannot ${task}: ${errorMessage(error)}`);
  };

  /** `node` is undefined when the Node has been deleted. */
  function observe(name: string, node?: Node): void {
    for (const { loop, states, change } of runs) {
      const state = node && loop.getState(node);
      if (states.get(name) !== state) change.abort();
      if (state === undefined) states.delete(name);
      else states.set(name, state);
    }
  }

  async function watch(): Promise<void> {
    await listAndWatch({ kube, clock: systemClock, log }, NODES, { subject: 'Nodes', observe }, signal);
    for (const { change } of runs) change.abort();
  }

  async function repeat(run: LoopState): Promise<void> {
    const { loop, states } = run;
    let failures = 0;
    while (!signal.aborted) {
      run.change = new AbortController();
      try {
        await loop.sync(signal, states);
        failures = 0;
      } catch (error) {
        warn(loop.task, error);
        failures += 1;
      }
      const interval = failures > 0 ? backoff(failures, RESYNC_MS) : loop.interval?.();
      await systemClock.sleep(interval ?? RESYNC_MS, run.change.signal).catch(() => undefined);
    }
  }

  const ownWatches = runs.flatMap((run) => run.loop.watch?.(() => run.change.abort(), signal) ?? []);
  await Promise.all([watch(), ...ownWatches, ...runs.map(repeat)]);
}
