import { expect, test } from 'vitest';
import { DAY } from '../../src/clients/clock.js';
import { readReports } from '../../src/content/reports.js';

const REPORT = { formatVersion: 1, group: 'gpu', phase: 'warm', imagesPulled: 1, imagesWanted: 1, bootedAt: 0 };

const stored = (folder, id, more) => ({
  key: `reports/${folder}/ROLE:${id}.json`,
  text: JSON.stringify(REPORT),
  size: 100,
  modified: Date.now(),
  ...more,
});

function read(objects, ...present) {
  const configBase = {
    objects: async (under) => objects.filter(({ key }) => key.startsWith(under)),
    read: async (key) => objects.find((object) => object.key === key && !object.isGone),
  };
  return readReports({ configBase }, new Set(present));
}

test('the reports are those of the given instances, and of launches abandoned in the last week', async () => {
  const objects = [
    stored('latest', 'i-1'),
    stored('latest', 'i-2'),
    stored('latest', 'i-3', { isGone: true }),
    stored('abandoned', 'i-4'),
    stored('abandoned', 'i-5', { modified: Date.now() - 8 * DAY }),
  ];
  expect(Object.fromEntries(await read(objects, 'i-1', 'i-3'))).toEqual({ 'i-1': REPORT, 'i-4': REPORT });
});

test.for([
  ['after', 1000, 'warm'],
  ['before', -1000, 'abandoned'],
  ['in the same second as', 0, 'abandoned'],
])('of an instance that was warm %s its attempt to abandon, the later report counts', async ([, delay, phase]) => {
  const modified = Date.now();
  const objects = [
    stored('abandoned', 'i-1', { modified, text: JSON.stringify({ ...REPORT, phase: 'abandoned' }) }),
    stored('latest', 'i-1', { modified: modified + delay }),
  ];
  expect((await read(objects, 'i-1')).get('i-1').phase).toBe(phase);
});

test('of many abandoned launches, only the latest fifty are read', async () => {
  const now = Date.now();
  const objects = Array.from({ length: 60 }, (_, age) => stored('abandoned', `i-${age}`, { modified: now - age }));
  const reports = await read(objects.toReversed());
  expect([...reports.keys()]).toEqual(Array.from({ length: 50 }, (_, age) => `i-${age}`));
});

test.for([
  ['is not JSON', { text: '{' }],
  ['has a field of the wrong type', { text: JSON.stringify({ ...REPORT, images: ['app:1'] }) }],
  ['is huge', { size: 10_000_000 }],
])('a report that %s gives only a reason', async ([, more]) => {
  const reports = await read([stored('latest', 'i-1', more)], 'i-1');
  expect(reports.get('i-1')).toEqual({ reason: expect.stringContaining('damaged') });
});

test('a poll reads only the reports that have changed since the last', async () => {
  const objects = [stored('latest', 'i-1', { etag: 'a' }), stored('latest', 'i-2', { etag: 'a' })];
  const reads = [];
  const configBase = {
    objects: async (under) => objects.filter(({ key }) => key.startsWith(under)),
    read: async (key) => objects.find((object) => object.key === key && reads.push(object)),
  };
  await readReports({ configBase }, new Set(['i-1', 'i-2']));
  objects[1] = stored('latest', 'i-2', { etag: 'b', text: JSON.stringify({ ...REPORT, phase: 'in-service' }) });
  const reports = await readReports({ configBase }, new Set(['i-1', 'i-2']));
  expect({ phases: [...reports.values()].map(({ phase }) => phase), reads: reads.slice(2) }).toEqual({
    phases: ['warm', 'in-service'],
    reads: [objects[1]],
  });
});
