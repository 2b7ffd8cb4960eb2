import { ADDONS_KEY } from '../../../api/formats/addon-status.js';
import { cloudControllerTag, TAGS } from '../../../api/names.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import type { ModelContext } from '../../context.js';
import { buildArn, configArn, clusterTagCondition, permit, s3Arn, type Statement } from '../../iam/policy.js';
import { AUTOSCALED } from '../../group/node-template.js';

/** What the control plane's role needs for the add-ons that are on. AWS cannot narrow a `Describe` to a resource. */
export function addonPermissions(context: ModelContext<KubeadmCluster>): Statement[] {
  const { addons } = context.cluster;
  return [
    downloadPermission(context),
    ...(addons.cloudController ? cloudControllerPermissions(context) : []),
    ...(addons.ebsDriver ? ebsDriverPermissions(context) : []),
    ...(addons.autoscaler ? autoscalerPermissions(context) : []),
  ];
}

function downloadPermission(context: ModelContext<KubeadmCluster>): Statement {
  const { addons, assets } = context.cluster;
  // With a file mirror every chart comes from there, and the role may read that already.
  const charts = assets.fileRepository
    ? []
    : addons.helmCharts.map(({ url }) => url).filter((url) => url.startsWith('s3://'));
  const chartArns = [...new Set(charts)].sort().map((url) => s3Arn(context, url));
  return permit(['s3:GetObject'], [configArn(context, ADDONS_KEY), ...chartArns]);
}

/**
 * The cloud controller tags what it creates as `owned`, under the cluster's id. It cannot change what kwarm created.
 */
function cloudControllerPermissions(context: ModelContext<KubeadmCluster>): Statement[] {
  const tag = cloudControllerTag(context.facts.clusterId);
  const creating = { StringEquals: { [`aws:RequestTag/${tag}`]: 'owned' } };
  const createdByController = {
    StringEquals: { [`aws:ResourceTag/${tag}`]: 'owned' },
    Null: { [`aws:ResourceTag/${TAGS.clusterId}`]: 'true' },
  };
  const groups = buildArn(context, 'ec2', 'security-group/*');
  const vpc = buildArn(context, 'ec2', `vpc/${context.cluster.vpc.id ?? '*'}`, { region: '*', account: '*' });
  const rules = ec2('AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress');
  return [
    permit(
      [
        ...ec2('DescribeAvailabilityZones DescribeInstanceTopology DescribeInstances DescribeNetworkInterfaces'),
        ...ec2('DescribeRouteTables DescribeSecurityGroups DescribeSubnets DescribeVpcs'),
        // Elastic Load Balancing may make these two as the caller, when it creates a load balancer.
        ...ec2('DescribeAccountAttributes DescribeInternetGateways'),
        ...elb('Describe*'),
      ],
      '*',
    ),
    permit([...ec2('CreateSecurityGroup'), ...elb('CreateLoadBalancer CreateTargetGroup')], '*', creating),
    // A new group is also checked against its VPC, where the request's tags do not count.
    permit(ec2('CreateSecurityGroup'), vpc),
    permit(ec2('CreateTags'), groups, { StringEquals: { 'ec2:CreateAction': 'CreateSecurityGroup' } }),
    permit(elb('AddTags'), '*', { Null: { 'elasticloadbalancing:CreateAction': 'false' } }),
    permit(
      [
        ...rules,
        ...ec2('DeleteSecurityGroup'),
        ...elb('AddTags ApplySecurityGroupsToLoadBalancer AttachLoadBalancerToSubnets ConfigureHealthCheck'),
        ...elb('CreateListener CreateLoadBalancerListeners CreateLoadBalancerPolicy Delete* Deregister*'),
        ...elb('DetachLoadBalancerFromSubnets Modify* Register* SetLoadBalancerPolicies*'),
      ],
      '*',
      createdByController,
    ),
    // The cloud controller opens the instances' security groups to each load balancer.
    permit(rules, groups, clusterTagCondition(context)),
    permit(['iam:CreateServiceLinkedRole'], '*', {
      StringEquals: { 'iam:AWSServiceName': 'elasticloadbalancing.amazonaws.com' },
    }),
  ];
}

/** etcd's volumes lack the workload tag, so the driver cannot touch them. */
function ebsDriverPermissions(context: ModelContext<KubeadmCluster>): Statement[] {
  const { facts } = context;
  const volumes = buildArn(context, 'ec2', 'volume/*');
  // A snapshot's ARN has no account.
  const snapshots = buildArn(context, 'ec2', 'snapshot/*', { account: '' });
  const tagged = (key: string) => ({ StringEquals: { [`aws:${key}/${TAGS.workloadOf}`]: facts.clusterId } });
  return [
    permit(ec2('DescribeAvailabilityZones DescribeInstances DescribeSnapshots DescribeVolume*'), '*'),
    permit(ec2('CreateSnapshot CreateVolume'), [volumes, snapshots], tagged('RequestTag')),
    permit(ec2('CreateTags'), [volumes, snapshots], {
      StringEquals: { 'ec2:CreateAction': ['CreateSnapshot', 'CreateVolume'] },
    }),
    // CreateSnapshot and CreateVolume are listed here for the source that they read.
    permit(
      ec2('AttachVolume CreateSnapshot CreateVolume DeleteSnapshot DeleteVolume DetachVolume ModifyVolume'),
      [volumes, snapshots],
      tagged('ResourceTag'),
    ),
    permit(ec2('AttachVolume DetachVolume'), buildArn(context, 'ec2', 'instance/*'), clusterTagCondition(context)),
  ];
}

function autoscalerPermissions(context: ModelContext<KubeadmCluster>): Statement[] {
  return [
    permit(
      [
        ...actions('autoscaling', 'DescribeAutoScalingGroups DescribeLaunchConfigurations DescribeScalingActivities'),
        ...ec2('DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions'),
        ...ec2('GetInstanceTypesFromInstanceRequirements'),
      ],
      '*',
    ),
    permit(
      actions('autoscaling', 'SetDesiredCapacity TerminateInstanceInAutoScalingGroup'),
      '*',
      clusterTagCondition(context, AUTOSCALED),
    ),
  ];
}

function ec2(names: string): string[] {
  return actions('ec2', names);
}

function elb(names: string): string[] {
  return actions('elasticloadbalancing', names);
}

function actions(service: string, names: string): string[] {
  return names.split(' ').map((name) => `${service}:${name}`);
}
