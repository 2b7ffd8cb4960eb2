import type { Finding } from '../../api/finding.js';
import type { Account, RunningInstance } from './account.js';
import type { Demand } from './demand.js';
import { type Fit, Headroom } from './headroom.js';

/** Instances that a group may ask for and cannot get. */
export interface Shortfall {
  group: string;
  severity: Finding['severity'];
  /** The field of its manifest that asks for them. */
  field: 'machineType' | 'minSize' | 'maxSize' | 'warmPool' | 'warmPool.refreshSurge' | 'rollingUpdate.maxSurge';
  missing: number;
  message: string;
}

/** One occasion on which groups ask for more instances than they have at rest. */
interface Occasion {
  field: Shortfall['field'];
  count: (demand: Demand) => number;
  /** Whether all groups may come to it at once. */
  isShared: boolean;
  describe: (demand: Demand, fitting: number, count: number) => string;
}

const RUNNING_POOL: Occasion = {
  field: 'warmPool',
  count: ({ pool }) => (pool?.isRunning ? pool.size : 0),
  isShared: true,
  describe: ({ name }, fitting, count) => `${fitting} of the ${count} instances in the Running pool of ${name} can run`,
};

const OCCASIONS: Occasion[] = [
  {
    field: 'warmPool',
    count: (demand) => (demand.pool?.isRunning ? 0 : countWakes(demand)),
    isShared: true,
    describe: ({ name }, fitting, count) =>
      `${fitting} of the ${count} parked instances of ${name} could start, and AWS terminates one that cannot`,
  },
  {
    field: 'maxSize',
    count: (demand) => {
      const { max, pool } = demand;
      return max - countAtRest(demand) - (pool?.isRunning ? pool.size - pool.sizeAtMax : 0);
    },
    isShared: true,
    describe: ({ name, max }, fitting, count) => `${name} can grow to ${max - count + fitting} of its ${max} instances`,
  },
  {
    field: 'warmPool.refreshSurge',
    count: ({ surges }) => surges.refresh,
    isShared: true,
    describe: ({ name }, fitting, count) =>
      `a refresh of ${name} can warm ${fitting} of ${count} replacements at once, so it ` +
      (fitting > 0 ? `may fail unless refreshSurge is at most ${fitting}` : 'will fail'),
  },
  {
    field: 'rollingUpdate.maxSurge',
    count: ({ surges }) => surges.roll,
    isShared: false,
    describe: ({ name, pool }, fitting, count) =>
      `a roll of ${name} can add ${fitting} of the ${count} instances of its surge, so it will stop` +
      (pool?.size && !pool.isRunning ? ' and cost a parked instance' : ''),
  },
];

/**
 * What the groups with a concern cannot get. An error is a launch that is new and cannot succeed. `deleted` are the
 * Auto Scaling groups that are to go, whose room counts as free.
 */
export function listShortfalls(demands: Demand[], account: Account, deleted: string[] = []): Shortfall[] {
  const byGroup = new Map(demands.map((demand) => [demand.autoScalingGroup, new Set(demand.serving)]));
  // Warming ends by itself, and a Running pool is counted at its full size below.
  const isLeaving = ({ id, autoScalingGroup = '' }: RunningInstance): boolean =>
    deleted.includes(autoScalingGroup) || byGroup.get(autoScalingGroup)?.has(id) === false;
  const room = Headroom.measure(account, isLeaving);
  // Those with fewest types choose first, and those with a concern last, so that they are the ones to hear of a lack.
  const ordered = demands.toSorted((a, b) => a.types.length - b.types.length);
  const [concerned, others] = [ordered.filter(({ concern }) => concern), ordered.filter(({ concern }) => !concern)];

  const atRest = [
    ...concerned.flatMap((demand) => checkFirstInstance(demand, account) ?? checkMinimum(demand, room, account) ?? []),
    ...concerned.flatMap((demand) => checkWarming(demand, room, account) ?? []),
  ];
  const queue = [...others, ...concerned];
  const all = [
    ...atRest,
    ...checkOccasion(RUNNING_POOL, queue, room, account),
    ...OCCASIONS.flatMap((occasion) => checkOccasion(occasion, queue, room.copy(), account)),
    ...concerned.flatMap((demand) => checkReplacements(demand, isLeaving, account) ?? []),
  ];
  // What a group lacks at rest explains all the rest.
  return all.filter((each) => (atRest.find(({ group }) => group === each.group) ?? each) === each);
}

/** How many of a pool's instances a scale-out can ask for. */
export function countWakes(demand: Demand): number {
  return Math.max(Math.min(demand.pool?.size ?? 0, demand.max - countAtRest(demand)), 0);
}

