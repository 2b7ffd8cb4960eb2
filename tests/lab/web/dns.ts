import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { join } from 'node:path';
import packet from 'dns-packet';
import { existingInstances } from '../ec2/instances.js';
import { requestLog } from '../hub/log.js';
import { addresses } from '../hub/settings.js';

const NO_SUCH_NAME = 3;

/** The name server of the hub and the instances. It knows sites, instances, load balancers and EKS, and asks no other. */
export async function startDns(cloud, sites, { logs }) {
  const log = requestLog(join(logs, 'dns.log'));
  const socket = createSocket('udp4', (message, from) => {
    const { id, questions } = packet.decode(message);
    const [{ name, type }] = questions;
    const address = sites.has(name.toLowerCase()) ? addresses.web : resolveAddress(cloud, name.toLowerCase());
    if (type === 'A') log.record({ client: from.address, name, address });
    const answers = address && type === 'A' ? [{ name, type, ttl: 1, data: address }] : [];
    const flags = packet.RECURSION_DESIRED | packet.RECURSION_AVAILABLE | (address ? 0 : NO_SUCH_NAME);
    socket.send(packet.encode({ type: 'response', id, flags, questions, answers }), from.port, from.address);
  });
  await once(socket.bind(53, addresses.dns), 'listening');
  return { queries: log.entries, stop: () => once(socket.close(), 'close') };
}

function resolveAddress(cloud, name) {
  const balancer = [...cloud.balancers.loadBalancers.values()].find(({ DNSName }) => DNSName.toLowerCase() === name);
  const endpoint = [...cloud.eksClusters.values()].find(({ host }) => host.toLowerCase() === name);
  return (balancer ?? endpoint ?? existingInstances(cloud).find(({ dnsName }) => dnsName === name))?.address;
}
