import { type Activity, findLaunchedInstanceId, findShortage, isFromPool, type Shortage } from '../launches.js';

/** One launch, by Auto Scaling's word. Times are in milliseconds since 1970. */
export interface Launch {
  /** The activity's. */
  id: string;
  /** Absent where EC2 never made the instance. */
  instanceId?: string;
  /** `new` is a new instance that goes straight into service. */
  route: 'into-pool' | 'from-pool' | 'new';
  /** When the desired capacity was raised, where the activity says so. */
  requestedAt?: number;
  startedAt: number;
  /** Absent while it is under way. */
  endedAt?: number;
  /** Why it failed or was cancelled. */
  failure?: string;
  shortage?: Shortage;
}

type DescribedActivity = Activity & { ActivityId?: string; Cause?: string };

const CAPACITY_CHANGE = /At (\S+Z) (?:(?!At \S+Z ).)*?changing the desired capacity from (\d+) to (\d+)/g;

export function parseLaunches(activities: DescribedActivity[]): Launch[] {
  return activities.flatMap((activity): Launch[] => {
    const { ActivityId: id = '', Description = '', StatusCode, StatusMessage = Description, StartTime } = activity;
    if (!StartTime || !Description.startsWith('Launching')) return [];
    const hasFailed = StatusCode === 'Failed' || StatusCode === 'Cancelled';
    const intoService = isFromPool(activity) ? 'from-pool' : 'new';
    return [
      {
        id,
        instanceId: findLaunchedInstanceId(activity),
        route: Description.includes('into warm pool') ? 'into-pool' : intoService,
        requestedAt: findRequestTime(activity),
        startedAt: StartTime.getTime(),
        endedAt: hasFailed || StatusCode === 'Successful' ? (activity.EndTime ?? StartTime).getTime() : undefined,
        failure: hasFailed ? StatusMessage : undefined,
        shortage: hasFailed ? findShortage(activity) : undefined,
      },
    ];
  });
}

/** From the start of the launch until the instance was parked. Undefined for any launch but such a one. */
export function measureWarming({ route, startedAt, endedAt, failure }: Launch): number | undefined {
  if (route !== 'into-pool' || endedAt === undefined || failure !== undefined) return undefined;
  return Math.max(endedAt - startedAt, 0) / 1000;
}

/** A cause tells of each change since Auto Scaling last acted. The last rise is the one that surely came in time. */
function findRequestTime({ Cause = '', StartTime }: DescribedActivity): number | undefined {
  return [...Cause.matchAll(CAPACITY_CHANGE)]
    .flatMap(([, time = '', from, to]) => (Number(to) > Number(from) ? Date.parse(time) : []))
    .findLast((time) => time <= Number(StartTime));
}
