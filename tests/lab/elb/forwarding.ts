import { firewallChain, ip } from '../hub/network.js';
import { listTargets } from './targets.js';

/**
 * Gives the function that makes the hub's kernel forward as the load balancers would. A connection keeps its client's
 * address, so one that is sent back to its own instance is lost, unless the target group turns preservation off.
 */
export function balancerForwarding(cloud) {
  const setDestinations = firewallChain('nat', 'BALANCE', ['PREROUTING', 'OUTPUT']);
  const setSources = firewallChain('nat', 'HIDE-CLIENT', ['POSTROUTING']);
  let known;
  return async () => {
    // An earlier lab in this hub may have left addresses that this one gives to instances.
    if (!known) await ip(['address flush dev lo label lo:elb']);
    known ??= new Set();
    const listeners = [];
    for (const { address, listeners: own } of cloud.balancers.loadBalancers.values()) {
      if (!known.has(address)) await ip([`address replace ${address}/32 dev lo label lo:elb`]);
      known.add(address);
      for (const { port, targetGroupArn } of own) {
        const group = cloud.balancers.targetGroups.get(targetGroupArn);
        if (group) listeners.push({ address, port, group });
      }
    }
    await setSources(listeners.filter(({ group }) => !group.preservesClient).map(sourceRule));
    await setDestinations(listeners.flatMap((listener) => destinationRules(listener, serving(cloud, listener.group))));
  };
}

/** With no healthy target, a network load balancer fails open. */
function serving(cloud, group) {
  const targets = listTargets(cloud, group);
  const wanted = targets.some(({ state }) => state === 'healthy') ? 'healthy' : 'unhealthy';
  return targets.filter(({ state }) => state === wanted);
}

function destinationRules({ address, port }, targets) {
  return targets.map((target, index) => {
    const share = `-m statistic --mode random --probability ${1 / (targets.length - index)}`;
    return `-d ${address} -p tcp --dport ${port} ${share} -j DNAT --to-destination ${target.address}:${target.port}`;
  });
}

function sourceRule({ address, port }) {
  return `-p tcp -m conntrack --ctstate DNAT --ctorigdst ${address} --ctorigdstport ${port} -j SNAT --to-source ${address}`;
}
