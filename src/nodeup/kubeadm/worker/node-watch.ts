import { KEY_ANNOTATION } from '../../../api/formats/join.js';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import { type Clock, SECOND } from '../../../clients/clock.js';
import type { Log } from '../../../clients/journal.js';
import { repeat } from '../../../clients/repeat.js';
import { withJitter } from '../../../clients/retry.js';
import type { Kube } from '../../../kube/client.js';
import { objectPath, type Node, NODES, withFieldSelector } from '../../../kube/objects.js';
import type { Pins } from '../../context.js';
import type { Host } from '../../host.js';
import type { KubeletNode } from '../kubelet/kubelet.js';
import { configureBridge } from '../kubelet/kubenet.js';
import { readdressPods } from '../kubelet/pod-addresses.js';
import { Credentials } from './credentials.js';
import { createPinSignaller } from './pin-signal.js';

export interface NodeWatchOptions {
  config: KubeadmNodeConfig;
  host: Host;
  /** The API, as this node's kubelet. */
  kube: Kube;
  pins: Pins;
  clock: Clock;
  log: Log;
}

/**
 * Keeps the instance and its Node in step until the signal aborts. A restore of etcd can put an earlier Node of the
 * same name in its place, with another pod range and another key.
 */
export function watchOwnNode(options: NodeWatchOptions, self: KubeletNode, signal: AbortSignal): Promise<void> {
  const { kube, clock, log } = options;
  const signalPins = createPinSignaller(options, signal);
  const watch = async (): Promise<void> => {
    for await (const { type, object } of kube.watch(withFieldSelector(NODES, `metadata.name=${self.name}`), signal)) {
      if (type === 'DELETED') continue;
      signalPins(object);
      if (await configureBridge(options, object, self.address)) await readdressPods(options, object, signal);
      await recordKey(options, object, signal);
    }
  };
  return repeat({ clock, log, signal }, 'watch the Node', watch, () => withJitter(3 * SECOND));
}

/** The controller renews only the key that the Node names. Only a holder of the node's credentials can write it. */
async function recordKey(
  { host, kube, log }: NodeWatchOptions,
  { metadata }: Node,
  signal: AbortSignal,
): Promise<void> {
  const fingerprint = await new Credentials(host).fingerprint();
  if (metadata.annotations?.[KEY_ANNOTATION] === fingerprint) return;
  await kube.patch(
    objectPath(NODES, metadata.name),
    { metadata: { annotations: { [KEY_ANNOTATION]: fingerprint } } },
    signal,
  );
  log.info("Updated the Node's key fingerprint, which was that of another key");
}
