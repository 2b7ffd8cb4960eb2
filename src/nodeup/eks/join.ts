import { errorMessage } from '../../api/errors.js';
import { GATES } from '../../api/formats/gates.js';
import { SECOND } from '../../clients/clock.js';
import { pollUntil } from '../../clients/poll.js';
import { hasStatus } from '../../kube/client.js';
import type { PrepareContext } from '../context.js';
import type { Host } from '../host.js';
import { releaseKubelet, waitForContainerd } from './nodeadm.js';
import type { OwnNode } from './own-node.js';

const JOINED = '/var/lib/kwarm/joined';
const TIMEOUT_MINUTES = 5;

/** Lets kubelet start, and resolves once it has reported on this boot. */
export async function join(context: PrepareContext, node: Pick<OwnNode, 'read'>): Promise<void> {
  const { host, pins, signal } = context;
  // A node cannot lift a taint, so the gate holds its pods back instead. One that has pods already must come back.
  if (!hasJoined(host) && (await pins.mustHoldPods(signal))) {
    await waitForContainerd(context);
    await pins.waitUntilApplied(signal);
  }
  await releaseKubelet(context);
  await host.update(JOINED, '');
  await waitForKubelet(context, node);
}

/** Whether kubelet may have run, on any boot. */
export function hasJoined(host: Host): boolean {
  return host.exists(GATES.kubelet) || host.exists(JOINED);
}

async function waitForKubelet(context: PrepareContext, ownNode: Pick<OwnNode, 'read'>): Promise<void> {
  const { host, clock, log, signal } = context;
  const boot = await host.bootId();
  let cause = '';
  const hasReported = async (): Promise<boolean> => {
    try {
      cause = 'kubelet has not reported; `kwarm logs` shows its last lines';
      return (await ownNode.read(signal))?.status?.nodeInfo?.bootID === boot;
    } catch (error) {
      signal.throwIfAborted();
      const advice = hasStatus(error, 401, 403)
        ? "The instance's role needs an access entry of type EC2_LINUX"
        : "Check that the instance's subnet and security groups let it reach the cluster's endpoint";
      cause = `${errorMessage(error)}. ${advice}`;
      return false;
    }
  };
  // kubelet takes about this long, and has better use for the CPU.
  await clock.sleep(SECOND, signal);
  if (!(await pollUntil(context, TIMEOUT_MINUTES * 60, hasReported, SECOND)))
    throw new Error(`The instance has not joined in ${TIMEOUT_MINUTES} minutes: ${cause}`);
  log.info('Joined the cluster');
}
