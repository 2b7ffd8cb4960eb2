import { invalid } from '../front/errors.js';
import { findGroup, groupToChange } from './groups.js';
import { checkResult, openAction, putHook } from './hooks.js';
import { completeAction, LAUNCHING, recordHeartbeat } from './lifecycle.js';
import { createWorld } from './world.js';

export function PutLifecycleHook(cloud, request) {
  putHook(groupToChange(cloud, request.AutoScalingGroupName), request);
}

export function DescribeLifecycleHooks(cloud, { AutoScalingGroupName, LifecycleHookNames: names = [] }) {
  const { hooks } = findGroup(cloud, AutoScalingGroupName);
  return { LifecycleHooks: hooks.filter((hook) => names.length === 0 || names.includes(hook.LifecycleHookName)) };
}

/** Launches that wait for the hook are abandoned; terminations go on. */
export function DeleteLifecycleHook(cloud, { AutoScalingGroupName, LifecycleHookName: name }) {
  const group = findGroup(cloud, AutoScalingGroupName);
  const hook = group.hooks.find(({ LifecycleHookName }) => LifecycleHookName === name);
  if (!hook) throw invalid(`No Lifecycle Hook found with name '${name}' for group '${AutoScalingGroupName}'`);
  group.hooks = group.hooks.filter((other) => other !== hook);
  const result = hook.LifecycleTransition === LAUNCHING ? 'ABANDON' : 'CONTINUE';
  for (const member of group.members) {
    const action = openAction(member, name);
    if (action) completeAction(group, member, action, result, createWorld(cloud), 'was deleted, which is');
  }
}

export function CompleteLifecycleAction(cloud, request) {
  checkResult(request.LifecycleActionResult);
  const { group, member, action } = findAction(cloud, request);
  completeAction(group, member, action, request.LifecycleActionResult, createWorld(cloud));
}

export function RecordLifecycleActionHeartbeat(cloud, request) {
  recordHeartbeat(findAction(cloud, request).action, Date.now());
}

function findAction(cloud, { AutoScalingGroupName, LifecycleHookName, InstanceId }) {
  const group = findGroup(cloud, AutoScalingGroupName);
  const member = group.members.find(({ id }) => id === InstanceId);
  const action = openAction(member, LifecycleHookName);
  if (!action) throw invalid(`No active Lifecycle Action found with instance ID ${InstanceId}`);
  return { group, member, action };
}
