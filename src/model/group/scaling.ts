import type { ResolvedGroup } from '../../api/resolved/group.js';
import type { GroupFields } from '../../aws/autoscaling/group.js';
import type { LaunchFields } from '../../aws/autoscaling/launch.js';
import { toReservationFields } from '../../aws/autoscaling/reservation.js';

const GROUP_METRICS = [
  'GroupDesiredCapacity',
  'GroupInServiceInstances',
  'GroupMaxSize',
  'GroupMinSize',
  'GroupPendingInstances',
  'GroupStandbyInstances',
  'GroupTerminatingInstances',
  'GroupTotalInstances',
];

const POOL_METRICS = [
  'GroupAndWarmPoolDesiredCapacity',
  'GroupAndWarmPoolTotalCapacity',
  'WarmPoolDesiredCapacity',
  'WarmPoolMinSize',
  'WarmPoolPendingCapacity',
  'WarmPoolTerminatingCapacity',
  'WarmPoolTotalCapacity',
  'WarmPoolWarmedCapacity',
];

/** The Auto Scaling group's fields that need no other task. */
export function scalingFields(group: ResolvedGroup): Partial<GroupFields> {
  return {
    ...mixedInstancesFields(group),
    ...toReservationFields(group.capacityReservation),
    CapacityRebalance: group.capacityRebalance || undefined,
    InstanceProtection: group.instanceProtection || undefined,
    MaxInstanceLifetime: group.maxInstanceLifetime,
    SuspendProcesses: group.suspendProcesses,
    Metrics: [...GROUP_METRICS, ...(group.warmPool ? POOL_METRICS : [])].sort(),
  };
}

function mixedInstancesFields({ mixedInstances: mix, machineTypes, maxPrice }: ResolvedGroup): LaunchFields {
  if (!mix) return {};
  const { requirements } = mix;
  return {
    MixedInstanceOverrides: requirements ? [] : machineTypes,
    InstanceRequirements: requirements && {
      CPUMin: requirements.cpu.min,
      CPUMax: requirements.cpu.max,
      MemoryMin: requirements.memory.min,
      MemoryMax: requirements.memory.max,
      ExcludedInstanceTypes: requirements.excluded,
    },
    MixedOnDemandAllocationStrategy: mix.onDemandAllocationStrategy,
    MixedOnDemandBase: mix.onDemandBase,
    MixedOnDemandAboveBase: mix.onDemandAboveBase,
    MixedSpotAllocationStrategy: mix.spotAllocationStrategy,
    MixedSpotInstancePools: mix.spotInstancePools,
    MixedSpotMaxPrice: maxPrice,
  };
}
