import type { AutoScalingClient, Instance } from '@aws-sdk/client-auto-scaling';
import { DescribeAutoScalingGroupsCommand, DescribeLifecycleHooksCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeScalingActivitiesCommand, paginateDescribeWarmPool } from '@aws-sdk/client-auto-scaling';
import type { EC2Client } from '@aws-sdk/client-ec2';
import type { WorkloadContent } from '../api/formats/warm-content.js';
import { LAUNCH_HOOK } from '../api/names.js';
import { readInstanceStates } from '../clients/aws/instance-states.js';
import { collect } from '../clients/aws/paging.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import type { Clock } from '../clients/clock.js';
import { isWarm, parseInstance } from '../pool/instance.js';
import { listFailedLaunches, RECENT_ACTIVITIES } from '../pool/launches.js';
import { hasPool, type PoolSnapshot } from '../pool/snapshot.js';
import { type PoolSurvey, surveyPool } from './survey.js';

export interface PoolClients {
  autoScaling: AutoScalingClient;
  ec2: EC2Client;
  configBase: Pick<S3Folder, 'keys' | 'objects' | 'read' | 'write'>;
  clock: Clock;
}

export interface PoolNames {
  /** The manifest's. */
  name: string;
  autoScalingGroup: string;
}

export type ObservedPool = PoolSnapshot & PoolSurvey;

type Listing = Pick<PoolSnapshot, 'group' | 'instances'>;

/** With `fromWorkloads`, the pool is judged as if that were published. */
export async function observePool(
  clients: PoolClients,
  names: PoolNames,
  signal?: AbortSignal,
  fromWorkloads?: WorkloadContent,
): Promise<ObservedPool> {
  const { autoScaling, ec2, configBase } = clients;
  const { autoScalingGroup: AutoScalingGroupName } = names;
  const options = { abortSignal: signal };
  // First, so that the record knows of any settings that it shows, and a parked instance has its last report.
  const { group, instances } = await listPool(autoScaling, AutoScalingGroupName, signal);
  const ids = instances.map(({ id }) => id);
  const warmIds = instances.filter(isWarm).map(({ id }) => id);
  const activitiesCall = new DescribeScalingActivitiesCommand({ AutoScalingGroupName, MaxRecords: RECENT_ACTIVITIES });
  const [states, activities, hooks] = await Promise.all([
    readInstanceStates(ec2, warmIds, signal),
    hasPool(group) ? autoScaling.send(activitiesCall, options) : undefined,
    hasPool(group) ? autoScaling.send(new DescribeLifecycleHooksCommand({ AutoScalingGroupName }), options) : undefined,
  ]);
  // Last, so that a failed launch has its agent's reason.
  const survey = await surveyPool(configBase, names.name, ids, { fromWorkloads });
  return {
    ...survey,
    group,
    instances,
    terminated: new Set(warmIds.filter((id) => ['shutting-down', 'terminated'].includes(states.get(id)?.state ?? ''))),
    failedLaunches: listFailedLaunches(activities?.Activities ?? []),
    hasLaunchHook: hooks?.LifecycleHooks?.some(({ LifecycleHookName }) => LifecycleHookName === LAUNCH_HOOK) ?? false,
    refreshSurge: survey.content?.published.refreshSurge ?? '100%',
  };
}

export async function listPool(
  client: AutoScalingClient,
  AutoScalingGroupName: string,
  abortSignal?: AbortSignal,
): Promise<Listing> {
  const group = await describeGroup(client, AutoScalingGroupName, abortSignal);
  const warm = hasPool(group) ? await listWarmInstances(client, AutoScalingGroupName, abortSignal) : [];
  // One that a scale-out is taking may be in both lists. It must not pass for parked.
  const all = [...warm, ...(group.Instances ?? [])].map(parseInstance);
  return { group, instances: [...new Map(all.map((instance) => [instance.id, instance])).values()] };
}

export function listWarmInstances(
  client: AutoScalingClient,
  AutoScalingGroupName: string,
  abortSignal?: AbortSignal,
): Promise<Instance[]> {
  const pages = paginateDescribeWarmPool({ client, pageSize: 50 }, { AutoScalingGroupName }, { abortSignal });
  return collect(pages, (page) => page.Instances);
}

/** A group that is gone, or being deleted, has no pool. */
export async function describeGroup(
  client: AutoScalingClient,
  name: string,
  abortSignal?: AbortSignal,
): Promise<Listing['group'] & { Instances?: Parameters<typeof parseInstance>[0][] }> {
  const call = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
  const [group] = (await client.send(call, { abortSignal })).AutoScalingGroups ?? [];
  return group && !group.Status ? group : {};
}

/** Differs whenever the pool's size or any of its instances does. */
export function summarizeListing({ group, instances }: Listing): string {
  const warm = instances.filter(isWarm).map(({ id, state }) => `${id} ${state.name}`);
  return JSON.stringify([group.DesiredCapacity, group.MaxSize, group.WarmPoolConfiguration, warm.sort()]);
}
