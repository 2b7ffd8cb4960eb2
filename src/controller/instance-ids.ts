import { type EC2Client, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import { collect } from '../clients/aws/paging.js';

/** Of the instances that have these tags. Unlike Auto Scaling, EC2 gives live and warm ones in one call. */
export async function listInstanceIds(
  client: EC2Client,
  tags: Record<string, string>,
  abortSignal: AbortSignal,
): Promise<string[]> {
  const Filters = [
    ...Object.entries(tags).map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] })),
    { Name: 'instance-state-name', Values: ['pending', 'running', 'stopping', 'stopped'] },
  ];
  const pages = paginateDescribeInstances({ client }, { Filters }, { abortSignal });
  const instances = await collect(pages, (page) => page.Reservations?.flatMap(({ Instances = [] }) => Instances));
  return instances.flatMap(({ InstanceId }) => InstanceId ?? []);
}
