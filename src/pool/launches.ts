import type { InstanceReport } from '../api/formats/instance-report.js';
import { type GroupInstance, isInLaunchHook } from './instance.js';

/** A scaling activity, as Auto Scaling describes it. */
export interface Activity {
  Description?: string;
  StatusCode?: string;
  StatusMessage?: string;
  StartTime?: Date;
  EndTime?: Date;
}

/** What EC2 had too little of: instances in the zone, the account's vCPU quota, or room in a reservation. */
export type Shortage = 'capacity' | 'quota' | 'reservation';

export interface FailedLaunch {
  /** Absent where EC2 never made the instance. */
  instanceId?: string;
  at: Date;
  reason: string;
  shortage?: Shortage;
  isIntoPool: boolean;
  /** AWS terminates a parked instance that fails to enter service. */
  isFromPool: boolean;
  /** Whether a later launch has got past what stopped this one. */
  isSuperseded: boolean;
}

export const RECENT_ACTIVITIES = 100;

/** An activity quotes EC2's message, and only sometimes its code. */
const SHORTAGES: [Shortage, RegExp][] = [
  ['quota', /VcpuLimitExceeded|vCPU limit|InstanceLimitExceeded|Max ?Spot ?Instance ?Count ?Exceeded/i],
  ['reservation', /ReservationCapacityExceeded|reservation does not have sufficient/i],
  [
    'capacity',
    /Insufficient ?(Instance)?Capacity|not have sufficient \S+ capacity|no Spot capacity|UnfulfillableCapacity/i,
  ],
];

/** Why a group's latest launches failed, according to AWS. This includes instances whose agent never reported. */
export function listFailedLaunches(activities: Activity[]): FailedLaunch[] {
  const launches = activities.filter(({ Description }) => Description?.startsWith('Launching'));
  return launches.flatMap((launch) => {
    const { StatusCode, Description = '', StatusMessage: reason = Description, StartTime: at } = launch;
    if (!at || (StatusCode !== 'Failed' && StatusCode !== 'Cancelled')) return [];
    const isSuperseded = launches.some((other) => supersedes(other, launch));
    const isIntoPool = Description.includes('into warm pool');
    const [instanceId, shortage] = [findLaunchedInstanceId(launch), findShortage(launch)];
    return [{ instanceId, at, reason, shortage, isIntoPool, isFromPool: isFromPool(launch), isSuperseded }];
  });
}

/**
 * Says what an agent is doing, if one is preparing any of these instances. The report can be trusted during the launch
 * hook, since AWS ends a launch whose heartbeats stop.
 */
export function describeLaunchProgress(
  instances: GroupInstance[],
  reports: Map<string, Partial<InstanceReport>>,
): string | undefined {
  for (const { id } of instances.filter(isInLaunchHook)) {
    const { phase, imagesPulled = 0, imagesWanted = 0 } = reports.get(id) ?? {};
    if (phase !== 'preparing') continue;
    return imagesWanted > 0 ? `${id} has ${imagesPulled} of ${imagesWanted} images` : `${id} is being prepared`;
  }
  return undefined;
}

function supersedes(launch: Activity, failure: Activity): boolean {
  if (!(Number(launch.StartTime) > Number(failure.EndTime ?? failure.StartTime))) return false;
  // Starting a parked instance does not show that a new one can be launched.
  if (isFromPool(launch) && !isFromPool(failure)) return false;
  if (launch.StatusCode === 'Successful') return true;
  // Where EC2 refused, it is enough that it has since made an instance, which may warm for an hour.
  return isRefused(failure) && !isRefused(launch);
}

/** A parked instance that EC2 would not start is named all the same. */
function isRefused(launch: Activity): boolean {
  return !findLaunchedInstanceId(launch) || findShortage(launch) !== undefined;
}

export function findShortage({ Description = '', StatusMessage = Description }: Activity): Shortage | undefined {
  return SHORTAGES.find(([, pattern]) => pattern.test(StatusMessage))?.[0];
}

export function findLaunchedInstanceId({ Description = '' }: Activity): string | undefined {
  return /\bi-[0-9a-f]+/.exec(Description)?.[0];
}

export function isFromPool({ Description = '' }: Activity): boolean {
  return Description.includes('from warm pool');
}
