import { expect, test } from 'vitest';
import { MINUTE, systemClock as clock } from '../../../src/clients/clock.js';
import { Job } from '../../../src/nodeup/content/job.js';
import { PermanentError } from '../../../src/nodeup/retry.js';
import { fakeTime, recordingLog } from '../fakes.js';

test.for([
  [undefined, [5, 5, 5, 5, 5, 5]],
  [60 * MINUTE, [5, 10, 20, 40, 60, 60]],
])('with the longest pause %s, failed rounds are about so many minutes apart: %j', async ([maxPause, pauses]) => {
  const pass = fakeTime();
  const starts = [];
  const attempt = async () => {
    starts.push(clock.now() / MINUTE);
    throw new PermanentError('corrupt');
  };
  const job = new Job({}, { task: 'fetch', attempt, maxPause, onChange: () => {}, clock, log: recordingLog() });
  while (starts.length <= pauses.length) {
    job.startIfDue();
    await pass(15);
  }
  const ratios = pauses.map((pause, index) => (starts[index + 1] - starts[index]) / pause);
  expect(ratios.filter((ratio) => ratio < 0.7 || ratio > 1.35)).toEqual([]);
});
