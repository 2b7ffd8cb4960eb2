import type { Cluster, Manifests } from '../manifest.js';
import { handlesTerminations } from '../settings/cluster.js';
import type { GroupRole } from '../settings/group.js';
import { type Partition, regionPartition } from '../settings/partition.js';
import { resolveImportedKey, type PublicKey } from '../values/ssh-key.js';

type Spec = Cluster['spec'];

/** The settings that a cluster has whoever runs its control plane, with their defaults. */
export interface ResolvedCluster {
  kind: 'kubeadm' | 'eks';
  name: string;
  /** The name by which Kubernetes knows the cluster, as in the tag `kubernetes.io/cluster/NAME`. */
  clusterTagName: string;
  /** Only for locating errors in the source file. */
  manifest: Cluster;
  region: string;
  partition: Partition;
  /** Without the leading `v`. EKS names only the minor release, and offline not even that is known. */
  kubernetesVersion: string;
  hasExplicitConfigBase: boolean;
  cloudLabels: Record<string, string>;
  /** `id` is that of an existing VPC, whose ranges the manifest need not name. */
  vpc: { id?: string; cidr?: string; additionalCIDRs: string[] };
  assets: NonNullable<Spec['assets']>;
  iam: { allowContainerRegistry: boolean; permissionsBoundary?: string; roles: Record<GroupRole, RoleAdditions> };
  /** At most one of an existing key pair's name and a key to import. */
  ssh: { keyName?: string; importedKey?: PublicKey };
  /** Absent where nodes are not drained as they terminate. */
  terminationHandler?: TerminationHandler;
}

export interface RoleAdditions {
  externalPolicies: string[];
  /** `key` is the entry of `additionalPolicies` that holds the text. */
  inlinePolicies: { key: string; text?: string }[];
}

export type TerminationHandler = typeof TERMINATION_DEFAULTS;

const TERMINATION_DEFAULTS = {
  enableSpotInterruptionDraining: true,
  enableScheduledEventDraining: true,
  enableRebalanceMonitoring: false,
  enableRebalanceDraining: false,
  excludeFromLoadBalancers: true,
  podTerminationGracePeriod: -1,
};

/** What each kind of control plane does not resolve in its own way. `allowContainerRegistry` is that field's default. */
export function resolveSharedSettings(
  manifests: Manifests,
  { region, allowContainerRegistry }: { region: string; allowContainerRegistry: boolean },
): Omit<ResolvedCluster, 'kind' | 'clusterTagName' | 'kubernetesVersion' | 'vpc'> {
  const { cluster } = manifests;
  const { spec } = cluster;
  return {
    name: cluster.metadata.name,
    manifest: cluster,
    region,
    partition: regionPartition(region),
    hasExplicitConfigBase: Boolean(spec.configBase),
    cloudLabels: spec.cloudLabels ?? {},
    assets: spec.assets ?? {},
    iam: {
      allowContainerRegistry: spec.iam?.allowContainerRegistry ?? allowContainerRegistry,
      permissionsBoundary: spec.iam?.permissionsBoundary,
      roles: {
        ControlPlane: resolveRoleAdditions(spec, ['master', 'control-plane']),
        Node: resolveRoleAdditions(spec, ['node']),
        Bastion: resolveRoleAdditions(spec, ['bastion']),
      },
    },
    ssh: { keyName: spec.sshKeyName || undefined, importedKey: resolveImportedKey(manifests) },
    terminationHandler: handlesTerminations(cluster)
      ? { ...TERMINATION_DEFAULTS, ...spec.nodeTerminationHandler }
      : undefined,
  };
}

function resolveRoleAdditions(spec: Spec, keys: (keyof NonNullable<Spec['externalPolicies']>)[]): RoleAdditions {
  return {
    externalPolicies: [...new Set(keys.flatMap((key) => spec.externalPolicies?.[key] ?? []))].sort(),
    inlinePolicies: keys.map((key) => ({ key, text: spec.additionalPolicies?.[key] })),
  };
}
