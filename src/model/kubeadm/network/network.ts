import { isPublic, findPublicSubnet, type Subnet } from '../../../api/settings/cluster.js';
import { additionalRoute, formatAdditionalRouteName, buildRouteTags } from '../../../aws/network/additional-route.js';
import { elasticIp } from '../../../aws/network/elastic-ip.js';
import { internetGateway } from '../../../aws/network/internet-gateway.js';
import { natGateway } from '../../../aws/network/nat-gateway.js';
import { routeTableAssociation } from '../../../aws/network/route-table-association.js';
import { routeTable } from '../../../aws/network/route-table.js';
import { DEFAULT_ROUTE_CIDR, route, formatRouteName, type EgressTargetKind } from '../../../aws/network/route.js';
import { s3Endpoint } from '../../../aws/network/s3-endpoint.js';
import { subnet } from '../../../aws/network/subnet.js';
import { vpcRange } from '../../../aws/network/vpc-range.js';
import { vpc } from '../../../aws/network/vpc.js';
import { task } from '../../../engine/task.js';
import { UNKNOWN } from '../../../engine/values.js';
import type { AwsTask } from '../../context.js';
import { linkTo, type ResourceRef } from '../../foundation.js';
import { withClusterSuffix } from '../../names.js';
import { buildTags } from '../../tags.js';
import { networkDiscoveryTags } from '../addons/discovery.js';
import type { KubeadmModelContext } from '../context.js';

export interface Network {
  vpc: ResourceRef;
  /** By the manifest's names. */
  subnets: Map<string, ResourceRef>;
  /** Once these are done, an instance can reach the internet. */
  tasks: AwsTask[];
}

export function modelNetwork(context: KubeadmModelContext): Network {
  const { cluster } = context;
  const fields = { CIDR: cluster.vpc.cidr, EnableDNSHostnames: true, Tags: buildTags(context, cluster.name) };
  const vpcTarget = cluster.vpc.id ?? task(vpc, cluster.name, () => fields);
  const ranges = (cluster.vpc.id ? [] : cluster.vpc.additionalCIDRs).map((CIDRBlock) =>
    task(vpcRange, CIDRBlock, (read) => ({ VPC: linkTo(read, vpcTarget), CIDRBlock })),
  );
  const subnets = new Map(
    cluster.subnets.map((each) => [each.name, each.id ?? modelSubnet(context, each, vpcTarget, ranges)]),
  );
  const network: Network = {
    vpc: vpcTarget,
    subnets,
    tasks: [vpcTarget, ...ranges, ...subnets.values()].filter((each) => typeof each !== 'string'),
  };

  const routed = cluster.subnets.filter(({ id, egress }) => !id && egress !== 'External');
  const publicRoutes = modelPublicRoutes(context, network, routed.filter(isPublic));
  const privateSubnets = routed.filter((each) => !isPublic(each));
  const privateRoutes = [...new Set(privateSubnets.map(({ zone }) => zone))].flatMap((zone) =>
    modelPrivateRoutes(
      context,
      network,
      privateSubnets.filter((each) => each.zone === zone),
      publicRoutes,
    ),
  );
  const routes = [...publicRoutes, ...privateRoutes];
  const endpoints = cluster.hasS3Endpoint ? [modelS3Endpoint(context, network, routes)] : [];
  return { ...network, tasks: [...network.tasks, ...routes, ...endpoints] };
}

function modelS3Endpoint(context: KubeadmModelContext, network: Network, routes: AwsTask[]): AwsTask {
  const { cluster } = context;
  const name = withClusterSuffix(cluster, 's3');
  return task(s3Endpoint, name, (read) => ({
    VPC: linkTo(read, network.vpc),
    ServiceName: `com.amazonaws.${cluster.region}.s3`,
    RouteTables: routes.filter(({ resource }) => resource === routeTable).map((table) => read.link(table)),
    Tags: buildTags(context, name),
  }));
}