function countAtRest({ serving, min }: Demand): number {
  return Math.max(serving.length, min);
}

/** A group that has instances launches none now, but could not replace one. */
function checkFirstInstance(demand: Demand, account: Account): Shortfall | undefined {
  const { name, concern, pool, max } = demand;
  if (!concern?.hasNewPurchase || Math.min(countAtRest(demand), max) + (pool?.size ?? 0) === 0) return undefined;
  const fit = Headroom.ofEmpty(account).take(demand, 0, 1);
  const lead = `no instance of ${name} can launch`;
  return toShortfall({ demand, severity: 'error', field: 'machineType', lead, wanted: max }, fit, account);
}

function checkMinimum(demand: Demand, room: Headroom, account: Account): Shortfall | undefined {
  const { name, concern, serving, min, max } = demand;
  const fit = room.take(demand, serving.length, min - serving.length);
  const severity = concern?.hasNewPurchase || concern?.hasHigherMinimum ? 'error' : 'notice';
  const lead = `${name} can have ${min - fit.missing} of the ${min} instances that it needs`;
  return toShortfall({ demand, severity, field: 'minSize', lead, wanted: max - serving.length }, fit, account);
}

/** With room for one, a pool fills one instance after another. */
function checkWarming(demand: Demand, room: Headroom, account: Account): Shortfall | undefined {
  const { name, concern, pool } = demand;
  if (!concern?.hasLargerPool || !pool?.size) return undefined;
  const fit = room.copy().take(demand, countAtRest(demand), 1);
  const lead = `the pool of ${name} cannot fill, as an instance runs while it warms`;
  return toShortfall({ demand, severity: 'error', field: 'warmPool', lead, wanted: pool.size }, fit, account);
}

/** A larger type may fit once and not for every node. A control-plane member is terminated before its successor launches. */
function checkReplacements(
  demand: Demand,
  isLeaving: (instance: RunningInstance) => boolean,
  account: Account,
): Shortfall | undefined {
  const { name, serving, max } = demand;
  const [own, wanted] = [new Set(serving), Math.min(serving.length, max)];
  if (wanted === 0) return undefined;
  const fit = Headroom.measure(account, (each) => own.has(each.id) || isLeaving(each)).take(demand, 0, wanted);
  const lead = `${wanted - fit.missing} of the ${wanted} instances of ${name} could be replaced, even once they are gone`;
  return toShortfall({ demand, severity: 'notice', field: 'machineType', lead, wanted }, fit, account);
}

/** Takes from `shared` what each group gets. */
function checkOccasion(occasion: Occasion, demands: Demand[], shared: Headroom, account: Account): Shortfall[] {
  const before = shared.copy();
  return demands.flatMap((demand) => {
    const [present, count] = [countAtRest(demand), occasion.count(demand)];
    const alone = before.copy().take(demand, present, count);
    const together = shared.take(demand, present, count);
    if (!demand.concern) return [];
    const fit = alone.missing > 0 || !occasion.isShared ? alone : together;
    const condition = fit === alone ? '' : "if the cluster's other groups do the same, ";
    const lead = condition + occasion.describe(demand, count - fit.missing, count);
    return toShortfall({ demand, severity: 'notice', field: occasion.field, lead, wanted: count }, fit, account) ?? [];
  });
}

interface Subject extends Pick<Shortfall, 'severity' | 'field'> {
  demand: Demand;
  lead: string;
  /** How many instances to ask AWS to make room for. */
  wanted: number;
}

function toShortfall({ demand, lead, wanted, ...rest }: Subject, fit: Fit, { region }: Account): Shortfall | undefined {
  const { missing, exhausted } = fit;
  if (missing === 0) return undefined;
  return { ...rest, group: demand.name, missing, message: `${lead}: ${describeLack(exhausted, wanted, region)}` };
}

function describeLack(exhausted: Fit['exhausted'], wanted: number, region: string): string {
  const [first] = exhausted;
  if (!first) return 'it may use only capacity reservations, and those that match have no more room';
  const quotas = exhausted.map(({ name, code, limit, taken, each, type }) => {
    const inUse = taken > 0 ? `, ${taken} of them taken` : '';
    return `the ${name} quota (${code}) is ${limit} vCPUs${inUse}, and one ${type} has ${each}`;
  });
  const request =
    `aws service-quotas request-service-quota-increase --region ${region} --service-code ec2 ` +
    `--quota-code ${first.code} --desired-value ${first.taken + first.each * Math.max(wanted, 1)}`;
  return `${quotas.join('; ')}. To ask for more: \`${request}\``;
}
