import { firewallChain, ip } from '../hub/network.js';
import { addresses } from '../hub/settings.js';
import { linkName } from '../machine/link.js';
import { existingInstances } from './instances.js';
import { endpointRules, ingressRules } from './security-groups.js';

/** Gives the function that makes the hub's kernel treat packets as the VPC would. */
export function vpcForwarding(cloud) {
  const setChecks = firewallChain('filter', 'VPC', ['FORWARD']);
  const setEndpointChecks = firewallChain('filter', 'ENDPOINTS', ['INPUT']);
  const setHopLimits = firewallChain('mangle', 'HOP-LIMIT', ['OUTPUT']);
  let installed = new Map();
  return async () => {
    const instances = existingInstances(cloud).filter(({ power }) => power?.machine);
    await setHopLimits(instances.map(hopLimit));
    await setChecks([...instances.flatMap(sourceDestinationCheck), ...(await ingressRules(cloud, instances))]);
    await setEndpointChecks(await endpointRules(cloud));
    const wanted = wantedRoutes(cloud);
    const stale = [...installed].filter(([range, { boot }]) => wanted.get(range)?.boot !== boot);
    const fresh = [...wanted].filter(([range, { boot }]) => installed.get(range)?.boot !== boot);
    for (const [range] of stale) await ip([`route flush exact ${range}`]);
    for (const [range, { instance }] of fresh) await addRoute(range, instance);
    installed = wanted;
  };
}

function wantedRoutes(cloud) {
  const routes = [...cloud.routes.values()].filter(({ instance }) => isUp(instance));
  // A route goes with its link, and each boot has a new link.
  const boot = (instance) => `${instance.id} ${instance.power.machine.boots}`;
  return new Map(
    routes.map(({ DestinationCidrBlock, instance }) => [DestinationCidrBlock, { instance, boot: boot(instance) }]),
  );
}

async function addRoute(range, instance) {
  await ip([`route replace ${range} via ${instance.address} dev ${linkName(instance)} onlink`]).catch((error) => {
    if (isUp(instance)) throw error;
  });
}

function isUp({ state, power }) {
  return state === 'running' && power.machine?.isOn && !power.machine.hasHalted;
}

function sourceDestinationCheck(instance) {
  if (!instance.sourceDestCheck) return [];
  const link = linkName(instance);
  return [`-i ${link} ! -s ${instance.address} -j DROP`, `-o ${link} ! -d ${instance.address} -j DROP`];
}

function hopLimit({ address, metadataOptions }) {
  return `-s ${addresses.metadata} -d ${address} -j TTL --ttl-set ${metadataOptions.HttpPutResponseHopLimit}`;
}
