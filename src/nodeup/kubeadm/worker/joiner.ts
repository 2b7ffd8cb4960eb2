import { errorMessage } from '../../../api/errors.js';
import { PORTS } from '../../../api/names.js';
import type { InstanceMetadata } from '../../../clients/aws/instance-metadata.js';
import { MINUTE, SECOND } from '../../../clients/clock.js';
import { createFailureLogger } from '../../../clients/repeat.js';
import { gentleBackoff, withJitter, retry } from '../../../clients/retry.js';
import { objectPath, type Node, NODES } from '../../../kube/objects.js';
import { configureKubelet, type KubeletNode, startKubelet } from '../kubelet/kubelet.js';
import { configureBridge, masquerade } from '../kubelet/kubenet.js';
import { readRequired } from '../../metadata.js';
import { retryTask } from '../../retry.js';
import { Credentials } from './credentials.js';
import { type RequestJoin, JoinRefusedError } from './join-request.js';
import { type NodeWatchOptions, watchOwnNode } from './node-watch.js';

export interface JoinerOptions extends NodeWatchOptions {
  metadata: InstanceMetadata;
  requestJoin: RequestJoin;
}

// Long enough for Auto Scaling's reads to catch up, and for the Node of an earlier join to stop being Ready.
const REFUSAL_TIMEOUT = 2 * MINUTE;
const KUBELET_TIMEOUT = 3 * MINUTE;

/** Makes a worker a Node, and keeps it one. */
export class Joiner {
  private readonly credentials: Credentials;

  constructor(private readonly options: JoinerOptions) {
    this.credentials = new Credentials(options.host);
  }

  /** Resolves once a worker's kubelet has reported on this boot. Background tasks run until the signal aborts. */
  async join(signal: AbortSignal): Promise<void> {
    const { config, host, log } = this.options;
    const self = await this.identify(signal);
    await Promise.all([configureKubelet(config, self, host), masquerade(this.options, signal)]);
    if ((await this.credentials.state(this.options.clock.date())) === 'none')
      await this.requestCertificates(self, signal);
    await startKubelet(host, signal);
    await this.waitForKubelet(self, signal);
    log.info(`Joined the cluster as ${self.name}`);
    this.stayJoined(self, signal).catch(() => undefined);
    void watchOwnNode(this.options, self, signal);
  }

  private async requestCertificates({ name }: KubeletNode, signal: AbortSignal): Promise<void> {
    const { pins, requestJoin } = this.options;
    const publicKey = await this.credentials.publicKey();
    // Asked for each attempt, since the pins may change while the control plane is away. A renewal asks too: it creates
    // the Node if that is gone.
    const attempt = async () =>
      requestJoin({ name, publicKey, ...((await pins.mustHoldPods(signal)) && { holdPods: true }) }, signal);
    await this.credentials.save(await this.callControlPlane('join', signal, attempt));
  }

  /** Only time in which the API answers counts against kubelet. */
  private async waitForKubelet(self: KubeletNode, signal: AbortSignal): Promise<void> {
    const { host, clock } = this.options;
    const boot = await host.bootId();
    for (let waited = 0; waited < KUBELET_TIMEOUT;) {
      let countedFrom = 0;
      const node = await this.callControlPlane('read the Node', signal, () => {
        countedFrom = clock.now();
        return this.readNode(self, signal);
      });
      if (!node) {
        await this.rejoin(self, signal);
        countedFrom = clock.now();
      } else if ((await configureBridge(this.options, node, self.address)) && node.status?.nodeInfo?.bootID === boot)
        return;
      const pause = waited < 5 * SECOND ? SECOND / 10 : SECOND;
      await clock.sleep(pause, signal);
      waited += clock.now() - countedFrom;
    }
    throw new Error('kubelet has not reported, or the Node has no pod range; `kwarm logs` shows its last lines');
  }

  /** It rejects only when the signal aborts. */
  private async stayJoined(self: KubeletNode, signal: AbortSignal): Promise<void> {
    const { clock, log } = this.options;
    let wasMissing = false;
    for (;;) {
      await clock.sleep(withJitter(2 * MINUTE), signal);
      try {
        if ((await this.credentials.state(this.options.clock.date())) !== 'fresh') await this.renew(self, signal);
        const node = await this.readNode(self, signal);
        // Not at the first check: a Node is often deleted just before its instance is.
        if (!node && wasMissing) {
          await this.rejoin(self, signal);
          await this.waitForKubelet(self, signal);
        }
        wasMissing = !node && !wasMissing;
      } catch (error) {
        signal.throwIfAborted();
        log.warn(errorMessage(error));
      }
    }
  }

  private async rejoin(self: KubeletNode, signal: AbortSignal): Promise<void> {
    this.options.log.warn(`The Node ${self.name} is gone; joining again`);
    await this.renew(self, signal);
  }

  private async renew(self: KubeletNode, signal: AbortSignal): Promise<void> {
    await this.requestCertificates(self, signal);
    await startKubelet(this.options.host, signal);
  }

  private readNode({ name }: KubeletNode, signal: AbortSignal): Promise<Node | undefined> {
    return this.options.kube.get(objectPath(NODES, name), signal);
  }

  private async identify(signal: AbortSignal): Promise<KubeletNode> {
    const { config, metadata, clock, log } = this.options;
    const read = (path: string) =>
      retryTask(() => readRequired(metadata, path, signal), { task: `read ${path}`, clock, log, signal });
    const [name, address, type] = await Promise.all([
      read('instance-id'),
      read('local-ipv4'),
      config.podLimits?.maxPodsByType && read('instance-type'),
    ]);
    return { name, address, type, server: `https://${config.api.host}:${PORTS.apiFront}` };
  }

  /** Waits for a control plane for as long as it takes, but gives up on one that keeps refusing. */
  private callControlPlane<T>(task: string, signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
    const { clock, log } = this.options;
    const logFailure = createFailureLogger({ log, signal }, task);
    let refusedFor = 0;
    return retry({ clock, signal }, attempt, (error, failures) => {
      signal.throwIfAborted();
      const pause = Math.min(gentleBackoff(failures), 5 * SECOND);
      refusedFor = error instanceof JoinRefusedError ? refusedFor + pause : 0;
      if (refusedFor > REFUSAL_TIMEOUT) throw error;
      logFailure(error);
      return withJitter(pause);
    });
  }
}
