import type { GroupRole } from '../../api/settings/group.js';
import { countWarmInstances } from '../../api/settings/warm-pool.js';
import { autoscalingGroup, type GroupFields } from '../../aws/autoscaling/group.js';
import { ownedGroups } from '../../aws/autoscaling/reads.js';
import { warmPool } from '../../aws/autoscaling/warm-pool.js';
import { loadBalancer } from '../../aws/balancing/load-balancer.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { ebsVolume } from '../../aws/compute/ebs-volume.js';
import { launchTemplate } from '../../aws/compute/launch-template.js';
import { elasticIp } from '../../aws/network/elastic-ip.js';
import { natGateway } from '../../aws/network/nat-gateway.js';
import { warmPoolContent } from '../../aws/s3/pool-content.js';
import { tryParsePublishedContent } from '../../content/published.js';
import type { Existing, Fields, Inventory, Resource } from '../../engine/resource.js';
import { sameValue } from '../../engine/values.js';
import { isPendingOrInService, parseInstance } from '../../pool/instance.js';
import type { PoolSettings } from '../../pool/size.js';
import { parseGroupTags } from '../group-tags.js';
import type { VolumeSettings } from './items.js';
import { type Machine, readMachine } from './machine.js';

/** All that decides what a cluster costs, and nothing else: where two are equal, so are their costs. */
export interface Footprint {
  groups: GroupFootprint[];
  etcdVolumes: VolumeSettings[];
  loadBalancers: number;
  /** A public load balancer has one in each of its subnets. */
  loadBalancerAddresses: number;
  natGateways: number;
  natAddresses: number;
}

export interface GroupFootprint {
  name: string;
  role: GroupRole;
  /** With the spare nodes. */
  inService: number;
  spare: number;
  pool?: { state: PoolSettings['PoolState']; size: number };
  /** Absent where the group's launch template is gone. */
  machine?: Machine;
  /** The types that Auto Scaling has chosen for the instances in service, where it has a choice. */
  chosenTypes: string[];
  /** Those of the instances in service that it would no longer launch. */
  staleTypes: string[];
  subnets: string[];
}

/** The kinds that a footprint is made from. */
export const PRICED_RESOURCES: Resource<Cloud>[] = [
  autoscalingGroup,
  launchTemplate,
  warmPool,
  warmPoolContent,
  ebsVolume,
  loadBalancer,
  natGateway,
  elasticIp,
];

/** `inventory` is what exists, or what a plan would make of `current`. */
export async function readFootprint(inventory: Inventory, cloud: Cloud, current = inventory): Promise<Footprint> {
  const balancers = list(inventory, loadBalancer).map(({ fields }) => fields);
  const groups = await readEach(listLasting(inventory, autoscalingGroup), async (group) => [
    await readGroup(group, { inventory, current }, cloud),
  ]);
  return {
    groups: groups.sort((a, b) => (a.name < b.name ? -1 : 1)),
    etcdVolumes: list(inventory, ebsVolume)
      .toSorted((a, b) => (a.name < b.name ? -1 : 1))
      .map(({ fields }) => ({
        type: fields.VolumeType,
        size: fields.SizeGB,
        iops: fields.VolumeIops,
        throughput: fields.VolumeThroughput,
      })),
    loadBalancers: balancers.length,
    loadBalancerAddresses: balancers.flatMap(({ Scheme, Subnets }) => (Scheme === 'internal' ? [] : Subnets)).length,
    natGateways: list(inventory, natGateway).length,
    natAddresses: list(inventory, elasticIp).length,
  };
}

async function readGroup(
  group: Existing<GroupFields>,
  { inventory, current }: Record<'inventory' | 'current', Inventory>,
  cloud: Cloud,
): Promise<GroupFootprint> {
  const { MinSize = 0, MaxSize = 0, Tags, Subnets } = group.fields;
  const { name, role } = parseGroupTags(group.name, Tags);
  const spareNodes = countSpareNodes(inventory, name);
  // The desired capacity stays the autoscaler's. It follows only the bounds, and a change in the spare nodes.
  const desired = Number(group.outputs.desiredCapacity ?? 0) + spareNodes - countSpareNodes(current, name);
  const inService = Math.min(MaxSize, Math.max(MinSize, desired));
  const pool = listLasting(inventory, warmPool).find((each) => each.name === group.name)?.fields;
  const before = list(current, autoscalingGroup).find((each) => each.name === group.name)?.fields;
  const machine = await readMachine(group.fields, list(inventory, launchTemplate), cloud);
  const types = await readTypesInService(cloud, group.name);
  const chosenTypes = types.filter((type) => isStillChosen(type, group.fields, before));
  return {
    name,
    role,
    inService,
    spare: Math.min(spareNodes, inService),
    pool: pool && {
      state: pool.PoolState,
      size: countWarmInstances({ minSize: pool.MinSize, maxSize: pool.MaxSize }, MaxSize, inService),
    },
    machine,
    chosenTypes: chosenTypes.slice(0, inService),
    staleTypes: [...new Set(types)].filter(
      (type) => !chosenTypes.includes(type) && machine?.types.includes(type) === false,
    ),
    subnets: Subnets.map(({ id }) => id).sort(),
  };
}

async function readTypesInService(cloud: Cloud, group: string): Promise<string[]> {
  const { Instances = [] } = (await ownedGroups(cloud)).find((each) => each.AutoScalingGroupName === group) ?? {};
  return Instances.filter((instance) => isPendingOrInService(parseInstance(instance)))
    .flatMap(({ InstanceType }) => InstanceType ?? [])
    .sort();
}

/** Whether a mixed policy would still choose a type that it chose under the settings `before`. */
function isStillChosen(type: string, fields: GroupFields, before?: GroupFields): boolean {
  const { MixedInstanceOverrides: listed = [], InstanceRequirements: requirements } = fields;
  return requirements ? sameValue(requirements, before?.InstanceRequirements) : listed.includes(type);
}

function countSpareNodes(inventory: Inventory, group: string): number {
  const text = list(inventory, warmPoolContent).find(({ name }) => name === group)?.fields.Contents;
  // Few pools have any, and parsing every pool's content would slow a plan of many.
  return text?.includes('spareNodes') ? (tryParsePublishedContent(text, group)?.spareNodes?.count ?? 0) : 0;
}

/** A group or a pool has a status only while it is being deleted. */
function listLasting<F extends Fields>(inventory: Inventory, resource: Resource<Cloud, F>): Existing<F>[] {
  return list(inventory, resource).filter(({ fields }) => !fields.Status);
}

function list<F extends Fields>(inventory: Inventory, { kind }: Resource<Cloud, F>): Existing<F>[] {
  return (inventory.get(kind) ?? []) as Existing<F>[];
}
