import { TAGS } from '../../api/names.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import type { BlockDevices } from '../../aws/compute/block-devices.js';
import { launchTemplate, MAX_DESCRIPTION, type TemplateFields } from '../../aws/compute/launch-template.js';
import { task } from '../../engine/task.js';
import { Link } from '../../engine/values.js';
import type { AwsTask, ModelContext } from '../context.js';
import { type Foundation, linkTo } from '../foundation.js';
import { launchTemplateName } from '../names.js';
import { groupTags } from '../tags.js';
import { joinUserData } from '../user-data/parts.js';

export function modelLaunchTemplate(context: ModelContext, foundation: Foundation, group: ResolvedGroup): AwsTask {
  const { customProfile, securityGroupOverride: override } = group;
  const securityGroups = new Set([
    ...(override ? [override] : foundation.securityGroups),
    ...group.additionalSecurityGroups,
  ]);
  const Tags = groupTags(context, foundation, group);

  return task(
    launchTemplate,
    launchTemplateName(group),
    (read) => {
      const { script, tags } = foundation.bootstrap?.(read) ?? {};
      const UserData = joinUserData(group, script, foundation.userDataParts);
      return {
        ...machineFields(context, group),
        IAMInstanceProfile: customProfile ? new Link(customProfile, customProfile) : read.link(foundation.profile),
        SecurityGroups: [...securityGroups].map((each) => linkTo(read, each)),
        SSHKey: foundation.sshKey?.name ?? context.cluster.ssh.keyName,
        Tags,
        InstanceTags: { ...Tags, ...tags },
        VolumeTags: Tags,
        // The VPC CNI may change only an interface that has the cluster's id.
        InterfaceTags: group.vpcAddressing && { [TAGS.clusterId]: context.facts.clusterId },
        UserData,
        CompressUserData: (group.compressUserData && UserData !== '') || undefined,
      };
    },
    [foundation.sshKey],
  );
}

function machineFields({ facts }: ModelContext, group: ResolvedGroup): Partial<TemplateFields> {
  const image = facts.image(group.image);
  const root = group.rootVolume;
  return {
    Image: group.image.slice(0, MAX_DESCRIPTION),
    ImageID: image.id,
    InstanceType: group.machineType,
    AssociatePublicIP: group.hasPublicAddress,
    RootDevice: image.rootDevice,
    RootVolumeSize: root.size,
    RootVolumeType: root.type,
    RootVolumeIops: root.iops,
    RootVolumeThroughput: root.throughput,
    RootVolumeEncryption: root.encrypted,
    RootVolumeKmsKey: root.key,
    RootVolumeDeleteOnTermination: root.deleteOnTermination,
    RootVolumeOptimization: group.ebsOptimized || undefined,
    Volumes: volumeFields(group),
    CPUCredits: group.cpuCredits,
    Tenancy: group.tenancy,
    InstanceMonitoring: group.detailedMonitoring || undefined,
    HTTPTokens: group.instanceMetadata.httpTokens,
    HTTPPutResponseHopLimit: group.instanceMetadata.httpPutResponseHopLimit,
    Hibernation: group.hibernates || undefined,
    // Under a mixed policy AWS refuses a template that asks for Spot; the price goes on the group.
    SpotPrice: group.mixedInstances ? undefined : group.maxPrice,
  };
}

function volumeFields({ volumes }: ResolvedGroup): BlockDevices['Volumes'] {
  const entries = volumes.map(({ device, size, type, iops, throughput, encrypted, key, deleteOnTermination }) => {
    const Ebs = {
      VolumeSize: size,
      VolumeType: type,
      Iops: iops,
      Throughput: throughput,
      Encrypted: encrypted,
      KmsKeyId: key,
      DeleteOnTermination: deleteOnTermination,
    };
    return [device, Ebs] as const;
  });
  return Object.fromEntries(entries);
}
