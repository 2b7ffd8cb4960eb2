import { readdir, rm } from 'node:fs/promises';
import { errorMessage } from '../../../api/errors.js';
import { type Clock, MINUTE } from '../../../clients/clock.js';
import type { Log } from '../../../clients/journal.js';
import { DRAIN_LIMIT_MS, isDrained } from '../../../kube/notice.js';
import type { Host } from '../../host.js';
import type { NoticePublisher } from '../../notices/notice-publisher.js';
import { retryTask } from '../../retry.js';
import { Credentials } from './credentials.js';

export interface PoolReturnOptions {
  host: Host;
  notices: Pick<NoticePublisher, 'publishUntil'>;
  /** Stops and removes every sandbox and container, and keeps the images. */
  removePods(signal: AbortSignal): Promise<void>;
  clock: Clock;
  log: Log;
}

/** Holds the id of the boot in which the return began. */
const MARKER = '/var/lib/kwarm/leaving';
/** By folder: the entries that belong to pods, or to the Node that was. */
const LEFTOVERS = {
  '/var/lib/kubelet': /^(pods|plugins|plugins_registry|device-plugins|pod-resources|checkpoints|\w+_state)$/,
  '/var/log': /^(pods|containers)$/,
  // The next Node may have another range, and must not look ready before its network is.
  '/etc/cni/net.d': /kwarm-kubenet|cilium|calico|^10-aws\./,
  // Calico's plugin takes its `nodename` for a sign that calico-node has started.
  '/var/lib': /^calico$/,
};

/** A worker's way from the cluster back into the pool. Once begun, it is finished on whatever boot comes next. */
export class PoolReturn {
  private readonly credentials: Credentials;

  constructor(private readonly options: PoolReturnOptions) {
    this.credentials = new Credentials(options.host);
  }

  /** Does nothing on an instance that has not joined. It reboots once, and resolves only after that. */
  async leave(signal: AbortSignal): Promise<void> {
    const { host } = this.options;
    const boot = await host.bootId();
    const begunIn = await host.read(MARKER);
    if (begunIn !== undefined && begunIn !== boot) return this.clearDisk(signal);
    if (begunIn === undefined && !(await this.credentials.hasKey())) return;
    await host.write(MARKER, boot);
    await this.drainAndReboot(signal);
  }

  /** The controller removes the Node on this notice, and lets AWS park the instance. */
  async deregister(signal: AbortSignal): Promise<void> {
    const { host, notices, log } = this.options;
    if ((await host.read(MARKER)) === undefined) return;
    if (await this.credentials.areValid()) await notices.publishUntil('LeftCluster', MINUTE, signal);
    await this.credentials.erase();
    await rm(host.path(MARKER));
    await host.flush(['/var/lib'], signal);
    log.info('Left the cluster');
  }

  /** For an instance that is called into service before it has left. */
  async finish(signal: AbortSignal): Promise<void> {
    if ((await this.options.host.read(MARKER)) === undefined) return;
    await this.leave(signal);
    await this.deregister(signal);
  }

  /**
   * Only a reboot undoes every mount, link, rule and eBPF program, whichever plugin made it. It is also the one way to
   * have kubelet stop the DaemonSets' pods in order.
   */
  private async drainAndReboot(signal: AbortSignal): Promise<never> {
    const { host, notices, clock, log } = this.options;
    if (await this.credentials.areValid())
      await notices.publishUntil('ReturnToPool', DRAIN_LIMIT_MS, signal, isDrained);
    log.info('Rebooting to clear the state of the pods and their network');
    await host.run('systemctl', ['reboot'], signal);
    await clock.sleep(5 * MINUTE, signal);
    throw new Error('The instance has not rebooted');
  }

  /** Since the reboot kubelet has not run, so no volume is mounted under these folders. */
  private async clearDisk(signal: AbortSignal): Promise<void> {
    const { host, clock, log } = this.options;
    try {
      await retryTask(() => this.options.removePods(signal), {
        task: 'remove the pods',
        attempts: 3,
        clock,
        log,
        signal,
      });
    } catch (error) {
      signal.throwIfAborted();
      // A network plugin may need its own pod for this. Nothing runs in such a sandbox, and kubelet collects it.
      log.warn(errorMessage(error));
    }
    for (const [folder, pattern] of Object.entries(LEFTOVERS)) {
      const names = await readdir(host.path(folder)).catch(() => []);
      for (const name of names.filter((each) => pattern.test(each))) {
        await rm(host.path(`${folder}/${name}`), { recursive: true, force: true });
      }
    }
  }
}
