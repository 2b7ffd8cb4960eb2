import type { NodeConfig } from '../api/formats/node-config.js';
import type { Architecture } from '../api/names.js';
import type { InstanceMetadata } from '../clients/aws/instance-metadata.js';
import type { Clock } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import type { Download } from '../clients/transfer/download.js';
import type { LoadedRuntimes } from './containerd/cri-status.js';
import type { Host } from './host.js';

/** What a join must know of `pinDigests`. */
export interface Pins {
  /** Whether a tag may not yet mean its pinned digest. It takes a second at most, and rejects only on an abort. */
  mustHoldPods(signal: AbortSignal): Promise<boolean>;
  /** Resolves once every pinned tag means its digest, however long that takes. */
  waitUntilApplied(signal: AbortSignal): Promise<void>;
}

/** The instance, and what every part of the agent works with. */
export interface AgentContext<C extends NodeConfig = NodeConfig> {
  config: C;
  architecture: Architecture;
  /** How the agent was started. */
  command: [nodejs: string, bundle: string, configPath: string];
  host: Host;
  metadata: InstanceMetadata;
  download: Download;
  /** Pulls and pins pause and the control plane's images, or else `only` these of the hooks'. */
  pullImages: (only?: string[]) => Promise<void>;
  pins: Pins;
  /** The runtimes that the running containerd has loaded. */
  loadedRuntimes: (signal: AbortSignal) => Promise<LoadedRuntimes>;
  clock: Clock;
  log: Log;
}

/** What each step of preparing is given. */
export interface PrepareContext<C extends NodeConfig = NodeConfig> extends AgentContext<C> {
  signal: AbortSignal;
}
