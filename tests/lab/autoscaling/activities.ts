import { randomUUID } from 'node:crypto';

const DESCRIPTIONS = {
  launch: 'Launching a new EC2 instance',
  wake: 'Launching a new EC2 instance from warm pool',
  warm: 'Launching a new EC2 instance into warm pool',
  reuse: 'Returning EC2 instance to warm pool',
  terminate: 'Terminating EC2 instance',
  discard: 'Terminating EC2 instance from warm pool',
};

export function startActivity(group, journey, instanceId, Cause, now) {
  const activity = {
    ActivityId: randomUUID(),
    AutoScalingGroupName: group.config.AutoScalingGroupName,
    AutoScalingGroupARN: group.config.AutoScalingGroupARN,
    Description: [DESCRIPTIONS[journey], instanceId].filter(Boolean).join(': '),
    Cause,
    StartTime: now,
    StatusCode: 'InProgress',
    Progress: 30,
  };
  group.activities.unshift(activity);
  return activity;
}

export function finishActivity(activity, StatusCode, now, StatusMessage = undefined) {
  if (activity?.StatusCode !== 'InProgress') return;
  Object.assign(activity, { StatusCode, StatusMessage, EndTime: now, Progress: 100 });
}
