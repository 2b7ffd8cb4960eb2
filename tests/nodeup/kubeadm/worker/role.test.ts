import { expect, test, vi } from 'vitest';
import { Host } from '../../../../src/nodeup/host.js';
import { workerRole } from '../../../../src/nodeup/kubeadm/worker/role.js';
import { CONFIG, recordingLog, temporaryFolder, untilTestEnds } from '../../fakes.js';

test('an instance that has never joined has no termination to announce', async () => {
  const [metadata, clock] = [{ read: vi.fn() }, { sleep: () => Promise.reject(new Error('it waits')) }];
  const host = new Host(undefined, await temporaryFolder());
  await workerRole({ config: CONFIG, host, metadata, clock, log: recordingLog() }, { config: {} }).handleTermination(
    untilTestEnds(),
  );
  expect(metadata.read).not.toHaveBeenCalled();
});
