import type { Cluster } from '../manifest.js';
import { listSubnets, isPublic, type Subnet } from './cluster.js';

export function hasPublicBastion({ spec }: Cluster): boolean {
  return spec.topology?.bastion?.loadBalancer?.type !== 'Internal';
}

/** The load balancer takes one subnet in each zone and cannot swap it, so this picks the first eligible one. */
export function bastionBalancerSubnets(cluster: Cluster): Subnet[] {
  const subnets = listSubnets(cluster);
  const eligible = hasPublicBastion(cluster) ? subnets.filter(isPublic) : subnets;
  return eligible.filter((subnet) => subnet === eligible.find(({ zone }) => zone === subnet.zone));
}
