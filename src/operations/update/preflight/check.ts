import type { Finding } from '../../../api/finding.js';
import type { Cloud } from '../../../aws/cloud.js';
import type { Plan } from '../../../engine/plan.js';
import type { ClusterState } from '../../../state/cluster-state.js';
import type { ClusterOptions } from '../../options.js';
import type { GroupImpact } from '../impact/impact.js';
import type { Observed } from '../observed.js';

/** For all the checks together. */
export const CHECK_TIMEOUT_MS = 10_000;

export interface PreflightContext extends Pick<Observed, 'modelContext' | 'inventory' | 'machines'> {
  state: ClusterState;
  cloud: Cloud;
  plan: Plan<Cloud>;
  impact: GroupImpact[];
  /** Aborts shortly before the time is up, so that a check can still give what it has found. */
  signal: AbortSignal;
  onEvent?: ClusterOptions['onEvent'];
}

export interface PreflightCheck {
  /** Completes "... could not be checked". */
  subject: string;
  /** An error for what is certain to fail, and a notice for what may. It looks only at what the update changes. */
  run(context: PreflightContext): Promise<Finding[]>;
}

/** The same time limit, for a check that another command makes. */
export function limitCheckTime(interrupt: AbortSignal | undefined): AbortSignal {
  // Node.js 20 may collect the signal of `AbortSignal.timeout` while only `any` refers to it.
  const timeout = new AbortController();
  setTimeout(() => timeout.abort(), CHECK_TIMEOUT_MS).unref();
  return AbortSignal.any([timeout.signal, ...(interrupt ? [interrupt] : [])]);
}

/** For findings that hold only under a condition, which each then starts with. */
export function toNotices(condition: string, findings: Finding[]): Finding[] {
  return findings.map((finding) => ({ ...finding, severity: 'notice', message: `${condition}, ${finding.message}` }));
}
