import { existsSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { createAuthority, issueCertificate } from '../../../../src/api/certificates.js';
import { isDrained } from '../../../../src/kube/notice.js';
import { Host } from '../../../../src/nodeup/host.js';
import { Credentials } from '../../../../src/nodeup/kubeadm/worker/credentials.js';
import { PoolReturn } from '../../../../src/nodeup/kubeadm/worker/pool-return.js';
import { impatientClock, recordingLog, temporaryFolder, untilTestEnds } from '../../fakes.js';

const BOOT = '/proc/sys/kernel/random/boot_id';
const GOES = [
  '/var/lib/kubelet/pods/uid/volumes/token',
  '/var/lib/kubelet/cpu_manager_state',
  '/var/log/pods/app/0.log',
  '/etc/cni/net.d/10-kwarm-kubenet.conflist',
  '/etc/cni/net.d/10-aws.conflist',
  '/etc/cni/net.d/10-calico.conflist',
  '/etc/cni/net.d/calico-kubeconfig',
  '/var/lib/calico/nodename',
];
const STAYS = ['/var/lib/kubelet/kubeconfig', '/var/log/syslog', '/etc/cni/net.d/99-from-a-file-asset.conf'];
const authority = await createAuthority('kubernetes');

async function instance({ hasJoined = true } = {}) {
  const steps = [];
  const host = new Host(
    async (program, [first]) => void (program === 'systemctl' && steps.push(first)),
    await temporaryFolder(),
  );
  for (const path of [BOOT, ...GOES, ...STAYS]) await host.write(path, 'first');
  const credentials = new Credentials(host);
  if (hasJoined) {
    const request = { publicKey: await credentials.publicKey(), commonName: 'i-1', usage: 'client' };
    const client = await issueCertificate(authority, { ...request, notAfter: new Date(Date.now() + 1e9) }, new Date());
    await credentials.save({ client, server: client });
  }
  const publishUntil = vi.fn(async (notice) => void steps.push(notice));
  const removePods = vi.fn(async () => void steps.push('remove pods'));
  const poolReturn = new PoolReturn({
    host,
    notices: { publishUntil },
    removePods,
    clock: impatientClock,
    log: recordingLog(),
  });
  const signal = untilTestEnds();
  return {
    ...{ poolReturn, steps, publishUntil, removePods, signal },
    files: () => [...GOES, ...STAYS, '/var/lib/kubelet/pki'].filter((path) => existsSync(host.path(path))),
    /** The reboot never comes here, so the first half ends in that complaint. */
    async leaveAndReboot() {
      await expect(poolReturn.leave(signal)).rejects.toThrow('has not rebooted');
      await host.write(BOOT, 'second');
    },
  };
}

test('a node waits for its drain, reboots, cleans up, and only then gives up its Node and credentials', async () => {
  const { poolReturn, steps, publishUntil, files, signal, leaveAndReboot } = await instance();
  await leaveAndReboot();
  expect(publishUntil.mock.calls[0][3]).toBe(isDrained);
  await poolReturn.leave(signal);
  expect(files()).toEqual([...STAYS, '/var/lib/kubelet/pki']);
  await poolReturn.deregister(signal);
  await poolReturn.finish(signal);
  expect({ steps, files: files() }).toEqual({
    steps: ['ReturnToPool', 'reboot', 'remove pods', 'LeftCluster'],
    files: STAYS,
  });
});

test('nothing is removed in the boot in which volumes may be mounted, however often the agent starts', async () => {
  const { poolReturn, files, signal } = await instance();
  await expect(poolReturn.leave(signal)).rejects.toThrow('has not rebooted');
  await expect(poolReturn.finish(signal)).rejects.toThrow('has not rebooted');
  expect(files()).toEqual(expect.arrayContaining(GOES));
});

test('an instance that was parked half-way finishes before it joins, even if a sandbox will not go', async () => {
  const { poolReturn, removePods, files, signal, leaveAndReboot } = await instance();
  await leaveAndReboot();
  removePods.mockRejectedValue(new Error('the network plugin is not running'));
  await poolReturn.finish(signal);
  expect(files()).toEqual(STAYS);
});

test('a node that merely reboots in service keeps everything', async () => {
  const { poolReturn, steps, signal } = await instance();
  await poolReturn.finish(signal);
  expect(steps).toEqual([]);
});

test('an instance that has never joined has nothing to leave', async () => {
  const { poolReturn, steps, signal } = await instance({ hasJoined: false });
  for (const step of ['leave', 'deregister']) await poolReturn[step](signal);
  expect(steps).toEqual([]);
});
