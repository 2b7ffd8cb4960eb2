import { batches, collect } from '../../clients/aws/paging.js';
import type { Existing } from '../../engine/resource.js';
import { deleteBalancer } from '../balancing/load-balancer.js';
import { deleteTargetGroup } from '../balancing/target-group.js';
import { type Cloud, readEach } from '../cloud.js';
import { hasClusterIdTag, defineLeftover, type Leftover, type ClusterIdTags, getPurposeFields } from './leftover.js';

/** The load balancers and target groups that Kubernetes made. AWS cannot filter them by tag. */

const MAX_RESOURCES_PER_CALL = 20;
const NETWORK = ['KubernetesSecurityGroup', 'SecurityGroup', 'Subnet', 'InternetGateway'];

export function serviceBalancers(idTags: ClusterIdTags): Leftover[] {
  return [
    defineLeftover({
      kind: 'KubernetesClassicLoadBalancer',
      uses: NETWORK,
      list: (cloud) => listClassicBalancers(cloud, idTags),
      async delete({ name }, { classicElb }) {
        await classicElb.deleteLoadBalancer({ LoadBalancerName: name });
      },
    }),
    defineLeftover({
      kind: 'KubernetesLoadBalancer',
      uses: [...NETWORK, 'KubernetesTargetGroup'],
      list: (cloud) => listBalancers(cloud, idTags),
      delete: deleteBalancer,
    }),
    defineLeftover({
      kind: 'KubernetesTargetGroup',
      uses: ['VPC'],
      async list(cloud) {
        const all = await collect(cloud.elb.paginateDescribeTargetGroups({}), (page) => page.TargetGroups);
        return listTagged(cloud, idTags, new Map(all.map((one) => [one.TargetGroupArn ?? '', one.TargetGroupName])));
      },
      delete: deleteTargetGroup,
    }),
  ];
}

/** Application and network load balancers. */
export async function listBalancers(cloud: Cloud, idTags: ClusterIdTags): Promise<Existing[]> {
  const all = await collect(cloud.elb.paginateDescribeLoadBalancers({}), (page) => page.LoadBalancers);
  return listTagged(cloud, idTags, new Map(all.map((one) => [one.LoadBalancerArn ?? '', one.LoadBalancerName])));
}

async function listClassicBalancers({ classicElb }: Cloud, idTags: ClusterIdTags): Promise<Existing[]> {
  const all = await collect(classicElb.paginateDescribeLoadBalancers({}), (page) => page.LoadBalancerDescriptions);
  const names = all.flatMap(({ LoadBalancerName }) => LoadBalancerName ?? []);
  return readEach(batches(names, MAX_RESOURCES_PER_CALL), async (LoadBalancerNames) => {
    const { TagDescriptions = [] } = await classicElb.describeTags({ LoadBalancerNames });
    return TagDescriptions.filter(({ Tags }) => hasClusterIdTag(Tags, idTags)).map(
      ({ LoadBalancerName: id = '', Tags }) => ({
        name: id,
        fields: getPurposeFields(Tags),
        outputs: { id },
      }),
    );
  });
}

/** `names` are by ARN. */
function listTagged(
  { elb }: Cloud,
  idTags: ClusterIdTags,
  names: Map<string, string | undefined>,
): Promise<Existing[]> {
  return readEach(batches([...names.keys()], MAX_RESOURCES_PER_CALL), async (ResourceArns) => {
    const { TagDescriptions = [] } = await elb.describeTags({ ResourceArns });
    return TagDescriptions.filter(({ Tags }) => hasClusterIdTag(Tags, idTags)).map(
      ({ ResourceArn: id = '', Tags }) => ({
        name: names.get(id) ?? id,
        fields: getPurposeFields(Tags),
        outputs: { id },
      }),
    );
  });
}
