import { cluster, group } from '../manifests.js';

export const SUBNET = 'subnet-0123456789abcdef0';

/** The two manifests that add a group to EKS, with these fields on the Cluster and on the group. */
export function eksManifests(clusterSpec = {}, groupSpec = {}) {
  const spec = { eks: { name: 'Prod_1', region: 'eu-west-1' }, ...clusterSpec };
  return [{ ...cluster({}, 'prod-warm'), spec }, group({ subnets: [SUBNET], ...groupSpec })];
}
