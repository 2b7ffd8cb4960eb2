import type { NodeConfig } from '../../api/formats/node-config.js';
import { BIN, type Host } from '../host.js';
import { resolveContainerdPaths } from './config.js';

type Settings = NodeConfig['containerd'];

/** kubelet's. */
export const NAMESPACE = 'k8s.io';

/** Runs containerd's own client, for what CRI cannot do. */
export function ctr(host: Host, settings: Settings, args: string[], signal: AbortSignal): Promise<string> {
  const [program, ...options] = ctrCommand(settings);
  return host.run(program, [...options, ...args], signal);
}

/** The start of a command line that acts on kubelet's images. */
export function ctrCommand(settings: Settings): [program: string, ...options: string[]] {
  // A machine image that brings its own containerd has ctr somewhere on the path.
  const program = settings.skipInstall ? 'ctr' : `${BIN}/ctr`;
  return [program, '--address', resolveContainerdPaths(settings).socket, '--namespace', NAMESPACE];
}