function modelSubnet(context: KubeadmModelContext, each: Subnet, vpcTarget: ResourceRef, ranges: AwsTask[]): AwsTask {
  const name = withClusterSuffix(context.cluster, each.name);
  // Where a Service's load balancer may go. With no private subnet, internal ones go in the public ones.
  const Tags = buildTags(context, name, {
    ...networkDiscoveryTags(context),
    ...(isPublic(each) && { 'kubernetes.io/role/elb': '1' }),
    ...((!isPublic(each) || context.cluster.subnets.every(isPublic)) && {
      'kubernetes.io/role/internal-elb': '1',
    }),
    SubnetType: each.type,
  });
  const place = { AvailabilityZone: each.zone, CIDR: each.cidr ?? context.facts.subnetRanges.get(each.name) };
  return task(subnet, name, (read) => ({ VPC: linkTo(read, vpcTarget), ...place, Tags }), ranges);
}

function modelPublicRoutes(context: KubeadmModelContext, network: Network, subnets: Subnet[]): AwsTask[] {
  if (subnets.length === 0) return [];
  const { name } = context.cluster;
  const gateway = context.cluster.vpc.id
    ? context.facts.internetGateway
    : task(internetGateway, name, (read) => ({ VPC: linkTo(read, network.vpc), Tags: buildTags(context, name) }));
  return modelTable(context, network, name, subnets, 'InternetGateway', gateway);
}

/** The private subnets of one zone share a route table, and so their egress. */
function modelPrivateRoutes(
  context: KubeadmModelContext,
  network: Network,
  subnets: Subnet[],
  publicRoutes: AwsTask[],
): AwsTask[] {
  const { cluster } = context;
  const { zone = '', egress, publicIP } = subnets[0] ?? {};
  const table = withClusterSuffix(cluster, `private-${zone}`);
  if (egress?.startsWith('tgw-')) return modelTable(context, network, table, subnets, 'TransitGateway', egress);
  if (egress?.startsWith('i-')) return modelTable(context, network, table, subnets, 'Instance', egress);
  if (egress?.startsWith('nat-')) return modelTable(context, network, table, subnets, 'NatGateway', egress);

  const name = withClusterSuffix(cluster, zone);
  const Tags = buildTags(context, name);
  const existing = publicIP ? (context.facts.addresses.get(publicIP) ?? `${publicIP} ${UNKNOWN}`) : egress;
  const address = existing ?? task(elasticIp, name, () => ({ Tags }));
  const publicSubnet = network.subnets.get(findPublicSubnet(cluster.subnets, zone)?.name ?? '');
  const gateway = task(
    natGateway,
    name,
    (read) => ({ Subnet: linkTo(read, publicSubnet), ElasticIP: linkTo(read, address), Tags }),
    publicRoutes,
  );
  return modelTable(context, network, table, subnets, 'NatGateway', gateway);
}

/** The gateway is left out of the result: the planner finds it through the route that reads it. */
function modelTable(
  context: KubeadmModelContext,
  network: Network,
  name: string,
  subnets: Subnet[],
  via: EgressTargetKind,
  gateway: ResourceRef,
): AwsTask[] {
  const { cluster } = context;
  const additional = new Map(
    subnets.flatMap((each) => each.additionalRoutes ?? []).map(({ cidr, target }) => [cidr, target]),
  );
  const Tags = buildTags(context, name, buildRouteTags([...additional.keys()]));
  const table = task(routeTable, name, (read) => ({ VPC: linkTo(read, network.vpc), Tags }));
  const routes = [...additional].map(([CIDR, Target]) =>
    task(additionalRoute, formatAdditionalRouteName(name, CIDR), (read) => ({
      RouteTable: read.link(table),
      CIDR,
      Target,
    })),
  );
  const defaultRoute = task(route, formatRouteName(name, cluster.name), (read) => ({
    RouteTable: read.link(table),
    CIDR: DEFAULT_ROUTE_CIDR,
    [via]: linkTo(read, gateway),
  }));
  const associations = subnets.map((each) =>
    task(routeTableAssociation, withClusterSuffix(cluster, each.name), (read) => ({
      RouteTable: read.link(table),
      Subnet: linkTo(read, network.subnets.get(each.name)),
    })),
  );
  return [table, defaultRoute, ...routes, ...associations];
}
