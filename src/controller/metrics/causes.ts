import type { StoredReport } from '../../content/reports.js';
import type { Launch } from '../../pool/history/launch.js';

/** Reasons are free text, some of it from instances. A label gets only one of these words. */

const BY_AGENT = {
  bootstrap: /^The agent did not start/,
  disk: /disk is full|not fit on the disk|under disk pressure/,
  image: /^Cannot pull /,
  artifact: /^Cannot fetch /,
  join: /refuses the join|kubelet has not reported/,
  setup: /./,
};

const BY_AWS = {
  capacity: /Insufficient\w*Capacity|(not have sufficient|insufficient|no Spot) .*capacity/i,
  quota: /LimitExceeded|CountExceeded|vCPU limit|quota/i,
  timeout: /Heartbeat Timeout|timed out/i,
};

const BY_CONDITION = {
  roll: /^KwarmReplacement$/,
  termination: /^KwarmTermination$/,
  reuse: /^KwarmReturnToPool$/,
  spot: /^Kwarm(SpotInterruption|RebalanceRecommendation)$/,
  maintenance: /^KwarmMaintenance/,
};

export const LAUNCH_CAUSES = [...Object.keys(BY_AGENT), ...Object.keys(BY_AWS), 'refused', 'other'];
export const DRAIN_CAUSES = [...Object.keys(BY_CONDITION), 'other'];

/** AWS knows only that a launch was abandoned, and the agent knows why. */
export function classifyLaunchFailure({ instanceId, failure }: Launch, report: StoredReport | undefined): string {
  const agentReason = report?.phase === 'abandoned' ? report.reason : undefined;
  return match(BY_AGENT, agentReason) ?? match(BY_AWS, failure) ?? (instanceId === undefined ? 'refused' : 'other');
}

/** Takes the reason of the Node's condition. */
export function classifyDrain(reason: string | undefined): string {
  return match(BY_CONDITION, reason) ?? 'other';
}

function match(patterns: Record<string, RegExp>, text = ''): string | undefined {
  return Object.entries(patterns).find(([, pattern]) => pattern.test(text))?.[0];
}
