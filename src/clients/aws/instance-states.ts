import { type EC2Client, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import { batches, collect } from './paging.js';
import { toTagMap } from './tag-map.js';

export interface InstanceState {
  /** EC2's name for the state. */
  state: string;
  /** Changes at every start. */
  launchedAt?: number;
  subnet?: string;
  tags: Record<string, string>;
}

/** An instance that EC2 does not list has no entry. It is asked by filter, since one unknown id fails a whole call. */
export async function readInstanceStates(
  client: EC2Client,
  ids: string[],
  abortSignal?: AbortSignal,
): Promise<Map<string, InstanceState>> {
  const found = new Map<string, InstanceState>();
  for (const Values of batches(ids, 200)) {
    const pages = paginateDescribeInstances(
      { client },
      { Filters: [{ Name: 'instance-id', Values }] },
      { abortSignal },
    );
    const instances = await collect(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
    for (const { InstanceId = '', State, LaunchTime, SubnetId: subnet, Tags } of instances) {
      found.set(InstanceId, {
        state: State?.Name ?? '',
        launchedAt: LaunchTime?.getTime(),
        subnet,
        tags: toTagMap(Tags),
      });
    }
  }
  return found;
}
