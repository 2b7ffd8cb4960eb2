import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listContentImages } from '../../src/pool/content.js';
import { parseLifecycleState } from '../../src/pool/lifecycle.js';
import { classifyWarmInstance, dropFailedImages, listMissingImages } from '../../src/pool/readiness.js';

const CONTENT = listContentImages(
  { images: ['app:1'] },
  { images: [{ name: 'chat:1', workloads: ['Deployment a/chat'] }] },
);

const failure = (image, at, more) => ({ image, reason: `failed at ${at}`, at, ...more });
const failed = (image, at, more) => ({ phase: 'warm', imageFailures: [failure(image, at, more)] });
const pulled = (name, pulledAt) => ({ phase: 'warm', images: [{ name, pulledAt }] });
const holding = (...names) => ({ images: names.map((name) => ({ name })) });

test.for([
  ['an optional image fails', [failed('chat:1', 5)], ['chat:1']],
  ['it fails under another spelling', [failed('docker.io/library/chat:1', 5)], ['chat:1']],
  ['a required image fails', [failed('app:1', 5)], []],
  ['an image that has left the content fails', [failed('chat:0', 5)], []],
  ['it is pulled after the failure', [failed('chat:1', 5), pulled('chat:1', 6)], []],
  ['it was pulled before the failure', [failed('chat:1', 5), pulled('chat:1', 4)], ['chat:1']],
  ['it is pulled, and fails again', [failed('chat:1', 5), pulled('chat:1', 6), failed('chat:1', 7)], ['chat:1']],
  ["only kubelet pulls it, perhaps with a pod's secret", [failed('chat:1', 5), pulled('chat:1')], ['chat:1']],
  ['it does not fit a warm instance', [failed('chat:1', 5, { doesNotFit: true })], ['chat:1']],
  ['it does not fit a serving node', [{ ...failed('chat:1', 5, { doesNotFit: true }), phase: 'in-service' }], []],
])('when %s, the content drops what it should', ([, reports, expected]) => {
  expect(dropFailedImages(CONTENT, reports).dropped.map(({ image }) => image.name)).toEqual(expected);
});

test('the failure of an instance that is gone still counts, and the latest failure gives the reason', () => {
  expect(dropFailedImages(CONTENT, [failed('chat:1', 5)], [failure('chat:1', 9)])).toMatchObject({
    wanted: [{ name: 'app:1' }],
    dropped: [{ image: { workloads: ['Deployment a/chat'] }, failure: { reason: 'failed at 9' } }],
  });
});

test('whatever the reports say and in any order, the same images are wanted, with every required one', () => {
  const report = fc
    .tuple(fc.constantFrom(failed, pulled), fc.constantFrom('app:1', 'chat:1', 'not an image'), fc.nat(5))
    .map(([make, name, at]) => make(name, at));
  const property = fc.property(fc.array(report), (reports) => {
    const { wanted, dropped } = dropFailedImages(CONTENT, reports);
    expect([...wanted, ...dropped.map(({ image }) => image)]).toEqual(CONTENT);
    expect(wanted).toContain(CONTENT[0]);
    expect(dropFailedImages(CONTENT, reports.toReversed()).wanted).toEqual(wanted);
  });
  fc.assert(property, { seed: 1 });
});

test('an image that is spelled anew is not missing', () => {
  expect(listMissingImages(CONTENT, holding('docker.io/library/app:1'))).toMatchObject([{ name: 'chat:1' }]);
});

test.for([
  ['holds the content', 'Warmed:Stopped', false, holding('app:1', 'chat:1'), 'ready'],
  ['holds more than the content', 'Warmed:Running', false, holding('app:0', 'app:1', 'chat:1'), 'ready'],
  ['lacks an image', 'Warmed:Hibernated', false, holding('app:1'), 'outdated'],
  ['has not reported', 'Warmed:Stopped', false, undefined, 'outdated'],
  ['has a full disk', 'Warmed:Stopped', false, { ...holding('app:1', 'chat:1'), diskPressure: true }, 'outdated'],
  ['is stale, whatever it holds', 'Warmed:Stopped', true, holding('app:1', 'chat:1'), 'stale'],
  ['is on its way in', 'Warmed:Pending:Proceed', true, holding('app:1', 'chat:1'), 'warming'],
  ['is on its way out', 'Warmed:Terminating', false, holding('app:1', 'chat:1'), undefined],
  ['is in service', 'InService', false, holding('app:1', 'chat:1'), undefined],
])('an instance that %s is classified as such', ([, state, isStale, report, expected]) => {
  expect(classifyWarmInstance({ state: parseLifecycleState(state), isStale }, report, { wanted: CONTENT })).toBe(
    expected,
  );
});
