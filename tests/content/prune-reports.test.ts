import { expect, test, vi } from 'vitest';
import { REPORT_FOLDERS, reportKey } from '../../src/api/names.js';
import { DAY } from '../../src/clients/clock.js';
import { pruneOldReports } from '../../src/content/prune-reports.js';

test.for([
  [6, []],
  [8, ['logs i-1', 'latest i-2', 'abandoned i-2', 'logs i-2']],
  [36, ['logs i-1', 'latest i-2', 'abandoned i-2', 'logs i-2', 'scaleouts i-2']],
])('after %i days, of a living i-1 and a gone i-2, these are removed: %j', async ([days, expected]) => {
  const keys = ['i-1', 'i-2'].flatMap((id) => REPORT_FOLDERS.map((folder) => reportKey(folder, `ROLE:${id}`)));
  const configBase = { objects: async () => keys.map((key) => ({ key, modified: 0 })), remove: vi.fn() };
  await pruneOldReports(configBase, async () => ['i-1'], days * DAY);
  const removed = configBase.remove.mock.calls.flat(2);
  expect(removed.map((key) => key.replace(/reports\/(\w+)\/ROLE:(.*)\.\w+/, '$1 $2'))).toEqual(expected);
});
