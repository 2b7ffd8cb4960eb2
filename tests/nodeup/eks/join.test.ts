import { rm } from 'node:fs/promises';
import { expect, test, vi } from 'vitest';
import { KubeError } from '../../../src/kube/client.js';
import { hasJoined, join } from '../../../src/nodeup/eks/join.js';
import { eksMachine, NAME } from './fake-eks-machine.js';

const nodeOfBoot = (bootID) => ({ metadata: { name: NAME }, status: { nodeInfo: { bootID } } });

async function joining() {
  const fake = await eksMachine();
  const { machine, on } = fake;
  const pins = { mustHoldPods: vi.fn(async () => false), waitUntilApplied: vi.fn(async () => undefined) };
  const read = vi.fn(async () => nodeOfBoot('first'));
  const starts = [];
  on(/start kubelet/, () => void starts.push(machine.clock.now()));
  return { ...fake, pins, read, starts, join: () => join({ ...machine, pins }, { read }) };
}

test('before nodeadm has run, the gate opens at once, and nodeadm gets the first start of kubelet', async () => {
  const { join, at, isOpen, starts, runNodeadmAndContainerd } = await joining();
  let wasOpen;
  at(0, () => (wasOpen = isOpen('kubelet')));
  at(4, runNodeadmAndContainerd);
  await join();
  expect({ wasOpen, starts }).toEqual({ wasOpen: true, starts: [5000] });
});

test('where nodeadm is waiting for kubelet, as in a running pool, nothing comes before its start', async () => {
  const { join, commands, starts, runNodeadmAndContainerd } = await joining();
  await runNodeadmAndContainerd();
  await join();
  expect({ commands, starts }).toEqual({ commands: ['systemctl start kubelet.service'], starts: [0] });
});

test('under pinDigests the gate stays shut until the tags mean their digests, but not after a reboot', async () => {
  const { join, host, pins, isOpen, runNodeadmAndContainerd } = await joining();
  const whileWaiting = [];
  pins.mustHoldPods.mockResolvedValue(true);
  pins.waitUntilApplied.mockImplementation(async () => void whileWaiting.push(isOpen('kubelet') || hasJoined(host)));
  await runNodeadmAndContainerd();
  await join();
  await rm(host.path('/run/kwarm'), { recursive: true });
  await join();
  expect({ whileWaiting, isOpen: isOpen('kubelet') }).toEqual({ whileWaiting: [false], isOpen: true });
});

test("a join ends only when this boot's kubelet has reported", async () => {
  const { join, read, runNodeadmAndContainerd } = await joining();
  await runNodeadmAndContainerd();
  read
    .mockResolvedValueOnce(undefined)
    .mockRejectedValueOnce(new Error('reset'))
    .mockResolvedValueOnce(nodeOfBoot('0'));
  await join();
  expect(read).toHaveBeenCalledTimes(4);
});

test.each([
  [() => undefined, 'kubelet has not reported'],
  [() => Promise.reject(new KubeError(401, 'Unauthorized')), "Unauthorized. The instance's role needs an access entry"],
  [() => Promise.reject(new Error('timed out')), "timed out. Check that the instance's subnet and security groups"],
])('a join that fails gives its cause (%#)', async (answer, cause) => {
  const { join, read, runNodeadmAndContainerd } = await joining();
  await runNodeadmAndContainerd();
  read.mockImplementation(answer);
  await expect(join()).rejects.toThrow(`The instance has not joined in 5 minutes: ${cause}`);
});
