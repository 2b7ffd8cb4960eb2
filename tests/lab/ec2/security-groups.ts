import { linkName } from '../machine/link.js';
import { existingInstances } from './instances.js';

const KEEP_CONNECTIONS = '-m conntrack --ctstate ESTABLISHED,RELATED -j ACCEPT';

/** Firewall rules that let into each instance what its security groups do. They see only traffic between instances. */
export async function ingressRules(cloud, instances) {
  if (instances.length === 0) return [];
  const rules = instances.map((instance) => admit(cloud, `-o ${linkName(instance)}`, instance.securityGroups));
  return [KEEP_CONNECTIONS, ...(await Promise.all(rules)).flat()];
}

/** The same for the endpoints of EKS, which are addresses of the hub. */
export async function endpointRules(cloud) {
  const rules = [...cloud.eksClusters.values()].map(({ address, securityGroup }) =>
    admit(cloud, `! -i lo -d ${address}`, [securityGroup]),
  );
  return rules.length > 0 ? [KEEP_CONNECTIONS, ...(await Promise.all(rules)).flat()] : [];
}

async function admit(cloud, destination, groupIds) {
  cloud.securityGroups ??= cloud.moto.ec2.describeSecurityGroups({});
  const allowed = (await cloud.securityGroups).SecurityGroups.filter(({ GroupId }) => groupIds.includes(GroupId))
    .flatMap(({ IpPermissions = [] }) => IpPermissions)
    .flatMap((permission) => sources(cloud, permission).map((source) => `${source} ${ports(permission)} -j ACCEPT`));
  return [...allowed, '-j DROP'].map((rule) => `${destination} ${rule}`);
}

/**
 * A group stands for its instances' own addresses, and for all that its load balancers pass on. Pods count only under
 * the VPC CNI, which gives them addresses of the instance.
 */
function sources(cloud, { IpRanges = [], UserIdGroupPairs = [] }) {
  const isNamed = (groups = []) => UserIdGroupPairs.some(({ GroupId }) => groups.includes(GroupId));
  const instances = existingInstances(cloud).filter(
    ({ securityGroups, power }) => power?.machine && isNamed(securityGroups),
  );
  const balancers = [...cloud.balancers.loadBalancers.values()].filter(({ SecurityGroups }) => isNamed(SecurityGroups));
  return [
    ...IpRanges.map(({ CidrIp }) => `-s ${CidrIp}`),
    ...instances.map(({ address }) => `-s ${address}`),
    ...instances.flatMap(({ secondaryRange }) => (secondaryRange ? `-s ${secondaryRange}` : [])),
    ...balancers.map(({ address }) => `-m conntrack --ctorigdst ${address}`),
  ];
}

function ports({ IpProtocol, FromPort, ToPort }) {
  if (IpProtocol === '-1') return '';
  return ['tcp', 'udp', '6', '17'].includes(IpProtocol)
    ? `-p ${IpProtocol} --dport ${FromPort}:${ToPort}`
    : `-p ${IpProtocol}`;
}
