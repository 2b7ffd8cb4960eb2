import { errorMessage } from '../../api/errors.js';
import type { StoredReport } from '../../content/reports.js';
import { DAY, MINUTE } from '../../clients/clock.js';
import { isInService } from '../../pool/instance.js';
import { type EffectiveContent, listMissingArtifacts, listWarmUpFailures } from '../../pool/readiness.js';
import { describeShortage, isScalingOut, isShortLaunch } from '../../pool/shortage.js';
import { desiredPoolSize } from '../../pool/size.js';
import { findLaunchSuspension } from '../../pool/suspension.js';
import type { InspectedGroup, InspectedInstance } from './inspect.js';

const MAX_ERRORS = 5;
/** Once the pool has refilled. Scripts stop on an error, so it must not last as long as the report. */
const FAILED_WAKE_ERROR_MS = 60 * MINUTE;
const NO_WORKLOAD_IMAGES =
  "The workloads' images have never been read; run `kwarm rolling-update warmpool --yes` with access to the API";

/** What is wrong with a pool now, the gravest first. `parked` are its parked instances that still exist. */
export function describePoolErrors(
  pool: InspectedGroup,
  parked: InspectedInstance[],
  reports: Map<string, StoredReport>,
  now: Date,
  spareError?: string,
): string | null {
  const { group, survey, listingError, contentError } = pool;
  // AWS launches nothing for a full pool, so no success would ever supersede the failure of a change that was undone.
  const isShort = parked.length < desiredPoolSize(group);
  const needsRefresh = isShort || parked.some(({ freshness }) => freshness !== 'UpToDate');
  const refreshError = needsRefresh ? survey?.lastError : undefined;
  const causes = [
    ...(isShort || isScalingOut(pool) ? findLaunchFailure(pool, reports) : []),
    ...findInstanceErrors(pool, parked),
    ...findWarmUpFailures(pool, parked),
  ];
  // A refresh quotes its canary, and the instances of a pool mostly fail alike.
  const distinct = causes.filter(
    ({ reason }, index) => !refreshError?.includes(reason) && causes.findIndex((c) => c.reason === reason) === index,
  );
  const errors = [
    listingError === undefined ? undefined : errorMessage(listingError),
    contentError,
    findLaunchSuspension(group)?.message,
    describeFailedWakes(pool, now, isShort ? DAY : FAILED_WAKE_ERROR_MS),
    refreshError,
    ...distinct.map(({ subject, reason }) => `${subject}: ${reason}`),
    spareError && `Spare nodes: ${spareError}`,
    survey?.content?.published.daemonSetsFor && !survey.content.fromWorkloads ? NO_WORKLOAD_IMAGES : undefined,
    ...(survey?.dropped ?? []).map(describeDroppedImage),
    ...(survey?.content?.fromWorkloads?.errors ?? []),
  ].filter((error) => error !== undefined);
  const more = errors.length > MAX_ERRORS ? [`and ${errors.length - MAX_ERRORS} more`] : [];
  return [...errors.slice(0, MAX_ERRORS), ...more].join('; ') || null;
}

/** The parked instances that EC2 had no room to start, in the last `period` milliseconds. */
export function describeFailedWakes({ failures }: InspectedGroup, now: Date, period = DAY): string | undefined {
  const [latest, ...earlier] = failures
    .filter(isShortLaunch)
    .filter(({ isFromPool, at }) => isFromPool && now.getTime() - at.getTime() < period);
  if (!latest) return undefined;
  const instance = latest.instanceId ? `The parked instance ${latest.instanceId}` : 'A parked instance';
  const others = earlier.length > 0 ? `, like ${earlier.length} before it,` : '';
  const time = latest.at.toISOString().replace(/:\d+\.\d+/, '');
  return `${instance}${others} could not start at ${time} and was terminated: ${describeShortage(latest)}`;
}

interface Cause {
  subject: string;
  reason: string;
}

function findLaunchFailure({ failures }: InspectedGroup, reports: Map<string, StoredReport>): Cause[] {
  const failure = failures.find(({ isSuperseded, isFromPool, shortage }) => !isSuperseded && !(isFromPool && shortage));
  if (!failure) return [];
  if (isShortLaunch(failure)) return [{ subject: 'A launch failed', reason: describeShortage(failure) }];
  const { instanceId, reason } = failure;
  if (!instanceId) return [{ subject: 'A launch failed', reason }];
  // AWS knows only that the launch was abandoned, and the agent knows why.
  const report = reports.get(instanceId);
  return [{ subject: `The launch of ${instanceId} failed`, reason: (report?.phase && report.reason) ?? reason }];
}

/** What a ready instance last reported no longer matters, and once it is stopped it cannot take it back. */
function findInstanceErrors({ instances, survey }: InspectedGroup, parked: InspectedInstance[]): Cause[] {
  return [
    ...instances.filter(({ state }) => state.phase === 'warming'),
    ...parked.filter(({ freshness }) => freshness !== 'UpToDate'),
    // kubelet pulls a missing image for a pod, but only the agent fetches an artifact.
    ...instances.filter((each) => isInService(each) && survey && listMissingArtifacts(survey, each.report).length > 0),
  ].flatMap(({ id, report }) => {
    const reason = report?.reason ?? (report?.diskPressure ? 'its disk is too full to run pods' : undefined);
    return reason ? [{ subject: id, reason }] : [];
  });
}

/** One for each warm-up, since its output differs between instances. */
function findWarmUpFailures({ survey }: InspectedGroup, parked: InspectedInstance[]): Cause[] {
  return (survey?.warmUp ?? []).flatMap((warmUp) => {
    const content = { wanted: [], artifacts: survey?.artifacts, warmUp: [warmUp] };
    const causes = parked.flatMap(({ id, report }) =>
      listWarmUpFailures(content, report).map((reason) => ({ subject: id, reason })),
    );
    return causes.slice(0, 1);
  });
}

function describeDroppedImage({ image, failure }: EffectiveContent['dropped'][number]): string {
  const subject = image.workloads.length > 0 ? `${image.workloads.join(', ')}: ` : 'The earlier tag ';
  return `${subject}${image.name} is left out: ${failure.reason}`;
}
