import type { Manifest } from '../../manifest.js';

/** The fields under `spec` that apply on EKS. All others are refused, so a new one is too until it is listed here. */

/** A section that is listed is allowed whole. One that is not may have some of its fields listed. */
export type FieldList = ReadonlySet<string>;

const under = (section: string, names: string): string[] => split(names).map((name) => `${section}.${name}`);

const ON_BOTH = [
  ...split('cloudLabels fileAssets hooks kernelParameters kubelet packages rollingUpdate sysctlParameters'),
  ...under('containerd', 'configAdditions registryCAs registryMirrors useECRCredentialsForMirrors'),
  ...under(
    'warmPool',
    `additionalImages artifacts enableLifecycleHook imagesFrom keepPrevious lifecycleHookTimeout maxSize minSize
     pinDigests poolState refreshSurge warmUp`,
  ),
  // Only with the values that need no controller.
  ...under('warmPool', 'refresh reuseOnScaleIn spareNodes'),
];

export const ALLOWED_FIELDS: Record<Manifest['kind'], FieldList> = {
  Cluster: new Set([
    ...ON_BOTH,
    ...split('assets cloudProvider configBase containerRuntime eks ntp sshKeyName'),
    ...split('additionalPolicies.node externalPolicies.node'),
    ...under('iam', 'allowContainerRegistry legacy permissionsBoundary'),
    ...under(
      'nodeTerminationHandler',
      `enabled enableRebalanceDraining enableRebalanceMonitoring enableScheduledEventDraining
       enableSpotInterruptionDraining excludeFromLoadBalancers podTerminationGracePeriod`,
    ),
  ]),
  InstanceGroup: new Set([
    ...ON_BOTH,
    ...split(`additionalSecurityGroups additionalUserData associatePublicIp autoscale capacityRebalance compressUserData
      capacityReservation cpuCredits detailedInstanceMonitoring externalLoadBalancers iam image instanceInterruptionBehavior
      instanceMetadata instanceProtection machineType manager maxInstanceLifetime maxPrice maxSize minSize
      mixedInstancesPolicy nodeLabels role rootVolumeDeleteOnTermination rootVolumeEncryption rootVolumeEncryptionKey
      rootVolumeIops rootVolumeOptimization rootVolumeSize rootVolumeThroughput rootVolumeType securityGroupOverride
      spotDurationInMinutes subnets suspendProcesses taints tenancy volumeMounts volumes zoneRebalance`),
  ]),
};

export function split(names: string): string[] {
  return names.trim().split(/\s+/);
}
