import type { Static } from '@sinclair/typebox';
import { addonGroupFields } from './addons.js';
import { OTHER_CLOUD } from './advice.js';
import { Containerd } from './containerd.js';
import { awsId, choice, flag, integer, list, manifestSchema, stringMap, matching, optional } from './field.js';
import { required, section, text } from './field.js';
import { groupNodeFields, nodeFields } from './node.js';
import { purchasingFields } from './purchasing.js';
import { rollingUpdate } from './rolling-update.js';
import { volumeFields } from './volumes.js';
import { WarmPool } from './warm-pool.js';

const InstanceMetadata = section({
  httpTokens: optional(choice(['required', 'optional']), 'Default `required`: IMDSv2 only.'),
  httpPutResponseHopLimit: optional(integer(1, 64), "Default 1, which keeps pods from the instance's credentials."),
});

const Iam = section({
  profile: optional(
    matching(
      /^arn:[\w-]+:iam::\d+:instance-profile\/([!-~]+\/)?[\w+=,.@-]{1,128}$/,
      "an instance profile's ARN, such as arn:aws:iam::123456789012:instance-profile/nodes",
    ),
    'An existing instance profile, which kwarm uses and never changes. `kwarm get policy` prints what it needs.',
  ),
});

const ExternalLoadBalancer = section({
  loadBalancerName: optional(
    matching(/^[a-zA-Z0-9-]{1,32}$/, 'up to 32 letters, digits and "-"'),
    'A classic load balancer.',
  ),
  targetGroupArn: optional(
    matching(/^arn:[\w-]+:elasticloadbalancing:[\w-]+:\d+:targetgroup\/[\w-]+\/\w+$/, "a target group's ARN"),
    'A target group of type `instance`.',
  ),
});

const UserData = section({
  name: required(
    matching(
      /^\w[\w.-]{0,99}$/,
      'a file name of letters, digits, "_", "." and "-" that starts with neither of the last two',
    ),
    'Scripts run in the order of their names.',
  ),
  type: required(
    choice([
      'text/x-shellscript',
      'text/cloud-config',
      'text/cloud-boothook',
      'text/cloud-config-archive',
      'text/part-handler',
      'text/upstart-job',
      'text/x-include-url',
      'text/x-include-once-url',
    ]),
    'What cloud-init takes it for.',
  ),
  content: required(text, 'Any process on the instance can read it, so put no secret here.'),
});

const Process = choice([
  'AZRebalance',
  'AddToLoadBalancer',
  'AlarmNotification',
  'HealthCheck',
  'InstanceRefresh',
  'Launch',
  'ReplaceUnhealthy',
  'ScheduledActions',
  'Terminate',
]);

const Spec = section(
  {
    role: required(
      choice(
        ['Node', 'ControlPlane', 'Master', 'Bastion'],
        [['APIServer', 'without this group, only the control plane serves the API; give that larger instances']],
      ),
      '`Master` means `ControlPlane`. A `Bastion` is an SSH host outside Kubernetes.',
    ),
    manager: optional(
      choice(
        ['CloudGroup'],
        [
          [
            'Karpenter',
            'with CloudGroup, the group launches only its own instance types; scale it with clusterAutoscaler',
          ],
        ],
      ),
      'Only `CloudGroup`: an Auto Scaling group.',
    ),
    subnets: required(list(text, 1), "Names of the cluster's subnets. On EKS, ids of subnets in its VPC."),
    zones: optional(list(text), 'If given, the zones of `subnets`.'),
    minSize: optional(integer(0), 'Default 2 for role `Node`, else 1.'),
    maxSize: optional(integer(0), 'Default 2 for role `Node`, else 1; never below `minSize`.'),
    ...purchasingFields,
    image: optional(
      matching(/^(ami-[0-9a-z]+|ssm:\S+|[^/]+\/.+)$/, 'an AMI id, OWNER/NAME, or ssm:PARAMETER'),
      "An AMI id, `OWNER/NAME` or `ssm:PARAMETER`. Default: Ubuntu 24.04, or 22.04 with a `Hibernated` pool; on EKS, EKS's Amazon Linux 2023. A parameter or a name with wildcards is resolved once, and pinned.",
    ),
    warmPool: optional(WarmPool, "`{}` turns a pool on. Each field wins over the cluster's."),
    nodeLabels: optional(stringMap(text), 'Labels for its Nodes.'),
    taints: optional(list(text), 'Taints for its Nodes, as `key=value:Effect`.'),
    cloudLabels: optional(stringMap(text), "Tags for its AWS resources, over the cluster's."),
    ...volumeFields,
    instanceMetadata: optional(InstanceMetadata, 'The metadata service.'),
    iam: optional(Iam, "Who its instances are to AWS. Default: the role's profile, which kwarm makes."),
    associatePublicIp: optional(
      flag,
      "Default: true in public subnets, false in private ones; on EKS, the subnet's own setting.",
    ),
    additionalSecurityGroups: optional(list(awsId('sg')), 'Existing security groups to add.'),
    securityGroupOverride: optional(
      awsId('sg'),
      "An existing security group in place of the role's, which kwarm never changes. It needs the same rules.",
    ),
    externalLoadBalancers: optional(list(ExternalLoadBalancer), 'Up to 20 existing ones to register instances with.'),
    additionalUserData: optional(list(UserData), 'More parts for cloud-init. The agent waits for its scripts.'),
    compressUserData: optional(flag, "Gzip the user data, to fit more into EC2's 16 KB. Default false."),
    maxInstanceLifetime: optional(
      matching(/^(0|(\d{1,9}(\.\d+)?[hms])+)$/, 'a duration in hours, minutes and seconds, such as 168h'),
      'The age at which AWS replaces an instance: 24h to 8760h. Default "0", which is never.',
    ),
    instanceProtection: optional(flag, 'Protect new instances from scale-in. Default false.'),
    suspendProcesses: optional(
      list(Process),
      'Auto Scaling processes to suspend. Any other is resumed, but see `zoneRebalance`.',
    ),
    zoneRebalance: optional(
      flag,
      'Let AWS terminate instances to even out the zones. Default false for a `Node` group in several zones, or on EKS in several subnets.',
    ),
    detailedInstanceMonitoring: optional(flag, "Instances' metrics each minute, which AWS charges for. Default false."),
    ...addonGroupFields,
    rollingUpdate,
    ...nodeFields,
    ...groupNodeFields,
    containerd: optional(Containerd, "Settings over the cluster's."),
  },
  {
    lacks: [['gcpProvisioningModel guestAccelerators', OTHER_CLOUD]],
    // What eksctl and EKS call them.
    instead: {
      ami: 'image',
      diskSize: 'rootVolumeSize',
      instanceType: 'machineType',
      instanceTypes: 'mixedInstancesPolicy.instances',
      labels: 'nodeLabels',
      maxPodsPerNode: 'kubelet.maxPods',
      tags: 'cloudLabels',
      volumeEncrypted: 'rootVolumeEncryption',
      volumeIOPS: 'rootVolumeIops',
      volumeIops: 'rootVolumeIops',
      volumeKmsKeyID: 'rootVolumeEncryptionKey',
      volumeSize: 'rootVolumeSize',
      volumeThroughput: 'rootVolumeThroughput',
      volumeType: 'rootVolumeType',
    },
  },
);

const name = matching(/^[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?$/, 'up to 63 lower-case letters, digits, "." and "-"');

export const InstanceGroup = manifestSchema('InstanceGroup', name, Spec);
export type InstanceGroup = Static<typeof InstanceGroup>;
