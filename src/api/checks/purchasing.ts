import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import { listMachineTypes } from '../settings/group.js';
import { resolveCpuCredits, resolveInstanceRequirements } from '../settings/purchasing.js';
import { resolveWarmPool } from '../settings/warm-pool.js';

const MAX_TYPES = 40;
const MIN_PRICE = 0.001;

export function* checkPurchasing(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const { cpuCredits, tenancy, mixedInstancesPolicy: mix = {} } = group.spec;
  yield* checkSpot(group);
  yield* checkRequirements(cluster, group);
  if (listMachineTypes(group).length > MAX_TYPES) {
    yield fieldError(group, 'mixedInstancesPolicy.instances', `AWS takes up to ${MAX_TYPES} types; remove some`);
  }
  if (mix.spotInstancePools !== undefined && mix.spotAllocationStrategy?.includes('capacity')) {
    yield fieldError(
      group,
      'mixedInstancesPolicy.spotInstancePools',
      'applies only to the lowest-price strategy; remove it',
    );
  }
  if (mix.spotAllocationStrategy === 'diversified') {
    const message =
      'Auto Scaling has no such strategy, so kwarm spreads lowest-price over all the types; price-capacity-optimized is interrupted less';
    yield fieldNotice(group, 'mixedInstancesPolicy.spotAllocationStrategy', message);
  }
  if (cpuCredits && !resolveCpuCredits(group)) {
    yield fieldNotice(group, 'cpuCredits', 'is ignored: only T types have credits, and the group launches none');
  }
  const shared = tenancy === 'dedicated' && listMachineTypes(group).find((type) => type.startsWith('t2.'));
  if (shared) yield fieldError(group, 'tenancy', `EC2 has no dedicated ${shared}; choose another instance type`);
}

function* checkSpot(group: InstanceGroup): Generator<Finding> {
  const { maxPrice, spotDurationInMinutes, instanceInterruptionBehavior = 'terminate' } = group.spec;
  if (Number(maxPrice) <= MIN_PRICE)
    yield fieldError(group, 'maxPrice', `EC2 launches nothing unless it is above ${MIN_PRICE}`);
  if (spotDurationInMinutes) {
    yield fieldError(
      group,
      'spotDurationInMinutes',
      'Auto Scaling refuses Spot with a duration; without it, an instance may be interrupted at any time, and is drained first',
    );
  }
  if (instanceInterruptionBehavior !== 'terminate') {
    const message = `${instanceInterruptionBehavior} needs a persistent Spot request, which Auto Scaling refuses; use terminate`;
    yield fieldError(group, 'instanceInterruptionBehavior', message);
  }
}

function* checkRequirements(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const requirements = resolveInstanceRequirements(group);
  if (!requirements) return;
  const mix = group.spec.mixedInstancesPolicy ?? {};
  const at = (path: string, message: string): Finding => fieldError(group, `mixedInstancesPolicy.${path}`, message);
  if (mix.instances?.length) yield at('instances', 'cannot be used together with instanceRequirements; keep one');
  for (const field of ['onDemandAllocationStrategy', 'spotAllocationStrategy'] as const) {
    if (mix[field]?.endsWith('prioritized')) yield at(field, 'needs a list of instances to rank; choose another');
  }
  for (const field of ['cpu', 'memory'] as const) {
    const { min, max = Infinity } = requirements[field];
    if (min > max) yield at(`instanceRequirements.${field}.min`, 'is above max; lower it, or raise max');
  }
  if (resolveWarmPool(cluster, group)) {
    yield at('instanceRequirements', 'kwarm cannot check unnamed types against a warm pool; list instances instead');
  }
}
