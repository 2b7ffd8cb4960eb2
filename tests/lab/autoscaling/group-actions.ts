import { randomUUID } from 'node:crypto';
import { matchesFilters } from '../ec2/filters.js';
import { ACCOUNT } from '../front/account.js';
import { AwsError, invalid } from '../front/errors.js';
import { page } from '../front/paging.js';
import { checkFitForPool, checkTargetGroups, configure } from './group-config.js';
import { withGroupTags } from './group-tags.js';
import { describeGroup, findGroup, groupToChange } from './groups.js';
import { putHook } from './hooks.js';
import { newGroup } from './scaling.js';

export async function CreateAutoScalingGroup(cloud, { LifecycleHookSpecificationList = [], Tags = [], ...request }) {
  const name = request.AutoScalingGroupName;
  if (name.includes(':')) throw invalid('The group name cannot contain a colon');
  // The API's reference allows 0 here too, but kOps records that AWS takes it only in an update.
  if (request.MaxInstanceLifetime === 0) throw invalid('maxInstanceLifetime must be at least 86400 for a new group');
  checkTargetGroups(cloud, request.TargetGroupARNs);
  const { config, subnets } = await configure(cloud, defaults(cloud, name), request);
  if (cloud.groups.has(name)) {
    throw new AwsError('AlreadyExists', `AutoScalingGroup by this name already exists - ${name}`);
  }
  const group = { ...newGroup({ ...config, Tags: withGroupTags(name, [], Tags) }), subnets };
  for (const hook of LifecycleHookSpecificationList) putHook(group, hook);
  cloud.groups.set(name, group);
}

export async function UpdateAutoScalingGroup(cloud, request) {
  const group = groupToChange(cloud, request.AutoScalingGroupName);
  const before = { ...group.config };
  const { config, subnets } = await configure(cloud, before, request);
  if (group.pool) checkFitForPool(cloud, config);
  // Only what this call changed, since other calls may have been served while it waited for moto.
  const changes = Object.entries(config).filter(([name, value]) => value !== before[name]);
  Object.assign(group.config, Object.fromEntries(changes));
  group.subnets = subnets;
}

export function SetDesiredCapacity(cloud, { AutoScalingGroupName, DesiredCapacity }) {
  const { config } = groupToChange(cloud, AutoScalingGroupName);
  const refuse = (limit) =>
    invalid(`New SetDesiredCapacity value ${DesiredCapacity} is ${limit} for the AutoScalingGroup.`);
  if (DesiredCapacity > config.MaxSize) throw refuse(`above max value ${config.MaxSize}`);
  if (DesiredCapacity < config.MinSize) throw refuse(`below min value ${config.MinSize}`);
  config.DesiredCapacity = DesiredCapacity;
}

export function DeleteAutoScalingGroup(cloud, { AutoScalingGroupName, ForceDelete }) {
  const group = findGroup(cloud, AutoScalingGroupName);
  if (!ForceDelete && (group.members.length > 0 || group.pool)) {
    throw new AwsError('ResourceInUse', 'You cannot delete an AutoScalingGroup while it has instances or a warm pool.');
  }
  Object.assign(group.config, { MinSize: 0, MaxSize: 0, DesiredCapacity: 0 });
  group.deletedAt ??= Date.now();
}

export function DescribeAutoScalingGroups(cloud, request) {
  const { AutoScalingGroupNames: names = [], Filters, IncludeInstances = true } = request;
  if (names.length > (request.MaxRecords ?? 50)) throw invalid('The number of group names exceeds MaxRecords');
  const groups = [...cloud.groups.values()]
    .map(describeGroup)
    .filter((group) => names.length === 0 || names.includes(group.AutoScalingGroupName))
    .filter((group) => matchesFilters(group, Filters))
    .map((group) => (IncludeInstances ? group : { ...group, Instances: undefined }));
  return page(cloud, 'AutoScalingGroups', groups, request, { usual: 50, most: 100 });
}

export function DescribeScalingActivities(cloud, request) {
  const { AutoScalingGroupName: name, ActivityIds = [] } = request;
  const activities = (name ? [findGroup(cloud, name)] : [...cloud.groups.values()])
    .flatMap((group) => group.activities)
    .filter(({ ActivityId }) => ActivityIds.length === 0 || ActivityIds.includes(ActivityId));
  return page(cloud, 'Activities', activities, request, { usual: 100 });
}

function defaults({ region }, name) {
  return {
    AutoScalingGroupARN: `arn:aws:autoscaling:${region}:${ACCOUNT}:autoScalingGroup:${randomUUID()}:autoScalingGroupName/${name}`,
    ServiceLinkedRoleARN: `arn:aws:iam::${ACCOUNT}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`,
    CapacityReservationSpecification: { CapacityReservationPreference: 'default' },
    CreatedTime: Date.now(),
    DefaultCooldown: 300,
    HealthCheckType: 'EC2',
    HealthCheckGracePeriod: 0,
    LoadBalancerNames: [],
    TargetGroupARNs: [],
    EnabledMetrics: [],
    TerminationPolicies: ['Default'],
    NewInstancesProtectedFromScaleIn: false,
  };
}
