import { expect, test } from 'vitest';
import { createDrainMetricsLoop } from '../../../src/controller/metrics/drains.js';
import { Metrics } from '../../../src/controller/metrics/metrics.js';
import { virtualClock } from '../../virtual-clock.js';
import { scrapeNonZero } from './series.js';

const condition = (type, reason) => ({ type, status: 'True', reason, lastTransitionTime: new Date(0).toISOString() });
const draining = (reason = 'KwarmTermination') => [condition('DrainInProgress', reason)];
const drained = (reason = 'KwarmTermination') => [...draining(reason), condition('Drained', reason)];
const count = (cause, outcome) => ({ [`kwarm_drains_total{cause="${cause}",outcome="${outcome}"}`]: 1 });

/** Shows the loop one Node's conditions every ten seconds, and gives the metrics. `undefined` is its deletion. */
async function follow(...steps) {
  const [metrics, clock] = [new Metrics(), virtualClock()];
  const loop = createDrainMetricsLoop({ metrics, clock });
  for (const conditions of steps) {
    await loop.sync(undefined, new Map(conditions && [['i-1', loop.getState({ status: { conditions } })]]));
    await clock.sleep(10_000);
  }
  return scrapeNonZero(metrics, /^kwarm_\w+(total|sum|progress|drain_seconds)\b/);
}

test.for([
  [
    'a drain that completes counts once, with its time',
    [[], draining(), drained(), drained(), undefined],
    { ...count('termination', 'completed'), kwarm_drain_duration_seconds_sum: 20 },
  ],
  ["a roll's drain counts too, however quick", [[], drained('KwarmReplacement')], count('roll', 'completed')],
  ['a Node that goes with its pods', [draining('KwarmSpotInterruption'), undefined], count('spot', 'interrupted')],
  ['a drain that is called off', [draining('KwarmMaintenanceDue'), []], count('maintenance', 'cancelled')],
  ["a node's own reason is no label", [draining('x y z'), []], count('other', 'cancelled')],
  ['a Node that was drained before this leader began is not counted', [undefined, drained(), drained(), undefined], {}],
  [
    'a drain in progress has its age from its Node',
    [undefined, undefined, draining()],
    { kwarm_drains_in_progress: 1, kwarm_longest_drain_seconds: 20 },
  ],
])('%s', async ([, steps, expected]) => {
  expect(await follow(...steps)).toEqual(expected);
});
