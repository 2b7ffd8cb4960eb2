import { type EC2Client, ModifyInstanceAttributeCommand, paginateDescribeInstances } from '@aws-sdk/client-ec2';
import { TAGS } from '../api/names.js';
import { collect } from '../clients/aws/paging.js';
import { forEachSettled } from '../clients/concurrency.js';
import type { Log } from '../clients/journal.js';
import type { NodeLoop } from './node-loop.js';

export interface SourceDestCheckContext {
  clusterId: string;
  ec2: EC2Client;
  log: Log;
}

/**
 * For Calico, whose packets EC2 would drop where they are not encapsulated. It covers warm instances too, so that a
 * woken one need not wait for it.
 */
export function createSourceDestCheckLoop({ clusterId, ec2, log }: SourceDestCheckContext, wanted: boolean): NodeLoop {
  const Filters = [
    { Name: `tag:${TAGS.clusterId}`, Values: [clusterId] },
    { Name: `tag:${TAGS.role}`, Values: ['control-plane', 'node'] },
    { Name: 'instance-state-name', Values: ['pending', 'running', 'stopped'] },
    { Name: 'source-dest-check', Values: [String(!wanted)] },
  ];
  return {
    task: 'set the source/destination check',
    getState: () => '',
    async sync(abortSignal) {
      const pages = paginateDescribeInstances({ client: ec2 }, { Filters }, { abortSignal });
      const instances = (await collect(pages, (page) => page.Reservations)).flatMap(({ Instances = [] }) => Instances);
      await forEachSettled(instances, async ({ InstanceId = '' }) => {
        const request = new ModifyInstanceAttributeCommand({ InstanceId, SourceDestCheck: { Value: wanted } });
        await ec2.send(request, { abortSignal });
        log.info(`Turned the source/destination check of ${InstanceId} ${wanted ? 'on' : 'off'}`);
      });
    },
  };
}
