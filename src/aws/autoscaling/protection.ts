import { hasCode } from '../../clients/aws/error.js';
import { batches } from '../../clients/aws/paging.js';
import type { Cloud } from '../cloud.js';
import { retryWhileBusy } from './errors.js';

const MAX_IDS_PER_CALL = 50;

/** Sets or removes scale-in protection. An instance that has left service meanwhile is skipped. */
export async function setProtection(
  cloud: Cloud,
  AutoScalingGroupName: string,
  ids: string[],
  ProtectedFromScaleIn: boolean,
): Promise<void> {
  for (const InstanceIds of batches(ids, MAX_IDS_PER_CALL)) {
    const request = { AutoScalingGroupName, InstanceIds, ProtectedFromScaleIn };
    try {
      await retryWhileBusy(cloud, () => cloud.autoScaling.setInstanceProtection(request));
    } catch (error) {
      if (!hasCode(error, 'ValidationError')) throw error;
      // One such instance fails the whole call.
      if (InstanceIds.length > 1)
        for (const id of InstanceIds) await setProtection(cloud, AutoScalingGroupName, [id], ProtectedFromScaleIn);
    }
  }
}
