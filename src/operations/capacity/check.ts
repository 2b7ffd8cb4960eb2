import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import type { ResolvedManifests } from '../../api/resolved/resolve.js';
import { machineTypePath } from '../../api/settings/group.js';
import type { Group } from '../../aws/autoscaling/reads.js';
import type { Machines } from '../update/lookups/machines.js';
import { type CapacityClients, readAccount } from './account.js';
import { type Concern, toDemand } from './demand.js';
import { checkReservation } from './reservations.js';
import { countWakes, listShortfalls, type Shortfall } from './shortfalls.js';

export interface CapacityQuestion {
  manifests: ResolvedManifests;
  machines: Machines;
  /** The cluster's groups as they are now. One that the manifests lack is taken to be deleted. */
  onAws: Group[];
  /** By name: the groups to check. */
  concerns: Map<string, Concern>;
}

/** How many parked instances a scale-out could ask for now, and for how many of them there is room. */
export interface WakeOutlook {
  wanted: number;
  possible: number;
}

export interface CapacityCheck {
  findings: Finding[];
  /** By group. It lacks a pool that could not be judged. */
  wakes: Map<string, WakeOutlook>;
}

/** Checks groups against the account's vCPU quotas and capacity reservations. */
export async function checkCapacity(
  { manifests: { cluster, groups }, machines, onAws, concerns }: CapacityQuestion,
  clients: CapacityClients,
): Promise<CapacityCheck> {
  const existing = new Map(onAws.map((group) => [group.AutoScalingGroupName, group]));
  const present = groups.map((group) => ({
    ...toDemand(cluster.manifest, group, existing.get(group.autoScalingGroup)),
    concern: concerns.get(group.name),
  }));
  // What a group has beyond its maximum is about to go.
  const demands = present.map((demand) => ({ ...demand, serving: demand.serving.slice(0, demand.max) }));
  const account = await readAccount(demands, machines.types, clients);
  const deleted = [...existing.keys()].filter((name) => !groups.some((group) => group.autoScalingGroup === name));
  const shortfalls = listShortfalls(demands, account, deleted);
  // New instances launch before the old ones are drained, and the drain waits for them.
  const removesAny = deleted.length > 0 || present.some(({ serving, max }) => serving.length > max);
  const meanwhile = removesAny ? listShortfalls(present, account).filter(isError) : [];

  const concerned = groups.filter(({ name }) => concerns.has(name));
  const findings = concerned.flatMap((group) => {
    const isNew = concerns.get(group.name)?.hasNewPurchase;
    const ofReservation = isNew ? [...checkReservation(group, machines.images.get(group.image), account)] : [];
    if (ofReservation.some(isError)) return ofReservation;
    const isOwn = (shortfall: Shortfall): boolean => shortfall.group === group.name;
    const own = shortfalls.filter(isOwn);
    const passing = own.some(isError) ? [] : meanwhile.filter(isOwn).map(untilRemoved);
    return [...ofReservation, ...[...own, ...passing].map((each) => toFinding(group, each))];
  });
  const [first] = concerned;
  if (first && account.gaps.length > 0)
    findings.push(fieldNotice(first.manifest, 'machineType', describeGaps(account.gaps)));

  const judged = account.gaps.length > 0 ? [] : demands.filter(({ pool, concern }) => pool && concern);
  const wakes = judged.map((demand) => {
    const wanted = countWakes(demand);
    const own = shortfalls.filter(({ group }) => group === demand.name);
    const isStuck = own.some((each) => isError(each) || each.field === 'minSize');
    const missing = isStuck ? wanted : (own.find(({ field }) => field === 'warmPool')?.missing ?? 0);
    return [demand.name, { wanted, possible: Math.max(wanted - missing, 0) }] as const;
  });
  return { findings, wakes: new Map(wakes) };
}

export function describeGaps(gaps: string[]): string {
  return `the vCPU quotas could not be checked in full: ${gaps.join('; ')}`;
}

function isError({ severity }: Pick<Finding, 'severity'>): boolean {
  return severity === 'error';
}

function untilRemoved(shortfall: Shortfall): Shortfall {
  const message = `until the instances that this update removes are gone, ${shortfall.message}`;
  return { ...shortfall, severity: 'notice', message };
}

function toFinding({ manifest, machineTypes }: ResolvedGroup, { severity, field, message }: Shortfall): Finding {
  const path = field === 'machineType' ? machineTypePath(manifest, machineTypes[0] ?? '') : field;
  return (severity === 'error' ? fieldError : fieldNotice)(manifest, path, message);
}
