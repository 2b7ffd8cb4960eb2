import { raceAbort } from '../../../api/abort.js';
import { isBug, errorMessage } from '../../../api/errors.js';
import type { Finding } from '../../../api/finding.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import type { ClusterState } from '../../../state/cluster-state.js';
import type { ClusterOptions } from '../../options.js';
import type { Observed } from '../observed.js';
import { artifactCheck } from './artifacts.js';
import { quotaCheck, zoneCheck } from './capacity.js';
import { type PreflightCheck, CHECK_TIMEOUT_MS, type PreflightContext } from './check.js';
import { imageCheck } from './images.js';

const CHECKS: PreflightCheck[] = [imageCheck, artifactCheck, zoneCheck, quotaCheck];

/** The share of the time after which the checks are asked to stop. */
const SOFT_TIMEOUT_SHARE = 0.95;

/** The notices of the runs that passed, by what they checked. */
export type PreflightResults = Map<string, string[]>;

/** Runs the checks, unless they have passed for the same manifests and pins. */
export async function runPreflightOnce(
  {
    modelContext,
    inventory,
    machines,
    resolved,
    cloud,
    plan,
    impact,
  }: Observed & Pick<PreflightContext, 'cloud' | 'plan' | 'impact'>,
  state: ClusterState,
  { signal, onEvent, preflights }: ClusterOptions & { preflights?: PreflightResults },
): Promise<string[]> {
  const key = JSON.stringify([
    modelContext.cluster,
    modelContext.groups,
    resolved.machineImages,
    resolved.digests,
    resolved.artifacts,
  ]);
  const notices =
    preflights?.get(key) ??
    (await runPreflight({ modelContext, inventory, machines, cloud, plan, impact, state, signal, onEvent }));
  preflights?.set(key, notices);
  return notices;
}

/** Rejects an update that is certain to fail. Returns notices of what could not be checked. */
export async function runPreflight(
  { signal: interrupt, ...context }: Omit<PreflightContext, 'signal'> & { signal?: AbortSignal },
  checks = CHECKS,
  timeoutMs = CHECK_TIMEOUT_MS,
): Promise<string[]> {
  const [stop, end] = [new AbortController(), new AbortController()];
  const timers = [
    setTimeout(() => stop.abort(), timeoutMs * SOFT_TIMEOUT_SHARE),
    setTimeout(() => end.abort(), timeoutMs),
  ];
  const orInterrupt = ({ signal }: AbortController): AbortSignal =>
    AbortSignal.any(interrupt ? [signal, interrupt] : [signal]);
  const unchecked: string[] = [];
  const run = (check: PreflightCheck): Promise<Finding[]> =>
    raceAbort(check.run({ ...context, signal: orInterrupt(stop) }), orInterrupt(end)).catch((error: unknown) => {
      if (isBug(error)) throw error;
      const reason = stop.signal.aborted ? `no answer within ${timeoutMs / 1000} s` : errorMessage(error);
      unchecked.push(`${check.subject} could not be checked: ${reason}`);
      return [];
    });

  try {
    const findings = (await Promise.all(checks.map(run))).flat();
    interrupt?.throwIfAborted();
    return [...throwOnErrors(findings.map(withSkipChecksHint)), ...unchecked];
  } finally {
    timers.forEach(clearTimeout);
    stop.abort();
  }
}

function withSkipChecksHint(finding: Finding): Finding {
  if (finding.severity !== 'error') return finding;
  return { ...finding, message: `${finding.message} (--skip-checks applies it anyway)` };
}
