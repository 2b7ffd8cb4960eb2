/** What a group does by itself: it keeps its capacity and its pool's, and is deleted in its own time. No I/O. */
import { AwsError } from '../front/errors.js';
import { finishActivity, startActivity } from './activities.js';
import { advanceMember, backOff, hasArrived, isLeaving, isWarm, remove, setOut, terminateAtOnce } from './lifecycle.js';

/** The least time for which a deleted group or pool is still listed. */
export const DELETION_TIME = 1000;

export function newGroup(config) {
  return {
    config,
    hooks: [],
    pool: undefined,
    members: [],
    activities: [],
    suspended: new Set(),
    /** Whether it was AWS that suspended them, as it does after a day of failed launches. */
    isSuspendedByAws: false,
    /** Lifecycle states that no member leaves by itself, so that a test decides when. */
    held: new Set(),
    /** Whether a pool that shrinks loses its newest instance, as the rules on zones and billing hours may have it. */
    trimsNewest: false,
    /** For how many milliseconds a parked instance stays listed as healthy once EC2 has changed its state. */
    poolHealthDelay: 0,
    failures: 0,
    launchAfter: 0,
    wakeAfter: 0,
  };
}

export function warmPoolSize({ pool, config }) {
  if (!pool) return 0;
  const prepared = pool.MaxGroupPreparedCapacity >= 0 ? pool.MaxGroupPreparedCapacity : config.MaxSize;
  return Math.max(pool.MinSize, prepared - config.DesiredCapacity);
}

/** One round of decisions. Gives false once the group has ceased to exist. */
export function advanceGroup(group, world) {
  for (const member of [...group.members]) advanceMember(group, member, world);
  if (group.deletedAt !== undefined) return !isEmptied(group, group.members, group.deletedAt, world);
  const poolDeletedAt = group.pool?.deletedAt;
  if (poolDeletedAt !== undefined && isEmptied(group, group.members.filter(isWarm), poolDeletedAt, world)) {
    group.pool = undefined;
  }
  // The group before its pool: what a scale-out is about to take is no surplus.
  if (!group.suspended.has('Terminate')) scaleIn(group, world);
  if (!group.suspended.has('Launch')) scaleOut(group, world);
  if (!group.suspended.has('Terminate')) trimPool(group, world);
  if (!group.suspended.has('Launch')) fillPool(group, world);
  return true;
}

function isEmptied(group, members, deletedAt, world) {
  for (const member of members) terminateAtOnce(group, member, 'A user request forced a deletion', world);
  return members.length === 0 && world.now >= deletedAt + DELETION_TIME;
}

function scaleOut(group, world) {
  const cause = 'An instance was started in response to a difference between desired and actual capacity';
  while (live(group).length < group.config.DesiredCapacity) {
    const parked = warm(group).find(hasArrived);
    if (!(parked ? wake(group, parked, cause, world) : launch(group, 'launch', cause, world))) return;
  }
}

/** AWS counts a parked instance that EC2 does not start as a failed launch, and terminates it. */
function wake(group, parked, cause, world) {
  if (world.now < group.wakeAfter) return false;
  try {
    world.start(parked.id);
  } catch (error) {
    recordRefusal(group, startActivity(group, 'wake', parked.id, cause, world.now), error, world);
    group.wakeAfter = group.launchAfter;
    terminateAtOnce(group, parked, 'An instance was taken out of service in response to a launch failure', world);
    return false;
  }
  // An instance that leaves the pool inherits the protection that its group has now.
  parked.isProtected = group.config.NewInstancesProtectedFromScaleIn;
  setOut(group, parked, 'wake', cause, world);
  return true;
}

function recordRefusal(group, activity, error, world) {
  if (!(error instanceof AwsError)) throw error;
  const message = `${error.message} Launching EC2 instance failed.`;
  activity.Description += `.  Status Reason: ${message}`;
  finishActivity(activity, 'Failed', world.now, message);
  backOff(group, world.now);
}

function fillPool(group, world) {
  while (hasOpenPool(group) && warm(group).length < warmPoolSize(group)) {
    if (!launch(group, 'warm', 'An instance was launched in response to the size of the warm pool', world)) return;
  }
}

function launch(group, journey, cause, world) {
  if (world.now < group.launchAfter) return false;
  try {
    const isProtected = group.config.NewInstancesProtectedFromScaleIn;
    const member = { ...world.launch(group), launchedAt: world.now, healthy: true, isProtected };
    group.members.push(member);
    setOut(group, member, journey, cause, world);
    return true;
  } catch (error) {
    recordRefusal(group, startActivity(group, journey, undefined, cause, world.now), error, world);
    return false;
  }
}

function scaleIn(group, world) {
  const cause = 'An instance was taken out of service in response to a difference between desired and actual capacity';
  const reuse = hasOpenPool(group) && group.pool.InstanceReusePolicy?.ReuseOnScaleIn;
  while (live(group).length > group.config.DesiredCapacity) {
    const member = firstToGo(live(group), (one) => hasArrived(one) && !one.isProtected, group, world);
    if (!member) break;
    setOut(group, member, reuse ? 'reuse' : 'terminate', cause, world);
  }
  const lifetime = group.config.MaxInstanceLifetime * 1000;
  const aged = live(group).find((member) => !member.isProtected && world.now - member.launchedAt >= lifetime);
  if (aged && group.members.every(hasArrived)) remove(group, aged, 'An instance reached its maximum lifetime', world);
}

function trimPool(group, world) {
  while (warm(group).length > warmPoolSize(group)) {
    const member = group.trimsNewest
      ? warm(group).findLast(hasArrived)
      : firstToGo(warm(group), hasArrived, group, world);
    if (!member) break;
    remove(group, member, 'An instance was terminated in response to the size of the warm pool', world);
  }
}

/** The default termination policy: the fullest zone, then an outdated template, then the oldest. */
function firstToGo(members, isEligible, group, world) {
  const inZone = (member) => members.filter(({ zone }) => zone === member.zone).length;
  const isCurrent = (member) => Number(world.isCurrent(group, member));
  return members
    .filter(isEligible)
    .sort((a, b) => inZone(b) - inZone(a) || isCurrent(a) - isCurrent(b) || a.launchedAt - b.launchedAt)[0];
}

function hasOpenPool({ pool }) {
  return pool !== undefined && pool.deletedAt === undefined;
}

function live(group) {
  return group.members.filter((member) => !isWarm(member) && !isLeaving(member));
}

function warm(group) {
  return group.members.filter((member) => isWarm(member) && !isLeaving(member));
}
