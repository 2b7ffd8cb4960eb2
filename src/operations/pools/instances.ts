import { readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, withEmptyCache } from '../../aws/cloud.js';
import { REPORT_RETENTION_MS, type StoredReport } from '../../content/reports.js';
import { matchesImage } from '../../pool/content.js';
import type { FailedLaunch } from '../../pool/launches.js';
import { listMissingArtifacts, listMissingImages, listWarmUpFailures } from '../../pool/readiness.js';
import type { PoolSurvey } from '../../refresh/survey.js';
import type { ClusterOptions } from '../options.js';
import { connectToInspect, type Freshness, type InspectedGroup } from './inspect.js';
import { type InspectedInstance, inspectGroups } from './inspect.js';

export interface InstanceStatus {
  /** Absent for a launch that failed before EC2 made an instance. */
  id?: string;
  group: string;
  /** Auto Scaling's lifecycle state; or `Abandoned` or `Failed`, for a launch that is over. */
  state: string;
  /** Absent once it is gone. */
  status?: Freshness;
  /** False if it needs replacing: it is stale, or parked and outdated. A serving instance pulls what it lacks. */
  upToDate?: boolean;
  machineType?: string;
  zone?: string;
  /** When it was first launched, in ISO 8601. Stopping and starting it does not change this. */
  launchedAt?: string;
  /** How many of the group's current images it holds. Absent where its report does not tell. */
  imagesPulled?: number;
  imagesWanted?: number;
  /** How many of the group's current artifacts it holds. Absent where the group has none. */
  artifactsFetched?: number;
  artifactsWanted?: number;
  secondsToWarm?: number;
  /** What went wrong. */
  reason?: string;
}

/** Gives a function that lists the cluster's instances afresh at each call: live, warm, and lately abandoned. */
export async function createInstanceLister(options: ClusterOptions): Promise<() => Promise<InstanceStatus[]>> {
  const { cloud } = await connectToInspect(options);
  return () => listInstances(withEmptyCache(cloud));
}

export async function listInstances(cloud: Cloud): Promise<InstanceStatus[]> {
  const { groups, reports } = await inspectGroups(cloud, await readOwnedGroups(cloud));
  // A list that lacked a group's instances would pass for complete.
  const unlisted = groups.find(({ listingError }) => listingError);
  if (unlisted) throw unlisted.listingError;

  const present = groups.flatMap((group) => group.instances.map((each) => toInstanceStatus(group, each)));
  const ids = new Set(present.map(({ id }) => id));
  const superseded = new Set(
    groups.flatMap(({ failures }) => failures.filter((each) => each.isSuperseded).map((each) => each.instanceId)),
  );
  const abandoned = [...reports]
    .filter(([id]) => !ids.has(id) && !superseded.has(id))
    .flatMap(([id, { group, ...report }]): InstanceStatus[] =>
      // If a launch's report cannot be read, AWS's reason for the failure is shown instead.
      group === undefined ? [] : [{ id, group, state: 'Abandoned', ...getWarmingProgress(report) }],
    );
  const explained = new Set([...present, ...abandoned].map(({ id }) => id));
  const unexplained = groups.flatMap(({ name, failures }) =>
    listFailedLaunchStatuses(
      name,
      failures.filter(({ instanceId = '' }) => !explained.has(instanceId)),
    ),
  );
  const sortKey = ({ group, state, id = '' }: InstanceStatus): string => `${group} ${state} ${id}`;
  return [...present.sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1)), ...abandoned, ...unexplained];
}

function toInstanceStatus({ name, survey, contentError }: InspectedGroup, instance: InspectedInstance): InstanceStatus {
  const { id, state, freshness, machineType, zone, report, ec2 } = instance;
  const isParked = state.phase === 'parked';
  return {
    id,
    group: name,
    state: state.name,
    status: freshness,
    upToDate: isParked ? freshness === 'UpToDate' : freshness !== 'Stale',
    machineType,
    zone: zone || undefined,
    ...(report && {
      ...getWarmingProgress(report),
      ...countCurrentImages(report, survey),
      ...countArtifacts(report, survey),
    }),
    // toJSON gives null for a time that is out of range, which a report may hold.
    launchedAt: (ec2?.launchedAt ?? new Date(report?.bootedAt ?? NaN)).toJSON() || undefined,
    reason:
      report?.reason ??
      findImageFailure(report, survey) ??
      (survey && listWarmUpFailures(survey, report)[0]) ??
      contentError,
  };
}

/** A stopped instance counted its images against the content of its day. */
function countCurrentImages(report: StoredReport, survey?: PoolSurvey): Partial<InstanceStatus> {
  if (!survey?.content || !report.phase) return {};
  const { wanted } = survey;
  // The agent of 0.1.0 says how many images it pulled, but not which.
  const isUnknown = !report.images && Boolean(report.imagesPulled);
  const imagesPulled = isUnknown ? undefined : wanted.length - listMissingImages(wanted, report).length;
  return { imagesPulled, imagesWanted: wanted.length };
}

function countArtifacts(report: StoredReport, survey?: PoolSurvey): Partial<InstanceStatus> {
  if (!survey?.artifacts?.length || !report.phase) return {};
  const artifactsWanted = survey.artifacts.length;
  return { artifactsFetched: artifactsWanted - listMissingArtifacts(survey, report).length, artifactsWanted };
}

/** A failure of an image that has since left the content no longer matters. */
function findImageFailure(report?: StoredReport, survey?: PoolSurvey): string | undefined {
  const images = survey?.content?.images ?? [];
  return report?.imageFailures?.find(({ image }) => images.some((each) => matchesImage(each, image)))?.reason;
}

/** AWS repeats a failing launch for as long as it fails, so each reason is shown once. */
function listFailedLaunchStatuses(group: string, failures: FailedLaunch[]): InstanceStatus[] {
  return failures
    .filter(({ at, isSuperseded }) => !isSuperseded && Date.now() - at.getTime() < REPORT_RETENTION_MS)
    .filter(({ reason }, index, all) => all.findIndex((other) => other.reason === reason) === index)
    .map(({ instanceId, reason }) => ({ id: instanceId, group, state: 'Failed', reason }));
}

function getWarmingProgress({
  imagesPulled,
  imagesWanted,
  secondsToWarm,
  reason,
}: StoredReport): Partial<InstanceStatus> {
  return { imagesPulled, imagesWanted, secondsToWarm, reason };
}
