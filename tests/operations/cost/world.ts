import { DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import { DescribeSubnetsCommand, DescribeVpcsCommand } from '@aws-sdk/client-ec2';
import { PricingClient } from '@aws-sdk/client-pricing';
import { mockClient } from 'aws-sdk-client-mock';
import { onTestFinished } from 'vitest';
import { TAGS } from '../../../src/api/names.js';
import { systemClock } from '../../../src/clients/clock.js';
import { Link } from '../../../src/engine/values.js';
import { mockCloud, OWNED } from '../../aws/mock-cloud.js';
import { findProducts } from '../../lab/front/price-list.js';

/** An m5.large for a month, and the 100 GiB of gp3 that `inventoryWith` gives it. */
export const [INSTANCE, VOLUME] = [70.08, 8];

/** An account with the lab's price list. Its subnet `public` gives addresses, and `running` lists types in service. */
export function priceWorld({ running = [], tenancy = 'default' } = {}) {
  const { cloud, autoScaling, ec2 } = mockCloud();
  const pricing = mockClient(PricingClient).callsFake((request) => ({ PriceList: findProducts(request) }));
  onTestFinished(() => pricing.restore());
  const Instances = running.map((InstanceType) => ({ InstanceType, LifecycleState: 'InService' }));
  const AutoScalingGroups = [{ AutoScalingGroupName: 'nodes.c.io', Tags: OWNED, Instances }];
  autoScaling.on(DescribeAutoScalingGroupsCommand).resolves({ AutoScalingGroups });
  ec2.on(DescribeSubnetsCommand).callsFake(({ Filters: [{ Values }] }) => ({
    Subnets: Values.map((SubnetId) => ({ SubnetId, VpcId: 'vpc-1', MapPublicIpOnLaunch: SubnetId === 'public' })),
  }));
  ec2.on(DescribeVpcsCommand).resolves({ Vpcs: [{ InstanceTenancy: tenancy }] });
  const sts = { config: { credentials: { accessKeyId: 'testing', secretAccessKey: 'testing' } } };
  return { cloud: { ...cloud, sts, region: 'us-east-1', clock: systemClock }, ec2, pricing };
}

/** What AWS lists of one group, `nodes`. */
export function inventoryWith({
  desired = 2,
  group = {},
  template = {},
  pool,
  spareNodes,
  subnets = ['private'],
} = {}) {
  const name = 'nodes.c.io';
  const scaling = {
    ...{ MinSize: 1, MaxSize: 10, Subnets: subnets.map((id) => new Link(id)), Tags: { [TAGS.group]: 'nodes' } },
    ...{ LaunchTemplate: new Link('lt-1', name), LaunchTemplateVersion: '2', ...group },
  };
  const machine = { InstanceType: 'm5.large', RootVolumeType: 'gp3', RootVolumeSize: 100, ...template };
  const content = {
    ...{ formatVersion: 1, images: [], keepPrevious: 0, refresh: 'Manual', refreshSurge: '100%' },
    spareNodes: spareNodes && { count: spareNodes, image: 'pause', nodeSelector: {}, taints: [], staticPods: [] },
  };
  return new Map([
    ['AutoscalingGroup', [{ name, fields: scaling, outputs: { id: name, desiredCapacity: String(desired) } }]],
    ['LaunchTemplate', [{ name, fields: machine, outputs: { id: 'lt-1', version: '2' } }]],
    [
      'WarmPool',
      pool ? [{ name, fields: { MinSize: 3, MaxSize: 3, PoolState: 'Stopped', ...pool }, outputs: {} }] : [],
    ],
    ['WarmPoolContent', pool ? [{ name: 'nodes', fields: { Contents: JSON.stringify(content) }, outputs: {} }] : []],
  ]);
}

export function summarise(lines) {
  return lines.map(({ use, count, item }) => `${use}: ${count} ${item}`);
}
