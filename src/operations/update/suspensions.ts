import { ownedGroups } from '../../aws/autoscaling/reads.js';
import type { Cloud } from '../../aws/cloud.js';
import type { ModelContext } from '../../model/context.js';
import { findLaunchSuspension } from '../../pool/suspension.js';

/** A plan shows AWS's own suspension as it does any drift, which does not say that launches have been failing. */
export async function listResumeNotices({ groups }: ModelContext, cloud: Cloud): Promise<string[]> {
  const suspended = (await ownedGroups(cloud))
    .filter((group) => findLaunchSuspension(group)?.by === 'aws')
    .map(({ AutoScalingGroupName }) => AutoScalingGroupName);
  return groups
    .filter(
      ({ autoScalingGroup, suspendProcesses }) =>
        suspended.includes(autoScalingGroup) && !suspendProcesses.includes('Launch'),
    )
    .map(
      ({ name }) =>
        `AWS has suspended the launches of ${name}, as they kept failing, and this update resumes them. ` +
        'They fail again unless the cause is gone; `kwarm get instances` shows it.',
    );
}
