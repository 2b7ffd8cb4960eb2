import { fieldError, type Finding, type Path } from '../finding.js';
import type { Cluster, InstanceGroup, Manifest } from '../manifest.js';
import type { ResolvedGroup } from '../resolved/group.js';
import { resolveCilium } from '../settings/addons.js';
import { resolveCalico } from '../settings/calico.js';
import { usesKubeProxy } from '../settings/cluster.js';
import { SERVERS } from '../settings/components.js';
import { resolveMainEtcd } from '../settings/etcd.js';
import { isControlPlane } from '../settings/group.js';
import { runsScripts } from '../settings/machine.js';
import { getReservations, type Resource } from '../settings/reserved.js';
import { parseQuantity } from '../values/quantity.js';
import { formatBytes, GIB, MIB } from '../values/units.js';
import { findKubeletSetting } from './kubelet-findings.js';

/**
 * kubelet exits if its reservations exceed the node's capacity, and a node whose system pods do not fit is never ready.
 */

interface ResourceClaim {
  amount: number;
  /** Absent for a default. */
  written?: { manifest: Manifest; path: Path };
}

/** An instance type that is too small gets only a notice if the group has another type that fits. */
export function* checkAllocatable(
  cluster: Cluster,
  group: ResolvedGroup,
  types: ReadonlyMap<string, { vcpus: number; memoryMiB: number }>,
): Generator<Finding> {
  if (group.role === 'Bastion' || group.mixedInstances?.requirements) return;
  const findings = group.machineTypes.map((name) => {
    const { vcpus = 0, memoryMiB = 0 } = types.get(name) ?? {};
    const subject = `a ${name} of group ${group.name}`;
    return [
      ...checkFit(cluster, group, 'cpu', vcpus, subject),
      ...checkFit(cluster, group, 'memory', memoryMiB * MIB, subject),
    ];
  });
  const severity = findings.every((each) => each.length > 0) ? 'error' : 'notice';
  for (const finding of findings.flat()) yield { ...finding, severity };
}

/** A script may mount a larger disk at kubelet's folder. */
export function* checkAllocatableStorage(cluster: Cluster, group: ResolvedGroup): Generator<Finding> {
  const { volumes, instanceStore } = group.kubeletDisks;
  if (instanceStore) return;
  const capacity = Math.max(0, ...volumes.map(({ size }) => size)) * GIB;
  const subject = `kubelet's volume in group ${group.name}`;
  const severity = runsScripts(cluster, group.manifest) ? 'notice' : 'error';
  for (const finding of checkFit(cluster, group, 'ephemeral-storage', capacity, subject))
    yield { ...finding, severity };
}

/** A capacity of 0 means unknown. */
function* checkFit(
  cluster: Cluster,
  { manifest: group, kubelet }: ResolvedGroup,
  resource: Resource,
  capacity: number,
  subject: string,
): Generator<Finding> {
  const reserved = Object.entries(getReservations(kubelet, resource, capacity));
  const claims: ResourceClaim[] = [
    ...reserved.map(([name, amount]) => ({ amount, written: findKubeletSetting(cluster, group, [name]) })),
    ...(resource === 'ephemeral-storage' ? [] : listSystemPodRequests(cluster, group, resource)),
  ];
  const total = claims.reduce((sum, { amount }) => sum + amount, 0);
  const largest = claims.toSorted((a, b) => b.amount - a.amount).find(({ written }) => written)?.written;
  if (!largest || capacity === 0 || total < capacity) return;
  const format = (amount: number): string =>
    resource === 'cpu' ? `${Number(amount.toFixed(3))} vCPUs` : formatBytes(amount);
  const message = `reservations and system pod requests on each node total ${format(total)}, and ${subject} has ${format(capacity)}; lower it, or choose a larger one`;
  yield fieldError(largest.manifest, largest.path, message);
}

/** What the manifests request for the pods that every node of the group must run. */
function listSystemPodRequests(cluster: Cluster, group: InstanceGroup, resource: 'cpu' | 'memory'): ResourceClaim[] {
  const { spec } = cluster;
  const field = `${resource}Request` as const;
  const etcd = resolveMainEtcd(cluster);
  const sections: [Path, Partial<Record<typeof field, string | number>> | undefined][] = [
    [['kubeProxy'], usesKubeProxy(cluster) ? spec.kubeProxy : undefined],
    [['networking', 'cilium'], resolveCilium(cluster)],
    [['networking', 'calico'], resolveCalico(cluster)],
  ];
  if (isControlPlane(group)) {
    for (const server of SERVERS) sections.push([[server], spec[server]]);
    sections.push([['etcdClusters', spec.etcdClusters?.indexOf(etcd) ?? 0], etcd]);
  }
  return sections.flatMap(([path, { [field]: request } = {}]) =>
    request === undefined
      ? []
      : { amount: parseQuantity(request), written: { manifest: cluster, path: [...path, field] } },
  );
}
