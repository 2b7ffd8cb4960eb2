import type { Sysctl } from '../formats/machine-config.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import { mayAutoscale } from '../settings/addons.js';
import { type ContainerdFields, resolveContainerd } from '../settings/containerd.js';
import {
  getCustomProfile,
  getGroupRole,
  type GroupRole,
  listMachineTypes,
  resolveGroupSize,
  resolveMachineType,
  resolveRootVolume,
  type Role,
  type Taint,
} from '../settings/group.js';
import { KUBELET_SYSCTLS, type KubeletSettings, mergeKubeletSections } from '../settings/kubelet.js';
import { hibernates } from '../settings/machine-image.js';
import { type FileAsset, resolveFileAssets, type Hook, resolveHooks, parseSysctls } from '../settings/machine.js';
import { type Disks, findBackingDisks, KUBELET_ROOT } from '../settings/mounts.js';
import { hasNodeTemplate } from '../settings/node-template.js';
import {
  type CapacityReservation,
  resolveCapacityReservation,
  resolveCpuCredits,
  resolveMaxLifetime,
  type Requirements,
  resolveInstanceRequirements,
} from '../settings/purchasing.js';
import { type Volume, resolveVolume } from '../settings/volumes.js';
import type { VpcAddressing } from '../settings/vpc-cni.js';
import { type WarmPool, resolveWarmPool } from '../settings/warm-pool.js';

type Spec = InstanceGroup['spec'];
type Mix = NonNullable<Spec['mixedInstancesPolicy']>;

/** A group's settings over its cluster's, with their defaults. */
export interface ResolvedGroup extends ScalingSettings, InstanceSettings, NodeSettings, KindSettings {
  name: string;
  /** Only for locating errors in the source file. */
  manifest: InstanceGroup;
  role: GroupRole;
  /** The name of its Auto Scaling group. */
  autoScalingGroup: string;
  cloudLabels: Record<string, string>;
}

/** A group whose instances are Kubernetes nodes, as a bastion's are not. */
export type NodeGroup = ResolvedGroup & { role: Role };

export type AdditionalUserData = NonNullable<Spec['additionalUserData']>[number];

/** What each kind of control plane resolves in its own way. */
interface KindSettings {
  /** `id` is that of an existing subnet. `zone` is absent where only AWS knows it, and was not asked. */
  subnets: { name: string; id?: string; zone?: string }[];
  suspendProcesses: string[];
  /** An AMI id, a name or an SSM parameter. */
  image: string;
  /** Absent where each subnet's own setting decides. */
  hasPublicAddress?: boolean;
  /** These two include what a node gets for its group, its role and its GPUs. */
  nodeLabels: Record<string, string>;
  taints: Taint[];
  /** What kubelet runs with, bar the defaults that depend on the machine. */
  kubelet: KubeletSettings;
  /** Present where kwarm installs the VPC CNI, and the instance type therefore limits the pods. */
  vpcAddressing?: VpcAddressing;
  /** Whether pods can use NVIDIA GPUs on its nodes. */
  offersGpus: boolean;
  /** Absent unless kwarm itself sets those up. */
  gpu?: { driverPackage: string };
}

/** What the Auto Scaling group is made from. */
interface ScalingSettings {
  size: { min: number; max: number };
  warmPool?: WarmPool;
  mixedInstances?: MixedInstances;
  capacityReservation?: CapacityReservation;
  capacityRebalance: boolean;
  instanceProtection: boolean;
  /** In seconds. */
  maxInstanceLifetime?: number;
  targetGroupArns: string[];
  loadBalancerNames: string[];
  /** Absent where no autoscaler may resize the group. */
  autoscaling?: { priority: number; hasNodeTemplate: boolean };
}

interface MixedInstances extends Required<Omit<Mix, 'instances' | 'instanceRequirements' | 'spotInstancePools'>> {
  requirements?: Requirements;
  spotInstancePools?: number;
}

/** What the launch template is made from. */
interface InstanceSettings {
  machineType: string;
  /** Every type that the group may launch. */
  machineTypes: string[];
  maxPrice?: number;
  cpuCredits: Spec['cpuCredits'];
  tenancy: Spec['tenancy'];
  hibernates: boolean;
  rootVolume: Volume;
  volumes: (Volume & { device: string })[];
  ebsOptimized: boolean;
  detailedMonitoring: boolean;
  instanceMetadata: Required<NonNullable<Spec['instanceMetadata']>>;
  /** The name of the user's own instance profile. */
  customProfile?: string;
  securityGroupOverride?: string;
  additionalSecurityGroups: string[];
  additionalUserData: AdditionalUserData[];
  compressUserData: boolean;
}

/** What the node config is made from. */
interface NodeSettings {
  /** What the manifests state, without any default. */
  statedKubelet: Partial<KubeletSettings>;
  containerd: ContainerdFields;
  /** The cluster's section and the group's, since registries are merged by host once their names are normalised. */
  containerdLayers: ContainerdFields[];
  /** What holds kubelet's folder, and so pods' ephemeral storage. */
  kubeletDisks: Disks;
  sysctls: Sysctl[];
  kernelParameters: string[];
  fileAssets: (FileAsset & { path: string })[];
  hooks: (Hook & { name: string })[];
  packages: string[];
  updatePolicy: Spec['updatePolicy'];
  volumeMounts: NonNullable<Spec['volumeMounts']>;
}

