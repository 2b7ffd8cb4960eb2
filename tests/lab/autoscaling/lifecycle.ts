/**
 * One member's way through the lifecycle states. No I/O and no clock: a `world` is
 * `{ now, launch, isCurrent, getState, start, stop, terminate, record }`, and EC2 answers by changing what `getState` gives.
 */
import { finishActivity, startActivity } from './activities.js';

export const LAUNCHING = 'autoscaling:EC2_INSTANCE_LAUNCHING';
export const TERMINATING = 'autoscaling:EC2_INSTANCE_TERMINATING';

/** Each journey goes `state`, `state:Wait` if there are hooks, `state:Proceed`, and then reaches its target. */
const JOURNEYS = {
  launch: { state: 'Pending', hook: LAUNCHING, target: () => 'InService' },
  wake: { state: 'Pending', hook: LAUNCHING, target: () => 'InService' },
  warm: { state: 'Warmed:Pending', hook: LAUNCHING, target: (pool) => `Warmed:${pool.PoolState}` },
  reuse: { state: 'Warmed:Pending', hook: TERMINATING, target: (pool) => `Warmed:${pool.PoolState}` },
  terminate: { state: 'Terminating', hook: TERMINATING, target: () => 'Terminated' },
  discard: { state: 'Warmed:Terminating', hook: TERMINATING, target: () => 'Warmed:Terminated' },
};

const FIRST_BACK_OFF = 5_000;
const LONGEST_BACK_OFF = 300_000;

export const isWarm = (member) => member.state.startsWith('Warmed:');
export const isLeaving = (member) => member.target.endsWith('Terminated');
export const hasArrived = (member) => member.state === member.target;

export function setOut(group, member, name, cause, world) {
  const journey = JOURNEYS[name];
  finishActivity(member.activity, 'Cancelled', world.now, cause);
  member.journey = journey;
  member.target = journey.target(group.pool);
  // A hook that is added from now on misses this journey.
  member.hookNames = group.hooks
    .filter((hook) => hook.LifecycleTransition === journey.hook)
    .map((hook) => hook.LifecycleHookName);
  member.actions = [];
  member.activity = startActivity(group, name, member.id, cause, world.now);
  enter(member, journey.state, world);
}

/** Sends a member, live or warm, to its end. */
export function remove(group, member, cause, world) {
  setOut(group, member, isWarm(member) ? 'discard' : 'terminate', cause, world);
}

/** Takes the member's next step, if it is due. */
export function advanceMember(group, member, world) {
  if (group.held.has(member.state)) return;
  if (hasArrived(member)) checkHealth(group, member, world);
  else if (member.state.endsWith(':Wait')) checkActions(group, member, world);
  else if (member.state.endsWith(':Proceed')) proceed(group, member, world);
  else openActions(group, member, world);
}

export function completeAction(group, member, action, result, world, reason = 'was completed with') {
  member.actions = result === 'ABANDON' ? [] : member.actions.filter((open) => open !== action);
  if (result === 'ABANDON' && member.journey.hook === LAUNCHING) {
    failLaunch(group, member, `Lifecycle action ${action.hook.LifecycleHookName} ${reason} ABANDON`, world);
  } else if (result === 'ABANDON' && !isLeaving(member)) {
    member.journey = JOURNEYS.discard;
    member.target = JOURNEYS.discard.target();
  }
  if (member.state.endsWith(':Wait') && member.actions.length === 0)
    enter(member, `${member.journey.state}:Proceed`, world);
}

export function recordHeartbeat(action, now) {
  const { HeartbeatTimeout, GlobalTimeout } = action.hook;
  action.deadline = Math.min(now + HeartbeatTimeout * 1000, action.opened + GlobalTimeout * 1000);
}

/** As a forced deletion does: without waiting for any hook. */
export function terminateAtOnce(group, member, cause, world) {
  if (isLeaving(member) && member.state.endsWith(':Proceed')) return;
  if (!isLeaving(member)) remove(group, member, cause, world);
  member.actions = [];
  enter(member, `${member.journey.state}:Proceed`, world);
}

export function backOff(group, now) {
  group.launchAfter = now + Math.min(FIRST_BACK_OFF * 2 ** group.failures, LONGEST_BACK_OFF);
  group.failures += 1;
}

function openActions(group, member, world) {
  if (member.journey.hook === LAUNCHING) {
    const power = world.getState(member.id);
    if (power === 'pending') return;
    if (power !== 'running') return failLaunch(group, member, `The instance was ${power} during its launch`, world);
  }
  member.actions = group.hooks
    .filter((hook) => member.hookNames.includes(hook.LifecycleHookName))
    .map((hook) => ({ hook: { ...hook }, opened: world.now }));
  for (const action of member.actions) recordHeartbeat(action, world.now);
  enter(member, `${member.state}:${member.actions.length > 0 ? 'Wait' : 'Proceed'}`, world);
}

function checkActions(group, member, world) {
  const expired = member.actions.find((action) => action.deadline <= world.now);
  if (expired) completeAction(group, member, expired, expired.hook.DefaultResult, world, 'timed out with');
}

function proceed(group, member, world) {
  const power = world.getState(member.id);
  const wanted = powerAt(member.target);
  if (power !== wanted && wanted === 'terminated') return world.terminate(member.id);
  if (power === 'running' && wanted === 'stopped') return world.stop(member.id, member.target === 'Warmed:Hibernated');
  if (power === 'stopping' && wanted === 'stopped') return;
  enter(member, member.target, world);
  finishActivity(member.activity, 'Successful', world.now);
  if (member.journey.hook === LAUNCHING) group.failures = 0;
  if (isLeaving(member)) group.members = group.members.filter((other) => other !== member);
}

function checkHealth(group, member, world) {
  const isFailing = !group.suspended.has('HealthCheck') && world.getState(member.id) !== powerAt(member.target);
  member.failingSince = isFailing ? (member.failingSince ?? world.now) : undefined;
  const delay = isWarm(member) ? group.poolHealthDelay : 0;
  if (isFailing && world.now >= member.failingSince + delay) member.healthy = false;
  if (member.healthy || group.suspended.has('ReplaceUnhealthy') || group.suspended.has('Terminate')) return;
  remove(group, member, 'An instance was taken out of service in response to a health check', world);
}

function failLaunch(group, member, cause, world) {
  backOff(group, world.now);
  remove(group, member, cause, world);
}

function powerAt(target) {
  if (target.endsWith('Terminated')) return 'terminated';
  return ['Warmed:Stopped', 'Warmed:Hibernated'].includes(target) ? 'stopped' : 'running';
}

function enter(member, state, world) {
  member.state = state;
  world.record(member);
}
