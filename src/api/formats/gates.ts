import { listPhaseHooks } from './hook-phases.js';
import type { NodeConfig } from './node-config.js';

/**
 * Where a machine image starts containerd and kubelet on every boot, user data makes each wait for a file that the agent
 * writes. The files are under /run, so every boot begins with the gates shut.
 */
export const GATES = { containerd: '/run/kwarm/containerd-gate', kubelet: '/run/kwarm/kubelet-gate' };

/** The path and the text of the drop-in by which systemd skips each start of a unit until the gate is open. */
export function buildGateDropIn(unit: string, gate: keyof typeof GATES): [path: string, text: string] {
  // With `Wants`, no unit is held without an agent to let it go, even if a power cut ends the user data early.
  const text = `[Unit]\nConditionPathExists=${GATES[gate]}\nWants=kwarm-agent.service\n`;
  return [`/etc/systemd/system/${unit}.d/kwarm-gate.conf`, text];
}

/** Whether the agent has something to do on every boot before containerd starts. */
export function holdsContainerd(config: Pick<NodeConfig, 'volumeMounts' | 'hooks'>): boolean {
  return config.volumeMounts !== undefined || listPhaseHooks(config, 'early').length > 0;
}