export function resolveSharedGroupSettings(
  cluster: Cluster,
  group: InstanceGroup,
): Omit<ResolvedGroup, keyof KindSettings> {
  const { name } = group.metadata;
  const role = getGroupRole(group);
  return {
    name,
    manifest: group,
    role,
    autoScalingGroup: `${name}.${role === 'ControlPlane' ? 'masters.' : ''}${cluster.metadata.name}`,
    cloudLabels: group.spec.cloudLabels ?? {},
    ...resolveScaling(cluster, group),
    ...resolveInstance(cluster, group),
    ...resolveNode(cluster, group),
  };
}

export function isNodeGroup(group: ResolvedGroup): group is NodeGroup {
  return group.role !== 'Bastion';
}

function resolveScaling(cluster: Cluster, group: InstanceGroup): ScalingSettings {
  const { spec } = group;
  const external = (field: 'targetGroupArn' | 'loadBalancerName'): string[] => [
    ...new Set(spec.externalLoadBalancers?.flatMap((each) => each[field] ?? [])),
  ];
  return {
    size: resolveGroupSize(group),
    warmPool: resolveWarmPool(cluster, group),
    mixedInstances:
      spec.mixedInstancesPolicy && resolveMix(spec.mixedInstancesPolicy, resolveInstanceRequirements(group)),
    capacityReservation: resolveCapacityReservation(group),
    capacityRebalance: spec.capacityRebalance ?? false,
    instanceProtection: spec.instanceProtection ?? false,
    maxInstanceLifetime: resolveMaxLifetime(group),
    targetGroupArns: external('targetGroupArn'),
    loadBalancerNames: external('loadBalancerName'),
    autoscaling: mayAutoscale(group)
      ? { priority: spec.autoscalePriority ?? 0, hasNodeTemplate: hasNodeTemplate(cluster, group) }
      : undefined,
  };
}

/** Spells out AWS's defaults, since it reads them back. */
function resolveMix(mix: Mix, requirements?: Requirements): MixedInstances {
  // Auto Scaling has no such strategy. Spreading over as many pools as there are types comes to the same.
  const allPools = mix.spotAllocationStrategy === 'diversified' && (requirements ? 20 : mix.instances?.length || 1);
  const spotAllocationStrategy = allPools ? 'lowest-price' : (mix.spotAllocationStrategy ?? 'lowest-price');
  const { spotInstancePools = Math.min(allPools || 2, 20) } = mix;
  return {
    requirements,
    onDemandAllocationStrategy: mix.onDemandAllocationStrategy ?? (requirements ? 'lowest-price' : 'prioritized'),
    onDemandBase: mix.onDemandBase ?? 0,
    onDemandAboveBase: mix.onDemandAboveBase ?? 100,
    spotAllocationStrategy,
    spotInstancePools: spotAllocationStrategy === 'lowest-price' ? spotInstancePools : undefined,
  };
}

function resolveInstance(cluster: Cluster, group: InstanceGroup): InstanceSettings {
  const { spec } = group;
  return {
    machineType: resolveMachineType(group),
    machineTypes: listMachineTypes(group),
    maxPrice: spec.maxPrice === undefined ? undefined : Number(spec.maxPrice),
    cpuCredits: resolveCpuCredits(group),
    tenancy: spec.tenancy,
    hibernates: hibernates(cluster, group),
    rootVolume: resolveRootVolume(group),
    volumes: (spec.volumes ?? []).map((volume) => ({ device: volume.device, ...resolveVolume(volume) })),
    ebsOptimized: spec.rootVolumeOptimization ?? false,
    detailedMonitoring: spec.detailedInstanceMonitoring ?? false,
    instanceMetadata: { httpTokens: 'required', httpPutResponseHopLimit: 1, ...spec.instanceMetadata },
    customProfile: getCustomProfile(group),
    securityGroupOverride: spec.securityGroupOverride,
    additionalSecurityGroups: spec.additionalSecurityGroups ?? [],
    additionalUserData: spec.additionalUserData ?? [],
    compressUserData: spec.compressUserData ?? false,
  };
}

function resolveNode(cluster: Cluster, group: InstanceGroup): NodeSettings {
  const both = (field: 'sysctlParameters' | 'kernelParameters' | 'packages'): string[] =>
    [cluster, group].flatMap(({ spec }) => spec[field] ?? []);
  const kubelet = mergeKubeletSections(cluster, group);
  return {
    statedKubelet: kubelet,
    containerd: resolveContainerd(cluster, group),
    containerdLayers: [cluster, group].map(({ spec }) => spec.containerd ?? {}),
    kubeletDisks: findBackingDisks(group, KUBELET_ROOT),
    sysctls: parseSysctls([...(kubelet.protectKernelDefaults ? KUBELET_SYSCTLS : []), ...both('sysctlParameters')]),
    kernelParameters: both('kernelParameters'),
    fileAssets: resolveFileAssets(cluster, group),
    hooks: resolveHooks(cluster, group),
    packages: [...new Set(both('packages'))].sort(),
    updatePolicy: group.spec.updatePolicy ?? cluster.spec.updatePolicy,
    volumeMounts: group.spec.volumeMounts ?? [],
  };
}
