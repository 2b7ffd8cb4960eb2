import { GATES, holdsContainerd } from '../../api/formats/gates.js';
import { MINUTE, SECOND } from '../../clients/clock.js';
import { poll, pollUntil } from '../../clients/poll.js';
import type { PrepareContext } from '../context.js';
import type { Host } from '../host.js';
import { CONTAINERD, readJournalTail, systemctl } from '../prepare/services.js';

/**
 * On every boot nodeadm writes a marker, restarts containerd, waits for it, and restarts kubelet. It would cut short a
 * daemon that ran earlier. So the agent opens a daemon's gate, and starts it only if nodeadm's own start was skipped.
 * Nothing here waits for nodeadm-run.service, which lasts until kubelet runs.
 */

const MARKER = '/run/nodeadm/init';
const SOCKET = '/run/containerd/containerd.sock';
const KUBELET_ENVIRONMENT = '/etc/eks/kubelet/environment';
const UNITS = ['nodeadm-config.service', 'nodeadm-run.service'];

const POLL_INTERVAL = SECOND / 20;
const FAILURE_CHECK_INTERVAL = 5 * SECOND;
/** nodeadm itself retries EC2's API for ten minutes. */
const TIMEOUT_MINUTES = 15;
/** Within this, nodeadm has taken its next step. It polls four times a second. */
const STEP_SECONDS = 1;

export async function releaseContainerd(context: PrepareContext): Promise<void> {
  const { config, host } = context;
  if (!holdsContainerd(config)) return;
  await host.update(GATES.containerd, '');
  if (host.exists(MARKER)) await systemctl(context, 'start', '--no-block', CONTAINERD);
}

/** Resolves once kubelet has been started, by nodeadm or by this. */
export async function releaseKubelet(context: PrepareContext): Promise<void> {
  const { host, clock, signal } = context;
  await host.update(GATES.kubelet, '');
  if (!host.exists(MARKER) || !host.exists(SOCKET)) {
    await waitForContainerd(context);
    await clock.sleep(STEP_SECONDS * SECOND, signal);
  }
  await systemctl(context, 'start', 'kubelet.service');
}

export async function waitForContainerd(context: PrepareContext): Promise<void> {
  await waitForNodeadm(context);
  await pollUntil(context, STEP_SECONDS, () => Promise.resolve(context.host.exists(SOCKET)), POLL_INTERVAL);
  // This joins the start that is under way, and so returns when containerd is ready.
  await context.host.run('systemctl', ['start', CONTAINERD], context.signal).catch(async (cause: unknown) => {
    throw new Error(`containerd does not start: ${await readJournalTail(context, CONTAINERD)}`, { cause });
  });
}

/** Resolves once nodeadm has written all of its files on this boot. */
export async function waitForNodeadm(context: PrepareContext): Promise<void> {
  let checkedAt = 0;
  for await (const { elapsed } of poll(context, { timeout: TIMEOUT_MINUTES * MINUTE, interval: POLL_INTERVAL })) {
    if (context.host.exists(MARKER)) return;
    if (elapsed - checkedAt < FAILURE_CHECK_INTERVAL) continue;
    checkedAt = elapsed;
    await rejectFailedUnits(context);
  }
  throw new Error(`nodeadm has not run in ${TIMEOUT_MINUTES} minutes; see \`systemctl list-jobs\``);
}

export async function readNodeName(host: Host): Promise<string> {
  const name = /--hostname-override=([^\s"]+)/.exec((await host.read(KUBELET_ENVIRONMENT)) ?? '')?.[1];
  if (!name) throw new Error(`${KUBELET_ENVIRONMENT} does not name the Node`);
  return name;
}

async function rejectFailedUnits(context: PrepareContext): Promise<void> {
  const { host, signal } = context;
  if (!host.has('nodeadm')) {
    throw new Error('The machine image has no nodeadm. Use one that is built on the EKS-optimised Amazon Linux 2023');
  }
  for (const unit of UNITS) {
    if (await host.succeeds('systemctl', ['is-failed', unit], signal))
      throw new Error(`${unit} failed: ${await readJournalTail(context, unit, /error|fatal|fail/i)}`);
  }
}
