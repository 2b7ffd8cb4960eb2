import type { InstanceGroup } from '../manifest.js';
import { parseSeconds } from '../values/duration.js';
import { listMachineTypes } from './group.js';

/** The sizes of instance that a group takes, where it names no types. Memory is in MiB. */
export interface Requirements {
  cpu: { min: number; max?: number };
  memory: { min: number; max?: number };
  excluded: string[];
}

/** At most one of `id` and `resourceGroupArn` is present. */
export interface CapacityReservation {
  preference: 'capacity-reservations-first' | 'capacity-reservations-only' | 'none';
  id?: string;
  resourceGroupArn?: string;
}

export function resolveCapacityReservation({ spec }: InstanceGroup): CapacityReservation | undefined {
  return spec.capacityReservation && { preference: 'capacity-reservations-first', ...spec.capacityReservation };
}

export function resolveInstanceRequirements({ spec }: InstanceGroup): Requirements | undefined {
  const written = spec.mixedInstancesPolicy?.instanceRequirements;
  if (!written) return undefined;
  const { cpu = {}, memory = {}, excludedInstanceTypes = [] } = written;
  return {
    cpu: { min: Number(cpu.min ?? 0), max: cpu.max === undefined ? undefined : Number(cpu.max) },
    memory: {
      min: memory.min === undefined ? 0 : parseMebibytes(memory.min),
      max: memory.max === undefined ? undefined : parseMebibytes(memory.max),
    },
    excluded: [...new Set(excludedInstanceTypes)].sort(),
  };
}

/** EC2 takes the setting only for T types, which requirements may pick too. */
export function resolveCpuCredits(group: InstanceGroup): InstanceGroup['spec']['cpuCredits'] {
  const bursts =
    resolveInstanceRequirements(group) !== undefined || listMachineTypes(group).some((type) => /^t\d/.test(type));
  return bursts ? group.spec.cpuCredits : undefined;
}

/** In seconds; undefined if there is no limit. */
export function resolveMaxLifetime({ spec }: InstanceGroup): number | undefined {
  return Math.ceil(parseSeconds(spec.maxInstanceLifetime ?? '')) || undefined;
}

/** G is taken for Gi, as it is in the sizes of instance types: `max: 16G` must not shut out those with 16 GiB. */
function parseMebibytes(amount: string): number {
  return Math.round(Number.parseFloat(amount) * 1024 ** 'MGT'.indexOf(amount.replaceAll(/[^MGT]/g, '')));
}
