import { type GroupInstance, isPendingOrInService } from './instance.js';
import type { FailedLaunch, Shortage } from './launches.js';
import type { GroupSizes } from './size.js';

export type ShortLaunch = FailedLaunch & { shortage: Shortage };

interface GroupLaunches {
  group: GroupSizes;
  /** Live and warm. */
  instances: GroupInstance[];
  /** The latest first. */
  failedLaunches: FailedLaunch[];
}

const CAUSES: Record<Shortage, string> = {
  capacity: 'AWS lacks capacity',
  quota: 'the vCPU quota is used up',
  reservation: 'the capacity reservation is full',
};

export function isShortLaunch(launch: FailedLaunch): launch is ShortLaunch {
  return launch.shortage !== undefined;
}

/** The cause in kwarm's words, and then in AWS's. */
export function describeShortage({ shortage, reason }: ShortLaunch): string {
  return `${CAUSES[shortage]} (${reason.replace(/\s*Launching EC2 instance failed\.$/, '')})`;
}

/** Auto Scaling has yet to start or launch an instance that the desired capacity asks for. */
export function isScalingOut({ group, instances }: Omit<GroupLaunches, 'failedLaunches'>): boolean {
  return instances.filter(isPendingOrInService).length < (group.DesiredCapacity ?? 0);
}

/**
 * The shortage that keeps a group from its desired capacity, or its pool from `poolSize`. Auto Scaling keeps trying
 * for as long, so its next success ends this. A full group launches nothing, and there an old failure proves nothing.
 */
export function findOngoingShortage(launches: GroupLaunches, poolSize: number): ShortLaunch | undefined {
  const pooled = launches.instances.filter(({ state }) => state.phase === 'parked' || state.phase === 'warming');
  if (!isScalingOut(launches) && pooled.length >= poolSize) return undefined;
  return launches.failedLaunches.filter(isShortLaunch).find(({ isSuperseded }) => !isSuperseded);
}
