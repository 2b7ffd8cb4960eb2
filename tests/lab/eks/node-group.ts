import { gzipSync } from 'node:zlib';
import { stringify } from 'yaml';
import { imageForParameter } from '../ec2/images.js';
import { NODE_CONFIG_TYPE } from '../machine/user-data.js';
import { policy } from '../suites/lab/account.js';
import { until } from '../until.js';

const POLICIES = ['AmazonEKSWorkerNodePolicy', 'AmazonEKS_CNI_Policy', 'AmazonEC2ContainerRegistryPullOnly'];

/** An instance may not lower a process's OOM score, and without this no sandbox starts. */
export const OOM_SETTING = 'plugins."io.containerd.cri.v1.runtime".restrict_oom_score_adj';

/** A self-managed node group as EKS's guide makes it, without kwarm. Its role, template and group are all called `name`. */
export async function createNodeGroup(
  lab,
  cluster,
  name,
  { flags = [], script = '', securityGroup = cluster.securityGroup, ...settings } = {},
) {
  const { ec2, autoScaling } = lab.aws;
  await createNodeRole(lab, cluster, name);
  const parameter = `/aws/service/eks/optimized-ami/${cluster.version}/amazon-linux-2023/x86_64/standard/recommended/image_id`;
  await ec2.createLaunchTemplate({
    LaunchTemplateName: name,
    LaunchTemplateData: {
      ImageId: imageForParameter(lab.cloud.images, parameter).ImageId,
      InstanceType: 't3.medium',
      IamInstanceProfile: { Name: name },
      MetadataOptions: { HttpTokens: 'required' },
      SecurityGroupIds: [securityGroup],
      UserData: gzipSync(formatUserData(cluster, flags, script)).toString('base64'),
    },
  });
  await autoScaling.createAutoScalingGroup({
    AutoScalingGroupName: name,
    LaunchTemplate: { LaunchTemplateName: name, Version: '$Latest' },
    VPCZoneIdentifier: cluster.subnetIds[0],
    MinSize: 0,
    MaxSize: 1,
    Tags: [{ Key: `kubernetes.io/cluster/${cluster.name}`, Value: 'owned', PropagateAtLaunch: true }],
    ...settings,
  });
}

/** Gives the role, whose profile has the same name. */
export async function createRole({ aws: { iam } }, RoleName, policies = POLICIES) {
  const trust = { Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' };
  const { Role } = await iam.createRole({ RoleName, AssumeRolePolicyDocument: policy(trust) });
  for (const name of policies) await iam.attachRolePolicy({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/${name}` });
  await iam.createInstanceProfile({ InstanceProfileName: RoleName });
  await iam.addRoleToInstanceProfile({ InstanceProfileName: RoleName, RoleName });
  return Role;
}

/** Waits until EKS knows the role. */
export function createAccessEntry(lab, request) {
  const create = () =>
    lab.aws.eks.createAccessEntry(request).catch((error) => {
      if (!error.message.includes('invalid principal')) throw error;
    });
  return until(`EKS to know ${request.principalArn}`, create, { seconds: 10, every: 250 });
}

async function createNodeRole(lab, cluster, name) {
  const { Arn } = await createRole(lab, name);
  await createAccessEntry(lab, { clusterName: cluster.name, principalArn: Arn, type: 'EC2_LINUX' });
}

function formatUserData({ name, host, authorities, serviceRange }, flags, script) {
  const spec = {
    cluster: {
      name,
      apiServerEndpoint: `https://${host}`,
      certificateAuthority: btoa(authorities.join('')),
      cidr: serviceRange,
    },
    containerd: { config: `${OOM_SETTING} = true` },
    kubelet: { flags },
  };
  const parts = {
    [NODE_CONFIG_TYPE]: stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec }),
    'text/x-shellscript': `#!/bin/bash\n${script}`,
  };
  const body = Object.entries(parts).map(([type, text]) => `--part\nContent-Type: ${type}\n\n${text}\n`);
  return `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="part"\n\n${body.join('')}--part--\n`;
}
