import type { Footprint, GroupFootprint } from './footprint.js';
import { instanceItem, type Item, LOAD_BALANCER, NAT_GATEWAY, PUBLIC_ADDRESS } from './items.js';
import { unknownItem, volumeItem } from './items.js';
import type { NetworkDefaults } from './network.js';

export type Use = 'control-plane' | 'bastion' | 'serving' | 'spare' | 'parked' | 'etcd' | 'load-balancer' | 'nat';

/** So many of one item, for one purpose. */
export interface Usage {
  /** Null for what belongs to the cluster as a whole. */
  group: string | null;
  use: Use;
  item: Item;
  count: number;
}

const USES = { ControlPlane: 'control-plane', Bastion: 'bastion', Node: 'serving' } as const;

/** Each instance appears once: a spare node is in service, but does not also count as serving. */
export function listUsage(footprint: Footprint, network: NetworkDefaults): Usage[] {
  const shared = (use: Use, item: Item, count: number): Usage => ({ group: null, use, item, count });
  const usage = [
    ...footprint.groups.flatMap((group) => listGroupUsage(group, network)),
    ...footprint.etcdVolumes.map((volume) => shared('etcd', volumeItem(volume), 1)),
    shared('load-balancer', LOAD_BALANCER, footprint.loadBalancers),
    shared('load-balancer', PUBLIC_ADDRESS, footprint.loadBalancerAddresses),
    shared('nat', NAT_GATEWAY, footprint.natGateways),
    shared('nat', PUBLIC_ADDRESS, footprint.natAddresses),
  ];
  return mergeUsage(usage);
}

/** Adds up the counts of the same item for the same purpose, and drops what comes to none. */
export function mergeUsage(usage: Usage[]): Usage[] {
  const merged = new Map<string, Usage>();
  for (const each of usage) {
    const key = JSON.stringify([each.group, each.use, each.item.name]);
    merged.set(key, { ...each, count: each.count + (merged.get(key)?.count ?? 0) });
  }
  return [...merged.values()].filter(({ count }) => count !== 0);
}

/** What one of the group's instances is charged for while it runs. Without `type`, the next that it would launch. */
export function listRunningItems(group: GroupFootprint, network: NetworkDefaults, type?: string): Item[] {
  const { machine } = group;
  if (!machine) return listStoppedItems(group);
  const types = type === undefined ? machine.types : [type];
  const { hasSpot } = machine;
  const purchase = { hasSpot, isDedicated: machine.isDedicated || network.isDedicated };
  // On-Demand takes the cheapest type. Spot may take any, and counts at its ceiling.
  const instance =
    types.length > 0
      ? instanceItem(types, purchase, hasSpot ? 'highest' : 'lowest')
      : unknownItem('instance', 'its type is not known until Auto Scaling has chosen one');
  return [instance, ...listStoppedItems(group), ...listAddresses(group, network)];
}

function listGroupUsage(group: GroupFootprint, network: NetworkDefaults): Usage[] {
  const { name, role, inService, spare, pool, chosenTypes } = group;
  const toUsage = (use: Use, items: Item[], count: number): Usage[] =>
    items.map((item) => ({ group: name, use, item, count }));
  const next = listRunningItems(group, network);
  const serving = inService - spare;
  const launched = chosenTypes.flatMap((type, index) =>
    toUsage(index < serving ? USES[role] : 'spare', listRunningItems(group, network, type), 1),
  );
  return [
    ...launched,
    ...toUsage(USES[role], next, Math.max(serving - chosenTypes.length, 0)),
    ...toUsage('spare', next, Math.min(spare, inService - chosenTypes.length)),
    ...toUsage('parked', pool?.state === 'Running' ? next : listStoppedItems(group), pool?.size ?? 0),
  ];
}

/** A stopped or hibernated instance keeps its volumes, and gives up its public address. */
function listStoppedItems({ machine }: GroupFootprint): Item[] {
  return machine?.volumes.map(volumeItem) ?? [unknownItem('instance', "the group's launch template is gone")];
}

function listAddresses({ machine, subnets }: GroupFootprint, { addressingSubnets }: NetworkDefaults): Item[] {
  const addressing = subnets.filter((id) => machine?.hasPublicAddress ?? addressingSubnets.has(id));
  if (addressing.length === 0) return [];
  if (addressing.length === subnets.length) return [PUBLIC_ADDRESS];
  const reason = "only some of the group's subnets give one; state associatePublicIp";
  return [unknownItem(`possible ${PUBLIC_ADDRESS.name}`, reason)];
}
