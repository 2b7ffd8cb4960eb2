export interface LaunchSuspension {
  by: 'aws' | 'user';
  /** A clause about the group, with the cure. */
  message: string;
}

export interface Suspendable {
  SuspendedProcesses?: { ProcessName?: string; SuspensionReason?: string }[];
}

const RESUME = '`kwarm update cluster --yes`';

/** AWS does not document the reason that it gives for a suspension of its own, so any but a user's counts as one. */
export function findLaunchSuspension({ SuspendedProcesses = [] }: Suspendable): LaunchSuspension | undefined {
  const launch = SuspendedProcesses.find(({ ProcessName }) => ProcessName === 'Launch');
  if (!launch) return undefined;
  const { SuspensionReason: reason = 'User suspended' } = launch;
  if (reason.startsWith('User suspended')) {
    const cure = `to resume them, run ${RESUME} with no Launch in suspendProcesses`;
    return { by: 'user', message: `launches are suspended (${reason}); ${cure}` };
  }
  const cure = `fix the cause that \`kwarm get instances\` shows, and resume them with ${RESUME}`;
  return { by: 'aws', message: `AWS has suspended launches, as they kept failing (${reason}); ${cure}` };
}
