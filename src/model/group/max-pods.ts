import type { KubeadmNodeConfig } from '../../api/formats/node-config.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { countVpcPods, DEFAULT_MAX_PODS } from '../../api/settings/vpc-cni.js';
import { sortedByKey } from '../../api/values/sorted.js';
import { UNKNOWN } from '../../engine/values.js';
import type { ModelContext } from '../context.js';

/** How many pods a group's nodes take, where their instance types decide it. `maxPods` is the least among them. */
export function findPodLimits({ facts }: ModelContext, group: ResolvedGroup): KubeadmNodeConfig['podLimits'] {
  const { vpcAddressing } = group;
  if (!vpcAddressing || group.kubelet.maxPods !== undefined) return undefined;
  const limits = group.machineTypes.flatMap((name): [string, number][] => {
    const interfaces = facts.machineTypes.get(name)?.interfaces;
    return interfaces ? [[name, Math.min(countVpcPods(vpcAddressing, interfaces), DEFAULT_MAX_PODS)]] : [];
  });
  if (limits.length === 0) return { maxPods: UNKNOWN };
  const maxPods = Math.min(...limits.map(([, limit]) => limit));
  const larger = limits.filter(([, limit]) => limit > maxPods);
  return { maxPods, maxPodsByType: larger.length > 0 ? sortedByKey(Object.fromEntries(larger)) : undefined };
}
