import { type EC2Client, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import { TAGS } from '../../api/names.js';
import { collect } from '../../clients/aws/paging.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';
import type { PullHistory } from '../../pool/workload-content.js';
import { readPullHistory } from '../../refresh/survey.js';

export type ReadPullHistory = (group: string, signal: AbortSignal) => Promise<PullHistory>;

export interface PullHistoryContext {
  clusterId: string;
  ec2: EC2Client;
  configBase: Pick<S3Folder, 'keys' | 'objects' | 'read'>;
}

/** Unlike Auto Scaling, EC2 gives a group's live and warm instances in one call. */
export function createPullHistoryReader({ clusterId, ec2: client, configBase }: PullHistoryContext): ReadPullHistory {
  return async (group, abortSignal) => {
    const Filters = [
      { Name: `tag:${TAGS.clusterId}`, Values: [clusterId] },
      { Name: `tag:${TAGS.group}`, Values: [group] },
      { Name: 'instance-state-name', Values: ['pending', 'running', 'stopping', 'stopped'] },
    ];
    const pages = paginateDescribeInstances({ client }, { Filters }, { abortSignal });
    const instances = await collect(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
    const ids = instances.flatMap(({ InstanceId }) => InstanceId ?? []);
    return readPullHistory(configBase, group, ids);
  };
}
