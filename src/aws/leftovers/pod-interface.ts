import { ignoring } from '../../clients/aws/error.js';
import { collect } from '../../clients/aws/paging.js';
import { isPodInterface, isStillAttached } from '../../clients/aws/pod-interfaces.js';
import { retryWhile } from '../../clients/retry.js';
import { buildOwnerFilter } from '../tags.js';
import { defineLeftover } from './leftover.js';

const DETACH_SECONDS = 600;

/**
 * The network interfaces that the VPC CNI made. Most go with their instances. One that was being attached or detached
 * just then stays, and would keep its subnet and security groups from being deleted.
 */
export const podInterface = defineLeftover({
  kind: 'KubernetesNetworkInterface',
  uses: ['Subnet', 'SecurityGroup'],

  async list(cloud) {
    const pages = cloud.ec2.paginateDescribeNetworkInterfaces({ Filters: buildOwnerFilter(cloud) });
    return (await collect(pages, (page) => page.NetworkInterfaces))
      .filter(isPodInterface)
      .map(({ NetworkInterfaceId: id = '', Description }) => ({ name: id, fields: { Description }, outputs: { id } }));
  },

  async delete({ outputs: { id } }, cloud) {
    const deletion = retryWhile(cloud, DETACH_SECONDS, isStillAttached, () =>
      cloud.ec2.deleteNetworkInterface({ NetworkInterfaceId: id }),
    );
    await ignoring(['InvalidNetworkInterfaceID.NotFound'], deletion);
  },
});
