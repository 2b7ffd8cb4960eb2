import { GATES } from '../../../src/api/formats/gates.js';
import { nodeadmPrograms } from '../../../src/nodeup/eks/programs.js';
import { createPreparer } from '../../../src/nodeup/prepare/prepare.js';
import { virtualClock } from '../../virtual-clock.js';
import { fakeMachine } from '../prepare/fake-machine.js';

export const NAME = 'ip-10-0-0-7.ec2.internal';

/** An instance of the EKS machine image, on which nodeadm has yet to run. `at` does something at a time, in seconds. */
export async function eksMachine(config = {}) {
  const fake = await fakeMachine({}, ['nodeadm', 'dnf']);
  const { machine, host, on } = fake;
  const { formatVersion, region, autoScalingGroup, kubelet } = machine.config;
  machine.config = { formatVersion, region, autoScalingGroup, kubelet, containerd: { skipInstall: true }, ...config };
  let events = [];
  machine.clock = virtualClock(async (now) => {
    const due = events.filter(([time]) => time <= now);
    events = events.filter(([time]) => time > now);
    for (const [, action] of due) await action();
  });
  on(/^systemctl is-failed/, new Error('inactive'));
  const runNodeadm = async () => {
    await host.write('/etc/eks/kubelet/environment', `NODEADM_KUBELET_ARGS=--hostname-override=${NAME} --v=2`);
    await host.write('/run/nodeadm/init', '');
  };
  return {
    ...fake,
    runNodeadm,
    runNodeadmAndContainerd: () => runNodeadm().then(() => host.write('/run/containerd/containerd.sock', '')),
    at: (seconds, action) => void events.push([seconds * 1000, action]),
    isOpen: (gate) => host.exists(GATES[gate]),
    prepare: () => createPreparer(machine, nodeadmPrograms, machine.signal)(),
  };
}
