import type { NodeConfig } from '../../api/formats/node-config.js';
import type { PrepareContext } from '../context.js';
import type { KernelSettings } from './kernel.js';
import type { PlacedFile } from './transaction.js';

/** How an instance gets containerd and kubelet. Its role chooses, since a machine image may bring its own. */
export interface NodePrograms<C extends NodeConfig> {
  /** What the programs need, and the machine image may lack. */
  kernel: KernelSettings;
  /** Mounts the volumes, and adds what they lack. It runs on every boot, so it does nothing where all is there. */
  install(context: PrepareContext<C>): Promise<void>;
  /** Runs once for each node config. */
  configure(context: PrepareContext<C>): Promise<ProgramSettings>;
  /** On a later boot. Starts containerd, or lets the machine image start it. */
  start(context: PrepareContext<C>): Promise<void>;
  /** After `start` or `restart`, resolves once containerd runs. */
  waitForContainerd(context: PrepareContext<C>): Promise<void>;
  /** Runs on every boot, after the hooks. Rejects if pods could not start. */
  ensureUsable(context: PrepareContext<C>): Promise<void>;
}

/** These take effect together with the node config's other files, or not at all. */
export interface ProgramSettings {
  files: PlacedFile[];
  /** The units that run on those files, and so must stop if the files are taken back. */
  units: string[];
  /** Installs the packages, among other things. It comes after the files, which may name the repositories. */
  setUpHost(): Promise<void>;
  /** Like `start`, and containerd then runs with the files. */
  restart(): Promise<void>;
  /** Comes after the hooks, which may have configured containerd too. Rejects if the result cannot run pods. */
  finish(): Promise<void>;
}
