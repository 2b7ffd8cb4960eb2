import { errorMessage, KwarmError, rethrowIfFatal } from '../../api/errors.js';
import type { Applied } from '../../api/formats/cluster-record.js';
import { readFailedLaunches } from '../../aws/autoscaling/failed-launches.js';
import { type AutoScalingInstance, inspectInstances } from '../../aws/autoscaling/instances.js';
import type { Group } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { type Ec2Instance, ownedInstances } from '../../aws/compute/instances.js';
import { readReports, type StoredReport } from '../../content/reports.js';
import { isInService } from '../../pool/instance.js';
import type { FailedLaunch } from '../../pool/launches.js';
import { classifyWarmInstance, listMissingContent, predatesContent } from '../../pool/readiness.js';
import { type PoolSurvey, surveyPool } from '../../refresh/survey.js';
import { connect } from '../connect.js';
import { explainTimeouts } from '../logs/timeouts.js';
import { getTaggedGroupName } from '../group-tags.js';
import { type ClusterOptions, openCluster } from '../options.js';
import { createWaitContext } from '../wait-context.js';

/** All that AWS, the agents and `configBase` say of a group. */
export interface InspectedGroup {
  /** As in its manifest. */
  name: string;
  group: Group;
  instances: InspectedInstance[];
  /** The latest first. */
  failures: FailedLaunch[];
  /** Absent for a group without a pool, and after an error. */
  survey?: PoolSurvey;
  /** Why Auto Scaling did not describe the group's instances. None is listed then. */
  listingError?: unknown;
  /** Why the pool's content cannot be read. */
  contentError?: string;
}

export interface InspectedInstance extends AutoScalingInstance {
  freshness: Freshness;
  report?: StoredReport;
  /** Absent once EC2 has terminated it, which Auto Scaling is slow to notice. */
  ec2?: Ec2Instance;
}

export type Freshness = 'UpToDate' | 'Outdated' | 'Stale';

export async function connectToInspect(options: ClusterOptions): Promise<{ cloud: Cloud; applied: Applied }> {
  const state = await openCluster(options);
  const record = await state.read();
  const { applied } = record;
  if (!applied)
    throw new KwarmError(`Cluster ${state.name} has no instances yet. Create it with \`kwarm update cluster --yes\`.`);
  const { cloud } = await connect(state, record, applied, createWaitContext(options));
  return { cloud, applied };
}

/** An error that concerns one group is part of its result. `reports` also has those of abandoned launches. */
export async function inspectGroups(
  cloud: Cloud,
  groups: Group[],
): Promise<{ groups: InspectedGroup[]; reports: Map<string, StoredReport> }> {
  const listed = await readEach(groups, async (group) => [{ group, ...(await listGroup(cloud, group)) }]);
  const ids = new Set(listed.flatMap(({ instances }) => instances.map(({ id }) => id)));
  const [reports, inEc2] = await Promise.all([
    readReports(cloud, ids),
    ids.size > 0 ? ownedInstances(cloud) : undefined,
  ]);
  await explainTimeouts(cloud, listed, reports);
  const inspected = await readEach(listed, async (each): Promise<InspectedGroup[]> => {
    const name = getTaggedGroupName(each.group);
    const pool = each.group.WarmPoolConfiguration ? await readPool(cloud, name, each.instances, reports) : {};
    const instances = each.instances.map((instance) => {
      const report = reports.get(instance.id);
      const freshness = judgeFreshness(instance, report, pool.survey);
      return { ...instance, freshness, report, ec2: inEc2?.get(instance.id) };
    });
    return [{ ...each, ...pool, name, instances }];
  });
  return { groups: inspected, reports };
}

async function listGroup(
  cloud: Cloud,
  group: Group,
): Promise<{ instances: AutoScalingInstance[]; failures: FailedLaunch[]; listingError?: unknown }> {
  try {
    const [instances, failures] = await Promise.all([
      inspectInstances(cloud, group),
      readFailedLaunches(cloud, group.AutoScalingGroupName),
    ]);
    return { instances, failures };
  } catch (error) {
    rethrowIfFatal(cloud, error);
    return { instances: [], failures: [], listingError: error };
  }
}

async function readPool(
  cloud: Cloud,
  name: string,
  instances: AutoScalingInstance[],
  reports: Map<string, StoredReport>,
): Promise<Pick<InspectedGroup, 'survey' | 'contentError'>> {
  const ids = instances.map(({ id }) => id);
  try {
    return { survey: await surveyPool(cloud.configBase, name, ids, { reports }) };
  } catch (error) {
    rethrowIfFatal(cloud, error);
    return { contentError: errorMessage(error) };
  }
}

/** An instance on its way in or out is never outdated: it is expected to lack content. */
function judgeFreshness(instance: AutoScalingInstance, report?: StoredReport, survey?: PoolSurvey): Freshness {
  const { state, staleness } = instance;
  if (staleness) return 'Stale';
  // A serving node runs no warm-ups.
  if (isInService(instance))
    return survey && listMissingContent({ ...survey, warmUp: [] }, report).length > 0 ? 'Outdated' : 'UpToDate';
  if (state.phase !== 'parked') return 'UpToDate';
  // Where the content cannot be read, nothing shows that the instance holds it.
  if (!survey) return 'Outdated';
  if (predatesContent(survey, report)) return 'Stale';
  return classifyWarmInstance({ state, isStale: false }, report, survey) === 'ready' ? 'UpToDate' : 'Outdated';
}
