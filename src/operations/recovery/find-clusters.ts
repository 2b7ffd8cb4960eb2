import { DescribeLaunchTemplateVersionsCommand, paginateDescribeLaunchTemplates } from '@aws-sdk/client-ec2';
import { type LaunchTemplate, paginateDescribeSecurityGroups, paginateDescribeVpcs } from '@aws-sdk/client-ec2';
import { TAGS, toWorkerAutoScalingGroup } from '../../api/names.js';
import { roleSlug } from '../../api/settings/group.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { NODE_FOLDER } from '../../aws/collect-garbage.js';
import { fromResponse } from '../../aws/compute/launch-template-data.js';
import { parseTags, type Tags } from '../../aws/tags.js';
import { collect } from '../../clients/aws/paging.js';
import { S3Folder } from '../../clients/aws/s3-folder.js';
import { COPY_KEY } from '../../state/cluster-state.js';
import { getOwnBucketName } from '../config-base.js';

/** A kwarm cluster as AWS shows it, for someone who has lost its state. */
export interface FoundCluster {
  name: string;
  id: string;
  /** Unknown where it is a bucket of the user's, and the cluster has no launch template. */
  configBase?: string;
}

const NODE_CONFIG_URL = new RegExp(`(s3://[^'"\\n]+?)/${NODE_FOLDER}[^'"\\n]*[0-9a-f]{64}\\.yaml`);

/** The kwarm clusters in a region, or those of one name. A cluster's network is made first, if it has one of its own. */
export async function findClusters(cloud: Pick<Cloud, 'ec2' | 's3'>, name?: string): Promise<FoundCluster[]> {
  const client = cloud.ec2;
  const Filters = [{ Name: 'tag-key', Values: [TAGS.clusterId] }];
  const [templates, ...network] = await Promise.all([
    collect(paginateDescribeLaunchTemplates({ client }, { Filters }), (page) => page.LaunchTemplates),
    collect(paginateDescribeVpcs({ client }, { Filters }), (page) => page.Vpcs),
    collect(paginateDescribeSecurityGroups({ client }, { Filters }), (page) => page.SecurityGroups),
  ]);
  const names = new Map<string, string>();
  const add = (id?: string, clusterName?: string): void => {
    if (id && clusterName && (name ?? clusterName) === clusterName) names.set(id, clusterName);
  };
  for (const tags of network.flat().map(({ Tags }) => parseTags(Tags)))
    add(tags[TAGS.clusterId], tags.KubernetesCluster);
  for (const tags of templates.map(({ Tags }) => parseTags(Tags))) add(tags[TAGS.clusterId], parseClusterName(tags));
  return readEach([...names], async ([id, clusterName]) => {
    const own = templates.filter(({ Tags }) => parseTags(Tags)[TAGS.clusterId] === id);
    return [{ name: clusterName, id, configBase: await lookUpConfigBase(cloud, { id, name: clusterName }, own) }];
  });
}

/** From the name of a worker's group. Where the groups join another's cluster, `KubernetesCluster` names that one. */
function parseClusterName({ Name = '', [TAGS.group]: group = '', [TAGS.role]: role }: Tags): string | undefined {
  const prefix = toWorkerAutoScalingGroup(group, '');
  return role === roleSlug('Node') && Name.startsWith(prefix) ? Name.slice(prefix.length) : undefined;
}

/** Instances learn their `configBase` from user data, and so can anyone who may read a launch template. */
async function lookUpConfigBase(
  { ec2, s3 }: Pick<Cloud, 'ec2' | 's3'>,
  { id, name }: FoundCluster,
  templates: LaunchTemplate[],
): Promise<string | undefined> {
  for (const { LaunchTemplateId } of templates) {
    const request = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions: ['$Latest'] });
    const [latest] = (await ec2.send(request)).LaunchTemplateVersions ?? [];
    const url = NODE_CONFIG_URL.exec(fromResponse(latest?.LaunchTemplateData ?? {}).UserData)?.[1];
    if (url) return url;
  }
  const ownBucket = new S3Folder(s3, `s3://${getOwnBucketName(id)}/${name}`);
  // An operator who supplies a bucket has no permissions on this one, so errors are ignored.
  return (await ownBucket.read(COPY_KEY).catch(() => undefined)) && ownBucket.url;
}
