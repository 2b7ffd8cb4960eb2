import type { AddonDocument } from '../../formats/addon-document.js';
import type { Cluster, Manifests } from '../../manifest.js';
import { bastionBalancerSubnets, hasPublicBastion } from '../../settings/bastion.js';
import { type ClusterRanges, nodeMaskSize, resolveClusterRanges } from '../../settings/cluster-ranges.js';
import {
  getClusterRegion,
  getKubernetesVersion,
  listSubnets,
  resolveNetworkCidr,
  type Subnet,
} from '../../settings/cluster.js';
import { hasPublicApi, type NetworkPlugin, resolveNetworkPlugin, usesKubeProxy } from '../../settings/cluster.js';
import { resolveNodePorts, restrictsAnonymousAuth, type Server } from '../../settings/components.js';
import { type ContainerdFields, resolveContainerd } from '../../settings/containerd.js';
import { proxyExcludes, proxyUrl } from '../../settings/egress-proxy.js';
import { buildEtcdFlags, resolveEtcdMember, type EtcdVolume, resolveEtcdVolume } from '../../settings/etcd.js';
import { resolveMainEtcd, resolveSnapshotSchedule } from '../../settings/etcd.js';
import { dropPermanentGates } from '../../settings/feature-gate-history.js';
import { isControlPlane, listEtcdMembers } from '../../settings/group.js';
import { type KubeDns, type NodeLocalDns, resolveNodeLocalDns } from '../../settings/kube-dns.js';
import type { Hook } from '../../settings/machine.js';
import { resolveWarmPool } from '../../settings/warm-pool.js';
import { type ResolvedCluster, resolveSharedSettings } from '../cluster.js';
import { type Addons, resolveAddons } from './addons.js';

type Spec = Cluster['spec'];

/** A cluster whose control plane kwarm runs itself, with kubeadm. */
export interface KubeadmCluster extends ResolvedCluster {
  kind: 'kubeadm';
  subnets: Subnet[];
  ranges: ClusterRanges;
  /** As written. */
  kubeDns: KubeDns;
  nodeLocalDns?: NodeLocalDns;
  egressProxy?: { url: string; excludes: string[] };
  networkPlugin: NetworkPlugin;
  nonMasqueradeCIDR?: string;
  nodeMaskSize: number;
  nodePorts: { first: number; last: number; sources: string[] };
  sshAccess: string[];
  hasS3Endpoint: boolean;
  api: ApiSettings;
  bastion: { isPublic: boolean; publicName?: string; subnets: string[]; additionalSecurityGroups: string[] };
  /** As written: each field stands for a flag, whose default is Kubernetes's own. */
  components: { [Name in Server | 'kubeProxy']: NonNullable<Spec[Name]> };
  usesKubeProxy: boolean;
  restrictsAnonymousAuth: boolean;
  encryptsData: boolean;
  /** As the control-plane groups write them. */
  controlPlaneTaints: string[];
  etcd: EtcdSettings;
  serviceAccounts: NonNullable<NonNullable<Spec['iam']>['serviceAccountExternalPermissions']>;
  addons: Addons;
  /** What a group with no settings of its own would download. */
  defaultSoftware: NodeSoftware;
}

/** The part of a group's settings that decides what its instances download. */
export interface NodeSoftware {
  containerd: ContainerdFields;
  gpu?: object;
  hooks: Hook[];
  warmPool?: { additionalImages?: string[]; warmUp?: { image: string }[] };
}

interface ApiSettings {
  /** Whether there is a load balancer on the internet, besides the internal one. */
  isPublic: boolean;
  publicName?: string;
  internalName?: string;
  additionalSans: string[];
  crossZone: boolean;
  /** These three are for the load balancer that users reach. Without `subnets`, it gets the default ones. */
  subnets: string[];
  sources: string[];
  additionalSecurityGroups: string[];
}

interface EtcdSettings {
  /** One for each control-plane group, sorted by the group's name. */
  members: EtcdMember[];
  requests: { cpu: string; memory: string };
  flags?: Record<string, string>;
  snapshots: { intervalSeconds: number; retentionDays: number };
}

export interface EtcdMember {
  group: string;
  alias?: string;
  volume: EtcdVolume;
}

