import { cloudControllerTag, TAGS } from '../api/names.js';
import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { actions, buildArn, clusterTagCondition, permit, type Statement } from '../api/statements.js';
import { type Addon, type AddonContext, namedBy, pickByMinor, type ReleaseContext } from './addon.js';
import type { ReleaseSettings } from './addon.js';
import { gitHubChart } from './charts.js';
import { imageValues, proxyVariables } from './values.js';

// Earlier patches of 1.34 and 1.35 crash on a Node whose instance EC2 no longer describes.
const VERSIONS = { '1.32': 'v1.32.8', '1.33': 'v1.33.4', '1.34': 'v1.34.3', '1.35': 'v1.35.2', '1.36': 'v1.36.1' };
const ELB = 'elasticloadbalancing';
const CONFIG_KEY = 'kwarm/cloud-config';

export function cloudController(cluster: KubeadmCluster): Addon | undefined {
  const spec = cluster.addons.cloudController;
  if (!spec) return undefined;
  const image = spec.image ?? `registry.k8s.io/provider-aws/cloud-controller-manager:${pickByMinor(cluster, VERSIONS)}`;
  return {
    name: 'aws-cloud-controller-manager',
    chart: gitHubChart(
      'kubernetes/cloud-provider-aws',
      'helm-chart-aws-cloud-controller-manager-0.0.10/aws-cloud-controller-manager-0.0.10.tgz',
    ),
    images: [{ name: image, ...namedBy(['cloudControllerManager', 'image'], spec.image) }],
    configure: (context) => configure(context, image),
    permissions: (context) => ({ ControlPlane: listPermissions(context) }),
    hasInlinePolicy: true,
  };
}

function configure(context: ReleaseContext, image: string): ReleaseSettings {
  const { cluster, api } = context;
  const spec = cluster.addons.cloudController ?? {};
  const flags = {
    v: spec.logLevel ?? 2,
    'cloud-provider': 'aws',
    'cloud-config': '/etc/cloud/config',
    'cluster-name': cluster.name,
    // kwarm's controller makes kubenet's routes, with or without this add-on.
    'configure-cloud-routes': false,
    controllers: spec.controllers?.join(','),
    'concurrent-node-syncs': spec.concurrentNodeSyncs,
    'node-status-update-frequency': spec.nodeStatusUpdateFrequency,
  };
  const configFile = { path: 'config', fieldRef: { fieldPath: `metadata.annotations['${CONFIG_KEY}']` } };
  const values = {
    image: imageValues(context, image),
    args: assignments(flags).map((flag) => `--${flag}`),
    // The chart has no ConfigMap. As an annotation, the file also restarts the pods when it changes.
    podAnnotations: { [CONFIG_KEY]: formatCloudConfig(context) },
    extraVolumes: [{ name: 'config', downwardAPI: { items: [configFile] } }],
    extraVolumeMounts: [{ name: 'config', mountPath: '/etc/cloud', readOnly: true }],
    resources: { requests: { cpu: String(spec.cpuRequest ?? '200m') } },
    // With a hop limit of 1, only a pod on the host's network gets the instance's credentials.
    hostNetworking: true,
    // No node is ready until this has run, nor does anything serve Services.
    tolerations: [{ operator: 'Exists' }],
    env: [
      { name: 'KUBERNETES_SERVICE_HOST', value: api.host },
      { name: 'KUBERNETES_SERVICE_PORT', value: api.port },
      ...(proxyVariables(context) ?? []),
    ],
  };
  return { values };
}

function formatCloudConfig({ cluster, facts }: ReleaseContext): string {
  const settings = {
    // It finds and tags AWS resources by this, so a cluster of the same name is never taken for this one.
    KubernetesClusterID: facts.clusterId,
    DisableSecurityGroupIngress: cluster.addons.cloudController?.disableSecurityGroupIngress,
    ElbSecurityGroup: cluster.addons.cloudController?.elbSecurityGroup,
  };
  return ['[Global]', ...assignments(settings), ''].join('\n');
}

function assignments(settings: Record<string, string | number | boolean | undefined>): string[] {
  return Object.entries(settings).flatMap(([key, value]) => (value === undefined ? [] : `${key}=${String(value)}`));
}

/**
 * The cloud controller tags what it creates as `owned`, under the cluster's id. It cannot change what kwarm created.
 */
function listPermissions(context: AddonContext): Statement[] {
  const tag = cloudControllerTag(context.facts.clusterId);
  const creating = { StringEquals: { [`aws:RequestTag/${tag}`]: 'owned' } };
  const createdByController = {
    StringEquals: { [`aws:ResourceTag/${tag}`]: 'owned' },
    Null: { [`aws:ResourceTag/${TAGS.clusterId}`]: 'true' },
  };
  const groups = buildArn(context, 'ec2', 'security-group/*');
  const vpc = buildArn(context, 'ec2', `vpc/${context.cluster.vpc.id ?? '*'}`, { region: '*', account: '*' });
  const rules = actions('ec2', 'AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress');
  return [
    permit(
      [
        ...actions(
          'ec2',
          'DescribeAvailabilityZones DescribeInstanceTopology DescribeInstances DescribeNetworkInterfaces',
        ),
        ...actions('ec2', 'DescribeRouteTables DescribeSecurityGroups DescribeSubnets DescribeVpcs'),
        // Elastic Load Balancing may make these two as the caller, when it creates a load balancer.
        ...actions('ec2', 'DescribeAccountAttributes DescribeInternetGateways'),
        ...actions(ELB, 'Describe*'),
      ],
      '*',
    ),
    permit(
      [...actions('ec2', 'CreateSecurityGroup'), ...actions(ELB, 'CreateLoadBalancer CreateTargetGroup')],
      '*',
      creating,
    ),
    // A new group is also checked against its VPC, where the request's tags do not count.
    permit(actions('ec2', 'CreateSecurityGroup'), vpc),
    permit(actions('ec2', 'CreateTags'), groups, { StringEquals: { 'ec2:CreateAction': 'CreateSecurityGroup' } }),
    permit(actions(ELB, 'AddTags'), '*', { Null: { 'elasticloadbalancing:CreateAction': 'false' } }),
    permit(
      [
        ...rules,
        ...actions('ec2', 'DeleteSecurityGroup'),
        ...actions(ELB, 'AddTags ApplySecurityGroupsToLoadBalancer AttachLoadBalancerToSubnets ConfigureHealthCheck'),
        ...actions(ELB, 'CreateListener CreateLoadBalancerListeners CreateLoadBalancerPolicy Delete* Deregister*'),
        ...actions(ELB, 'DetachLoadBalancerFromSubnets Modify* Register* SetLoadBalancerPolicies*'),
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
