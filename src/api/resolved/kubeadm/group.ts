import type { Cluster, InstanceGroup } from '../../manifest.js';
import { NODE_LOCAL_DNS_LABEL, TAGS } from '../../names.js';
import { podAddressesPerNode } from '../../settings/cluster-ranges.js';
import { isPublic } from '../../settings/cluster.js';
import { resolveNvidiaGpu, withGpuLabelsAndTaint } from '../../settings/gpu.js';
import { listGroupSubnets, listSuspendedProcesses, parseTaint, roleSlug } from '../../settings/group.js';
import { resolveNodeLocalDns } from '../../settings/kube-dns.js';
import { IMAGE_GC_DEFAULTS, type KubeletSettings, resolveShutdownPeriods } from '../../settings/kubelet.js';
import { resolveMachineImage } from '../../settings/machine-image.js';
import { defaultDriver } from '../../settings/nvidia-driver.js';
import { DEFAULT_MAX_PODS, resolveVpcAddressing, resolveVpcCni } from '../../settings/vpc-cni.js';
import { type ResolvedGroup, resolveSharedGroupSettings } from '../group.js';

const DEFAULT_EVICTION = {
  'imagefs.available': '10%',
  'imagefs.inodesFree': '5%',
  'memory.available': '100Mi',
  'nodefs.available': '10%',
  'nodefs.inodesFree': '5%',
};

export function resolveKubeadmGroup(cluster: Cluster, group: InstanceGroup): ResolvedGroup {
  const shared = resolveSharedGroupSettings(cluster, group);
  const subnets = listGroupSubnets(cluster, group);
  const { nodeLabels, taints = [] } = withGpuLabelsAndTaint(cluster, group).spec;
  const gpu = resolveNvidiaGpu(cluster, group);
  const vpcCni = resolveVpcCni(cluster);
  const kubelet = withKubeletDefaults(cluster, shared.statedKubelet);
  const cache = kubelet.clusterDNS?.find((address) => address === resolveNodeLocalDns(cluster)?.localIP);
  return {
    ...shared,
    subnets,
    suspendProcesses: listSuspendedProcesses(group, new Set(subnets.map(({ zone }) => zone)).size),
    image: resolveMachineImage(cluster, group),
    hasPublicAddress: subnets.every(isPublic) && (group.spec.associatePublicIp ?? true),
    nodeLabels: {
      [`node-role.kubernetes.io/${roleSlug(shared.role)}`]: '',
      [TAGS.group]: shared.name,
      ...(cache && { [NODE_LOCAL_DNS_LABEL]: cache }),
      ...nodeLabels,
    },
    taints: taints.map(parseTaint),
    kubelet,
    vpcAddressing: vpcCni && shared.role !== 'Bastion' ? resolveVpcAddressing(vpcCni, shared.role) : undefined,
    offersGpus: gpu !== undefined,
    gpu: gpu && { driverPackage: gpu.package ?? defaultDriver(group) },
  };
}

/** Leaves out the defaults that depend on the machine. */
function withKubeletDefaults(cluster: Cluster, stated: Partial<KubeletSettings>): KubeletSettings {
  const addresses = podAddressesPerNode(cluster);
  const cache = resolveNodeLocalDns(cluster);
  return {
    ...IMAGE_GC_DEFAULTS,
    // A pod beyond the node's addresses would be scheduled there, and never start.
    maxPods: addresses < DEFAULT_MAX_PODS ? addresses : undefined,
    ...stated,
    ...(cache && { clusterDNS: stated.clusterDNS ?? [cache.localIP] }),
    ...resolveShutdownPeriods(stated, '30s'),
    evictionHard: { ...DEFAULT_EVICTION, ...stated.evictionHard },
  };
}
