import { matchesFilters } from '../ec2/filters.js';
import { invalid, notModelled } from '../front/errors.js';
import { page } from '../front/paging.js';
import { checkTargetGroups } from './group-config.js';
import { withGroupTags } from './group-tags.js';
import { groupToChange } from './groups.js';

const PROCESSES = [
  ...['Launch', 'Terminate', 'AddToLoadBalancer', 'AlarmNotification', 'AZRebalance', 'HealthCheck'],
  ...['InstanceRefresh', 'ReplaceUnhealthy', 'ScheduledActions'],
];

export function CreateOrUpdateTags(cloud, { Tags }) {
  for (const tag of Tags) {
    if (tag.PropagateAtLaunch === undefined)
      throw invalid('Incomplete tags information: PropagateAtLaunch is required');
    const config = taggedGroup(cloud, tag);
    config.Tags = withGroupTags(tag.ResourceId, config.Tags, [tag]);
  }
}

export function DeleteTags(cloud, { Tags }) {
  for (const tag of Tags) {
    const config = taggedGroup(cloud, tag);
    config.Tags = config.Tags.filter(({ Key }) => Key !== tag.Key);
  }
}

export function DescribeTags(cloud, request) {
  const tags = [...cloud.groups.values()]
    .flatMap(({ config }) => config.Tags)
    .filter((tag) =>
      matchesFilters({}, request.Filters, { 'auto-scaling-group': tag.ResourceId, key: tag.Key, value: tag.Value }),
    );
  return page(cloud, 'Tags', tags, request, { usual: 50, most: 100 });
}

export function AttachLoadBalancerTargetGroups(cloud, { AutoScalingGroupName, TargetGroupARNs }) {
  const { config } = groupToChange(cloud, AutoScalingGroupName);
  checkTargetGroups(cloud, TargetGroupARNs);
  config.TargetGroupARNs = [...new Set([...config.TargetGroupARNs, ...TargetGroupARNs])];
}

export function DetachLoadBalancerTargetGroups(cloud, { AutoScalingGroupName, TargetGroupARNs }) {
  const { config } = groupToChange(cloud, AutoScalingGroupName);
  if (!TargetGroupARNs.every((arn) => config.TargetGroupARNs.includes(arn))) {
    throw invalid('Trying to remove Target Groups that are not part of the group');
  }
  config.TargetGroupARNs = config.TargetGroupARNs.filter((arn) => !TargetGroupARNs.includes(arn));
}

/** The lab has no classic load balancers, so any name will do. */
export function AttachLoadBalancers(cloud, { AutoScalingGroupName, LoadBalancerNames }) {
  const { config } = groupToChange(cloud, AutoScalingGroupName);
  config.LoadBalancerNames = [...new Set([...config.LoadBalancerNames, ...LoadBalancerNames])];
}

export function DetachLoadBalancers(cloud, { AutoScalingGroupName, LoadBalancerNames }) {
  const { config } = groupToChange(cloud, AutoScalingGroupName);
  if (!LoadBalancerNames.every((name) => config.LoadBalancerNames.includes(name))) {
    throw invalid('Trying to remove Load Balancers that are not part of the group');
  }
  config.LoadBalancerNames = config.LoadBalancerNames.filter((name) => !LoadBalancerNames.includes(name));
}

export function EnableMetricsCollection(cloud, { AutoScalingGroupName, Metrics = [], Granularity }) {
  if (Granularity !== '1Minute') throw invalid('Valid metrics granularity type is: [1Minute].');
  if (Metrics.length === 0) throw notModelled('enabling every metric');
  const { config } = groupToChange(cloud, AutoScalingGroupName);
  const others = config.EnabledMetrics.filter(({ Metric }) => !Metrics.includes(Metric));
  config.EnabledMetrics = [...others, ...Metrics.map((Metric) => ({ Metric, Granularity }))];
}

export function DisableMetricsCollection(cloud, { AutoScalingGroupName, Metrics = [] }) {
  const { config } = groupToChange(cloud, AutoScalingGroupName);
  config.EnabledMetrics = config.EnabledMetrics.filter(({ Metric }) => Metrics.length > 0 && !Metrics.includes(Metric));
}

export function SuspendProcesses(cloud, request) {
  const { suspended } = groupToChange(cloud, request.AutoScalingGroupName);
  for (const name of processes(request)) suspended.add(name);
}

export function ResumeProcesses(cloud, request) {
  const group = groupToChange(cloud, request.AutoScalingGroupName);
  for (const name of processes(request)) group.suspended.delete(name);
  group.isSuspendedByAws &&= group.suspended.has('Launch');
}

function processes({ ScalingProcesses = [] }) {
  const unknown = ScalingProcesses.find((name) => !PROCESSES.includes(name));
  if (unknown) throw invalid(`Invalid scaling process: ${unknown}`);
  return ScalingProcesses.length > 0 ? ScalingProcesses : PROCESSES;
}

function taggedGroup(cloud, { ResourceId, ResourceType }) {
  if (ResourceType !== 'auto-scaling-group') throw invalid('The resource type of a tag must be auto-scaling-group');
  return groupToChange(cloud, ResourceId).config;
}
