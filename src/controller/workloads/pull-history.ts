import type { EC2Client } from '@aws-sdk/client-ec2';
import { TAGS } from '../../api/names.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';
import type { PullHistory } from '../../pool/workload-content.js';
import { readPullHistory } from '../../refresh/survey.js';
import { listInstanceIds } from '../instance-ids.js';

export type ReadPullHistory = (group: string, signal: AbortSignal) => Promise<PullHistory>;

export interface PullHistoryContext {
  clusterId: string;
  ec2: EC2Client;
  configBase: Pick<S3Folder, 'keys' | 'objects' | 'read'>;
}

export function createPullHistoryReader({ clusterId, ec2, configBase }: PullHistoryContext): ReadPullHistory {
  return async (group, signal) => {
    const ids = await listInstanceIds(ec2, { [TAGS.clusterId]: clusterId, [TAGS.group]: group }, signal);
    return readPullHistory(configBase, group, ids);
  };
}
