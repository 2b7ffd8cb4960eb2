import type { StoredReport } from '../../content/reports.js';
import type { Launch } from '../../pool/history/launch.js';
import type { Shortage } from '../../pool/launches.js';

/** Reasons are free text, some of it from instances. A label gets only one of these words. */

const BY_AGENT = {
  bootstrap: /^The agent did not start/,
  disk: /disk is full|not fit on the disk|under disk pressure/,
  image: /^Cannot pull /,
  artifact: /^Cannot fetch /,
  join: /refuses the join|kubelet has not reported/,
  setup: /./,
};

const SHORTAGES = ['capacity', 'quota', 'reservation'] satisfies Shortage[];
const HOOK_TIMEOUT = /Heartbeat Timeout|timed out/i;

const BY_CONDITION = {
  roll: /^KwarmReplacement$/,
  termination: /^KwarmTermination$/,
  reuse: /^KwarmReturnToPool$/,
  spot: /^Kwarm(SpotInterruption|RebalanceRecommendation)$/,
  maintenance: /^KwarmMaintenance/,
};

export const LAUNCH_CAUSES = [...Object.keys(BY_AGENT), ...SHORTAGES, 'refused', 'timeout', 'other'];
export const DRAIN_CAUSES = [...Object.keys(BY_CONDITION), 'other'];

/** AWS knows only that a launch was abandoned, and the agent knows why. */
export function classifyLaunchFailure(launch: Launch, report: StoredReport | undefined): string {
  const { instanceId, failure = '', shortage } = launch;
  if (shortage || instanceId === undefined) return shortage ?? 'refused';
  const agentReason = report?.phase === 'abandoned' ? report.reason : undefined;
  return match(BY_AGENT, agentReason) ?? (HOOK_TIMEOUT.test(failure) ? 'timeout' : 'other');
}

/** The bootstrap script tries for minutes before it gives up, and AWS may stop an instance that no hook holds sooner. */
export function hasFailedToWarm({ phase, reason = '' }: StoredReport = {}): boolean {
  return phase === 'abandoned' || phase === 'failed' || BY_AGENT.bootstrap.test(reason);
}

/** Takes the reason of the Node's condition. */
export function classifyDrain(reason: string | undefined): string {
  return match(BY_CONDITION, reason) ?? 'other';
}

function match(patterns: Record<string, RegExp>, text = ''): string | undefined {
  return Object.entries(patterns).find(([, pattern]) => pattern.test(text))?.[0];
}