export function resolveKubeadmCluster(manifests: Manifests): KubeadmCluster {
  const { cluster, groups } = manifests;
  const { spec } = cluster;
  const { kubeAPIServer = {}, kubeControllerManager = {}, kubeScheduler = {}, kubeProxy = {} } = spec;
  const { nvidiaGPU } = spec.containerd ?? {};
  return {
    kind: 'kubeadm',
    ...resolveSharedSettings(manifests, { region: getClusterRegion(cluster), allowContainerRegistry: false }),
    clusterTagName: cluster.metadata.name,
    kubernetesVersion: getKubernetesVersion(cluster),
    vpc: {
      id: spec.networkID,
      cidr: resolveNetworkCidr(cluster),
      additionalCIDRs: (spec.additionalNetworkCIDRs ?? []).filter((range) => range !== spec.networkCIDR),
    },
    subnets: listSubnets(cluster),
    ranges: resolveClusterRanges(cluster),
    kubeDns: spec.kubeDNS ?? {},
    nodeLocalDns: resolveNodeLocalDns(cluster),
    egressProxy: spec.egressProxy && { url: proxyUrl(spec.egressProxy), excludes: proxyExcludes(spec.egressProxy) },
    networkPlugin: resolveNetworkPlugin(cluster),
    nonMasqueradeCIDR: spec.nonMasqueradeCIDR,
    nodeMaskSize: nodeMaskSize(cluster),
    nodePorts: { ...resolveNodePorts(cluster), sources: spec.nodePortAccess ?? [] },
    sshAccess: spec.sshAccess ?? [],
    hasS3Endpoint: !spec.networkID && (spec.s3Endpoint ?? hasS3Artifacts(manifests)),
    api: resolveApi(cluster),
    bastion: {
      isPublic: hasPublicBastion(cluster),
      publicName: spec.topology?.bastion?.bastionPublicName,
      subnets: bastionBalancerSubnets(cluster).map(({ name }) => name),
      additionalSecurityGroups: spec.topology?.bastion?.loadBalancer?.additionalSecurityGroups ?? [],
    },
    components: {
      kubeAPIServer: dropPermanentGates(kubeAPIServer),
      kubeControllerManager: dropPermanentGates(kubeControllerManager),
      kubeScheduler: dropPermanentGates(kubeScheduler),
      kubeProxy: dropPermanentGates(kubeProxy),
    },
    usesKubeProxy: usesKubeProxy(cluster),
    restrictsAnonymousAuth: restrictsAnonymousAuth(cluster),
    encryptsData: spec.encryptionConfig ?? false,
    controlPlaneTaints: groups.filter(isControlPlane).flatMap((group) => group.spec.taints ?? []),
    etcd: resolveEtcd(manifests),
    serviceAccounts: spec.iam?.serviceAccountExternalPermissions ?? [],
    addons: resolveAddons(manifests),
    defaultSoftware: {
      containerd: resolveContainerd(cluster),
      gpu: nvidiaGPU?.enabled ? nvidiaGPU : undefined,
      hooks: spec.hooks ?? [],
      warmPool: spec.warmPool,
    },
  };
}

/** What must stay as it is for running pods to keep their network. */
export function describePodNetwork({ networkPlugin, addons }: KubeadmCluster): AddonDocument['network'] {
  return {
    plugin: networkPlugin,
    servesServices: addons.cilium?.servesServices ?? addons.calico?.bpfEnabled ?? false,
    encapsulation: addons.calico?.encapsulation,
  };
}

function hasS3Artifacts({ cluster, groups }: Manifests): boolean {
  const artifacts = groups.flatMap((group) => resolveWarmPool(cluster, group)?.artifacts ?? []);
  return artifacts.some(({ source }) => source.startsWith('s3://'));
}

function resolveApi(cluster: Cluster): ApiSettings {
  const { api, kubernetesApiAccess = [], masterPublicName, masterInternalName, additionalSans = [] } = cluster.spec;
  const { subnets = [], securityGroupOverride: override, additionalSecurityGroups = [] } = api?.loadBalancer ?? {};
  return {
    isPublic: hasPublicApi(cluster),
    publicName: masterPublicName,
    internalName: masterInternalName,
    additionalSans,
    crossZone: api?.loadBalancer?.crossZoneLoadBalancing ?? true,
    subnets: subnets.map(({ name }) => name),
    sources: override ? [] : kubernetesApiAccess,
    additionalSecurityGroups: [...(override ? [override] : []), ...additionalSecurityGroups],
  };
}

function resolveEtcd({ cluster, groups }: Manifests): EtcdSettings {
  const etcd = resolveMainEtcd(cluster);
  return {
    members: listEtcdMembers(groups).map((group) => {
      const member = resolveEtcdMember(cluster, group);
      return { group, alias: member.name, volume: resolveEtcdVolume(member) };
    }),
    requests: { cpu: String(etcd.cpuRequest ?? '100m'), memory: String(etcd.memoryRequest ?? '100Mi') },
    flags: buildEtcdFlags(etcd),
    snapshots: resolveSnapshotSchedule(etcd),
  };
}
