import {
  DeleteNetworkInterfaceCommand,
  DetachNetworkInterfaceCommand,
  type NetworkInterface,
  paginateDescribeNetworkInterfaces,
  UnassignPrivateIpAddressesCommand,
} from '@aws-sdk/client-ec2';
import { errorMessage } from '../../api/errors.js';
import { TAGS } from '../../api/names.js';
import { ignoring } from '../../clients/aws/error.js';
import { collect } from '../../clients/aws/paging.js';
import { isPodInterface, isStillAttached } from '../../clients/aws/pod-interfaces.js';
import { forEachSettled } from '../../clients/concurrency.js';
import { retryWhile } from '../../clients/retry.js';
import type { TerminationContext } from './context.js';

type Context = Pick<TerminationContext, 'clusterId' | 'ec2' | 'clock' | 'log'>;

const DETACH_SECONDS = 60;

/**
 * Gives the subnet back what the VPC CNI took for an instance that has left the cluster, and says whether it could. If
 * not, the instance must not park: EC2 gives no public address to one that starts with a second interface.
 */
export async function releasePodAddresses(context: Context, instanceId: string, signal: AbortSignal): Promise<boolean> {
  const { ec2: client, clusterId, log } = context;
  const Filters = [
    { Name: 'attachment.instance-id', Values: [instanceId] },
    { Name: `tag:${TAGS.clusterId}`, Values: [clusterId] },
  ];
  try {
    const pages = paginateDescribeNetworkInterfaces({ client }, { Filters }, { abortSignal: signal });
    await forEachSettled(await collect(pages, (page) => page.NetworkInterfaces), async (each) => {
      if (each.Attachment?.DeviceIndex === 0 && !each.Attachment.NetworkCardIndex)
        await unassign(context, each, signal);
      else if (isPodInterface(each)) await remove(context, each, signal);
    });
    log.info(`Released the pod addresses of ${instanceId}`);
    return true;
  } catch (error) {
    signal.throwIfAborted();
    log.warn(`Cannot release the pod addresses of ${instanceId}: ${errorMessage(error)}`);
    return false;
  }
}

async function unassign({ ec2 }: Context, found: NetworkInterface, abortSignal: AbortSignal): Promise<void> {
  const { NetworkInterfaceId, PrivateIpAddresses: all = [], Ipv4Prefixes: prefixes = [] } = found;
  const PrivateIpAddresses = all.flatMap(({ Primary, PrivateIpAddress }) => (Primary ? [] : (PrivateIpAddress ?? [])));
  const Ipv4Prefixes = prefixes.flatMap(({ Ipv4Prefix }) => Ipv4Prefix ?? []);
  const send = (what: object) =>
    ec2.send(new UnassignPrivateIpAddressesCommand({ NetworkInterfaceId, ...what }), { abortSignal });
  if (PrivateIpAddresses.length > 0) await send({ PrivateIpAddresses });
  if (Ipv4Prefixes.length > 0) await send({ Ipv4Prefixes });
}

async function remove({ ec2, clock }: Context, found: NetworkInterface, abortSignal: AbortSignal): Promise<void> {
  const { NetworkInterfaceId, Attachment: { AttachmentId, Status } = {} } = found;
  if (Status !== 'detaching') await ec2.send(new DetachNetworkInterfaceCommand({ AttachmentId }), { abortSignal });
  const deletion = retryWhile({ clock, signal: abortSignal }, DETACH_SECONDS, isStillAttached, () =>
    ec2.send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId }), { abortSignal }),
  );
  await ignoring(['InvalidNetworkInterfaceID.NotFound'], deletion);
}
