import type { Cloud } from '../aws/cloud.js';
import type { Tags } from '../aws/tags.js';
import type { Reader } from '../engine/task.js';
import { Link } from '../engine/values.js';
import type { AwsTask } from './context.js';
import type { Part } from './user-data/parts.js';

/** All that one group needs from its cluster. Each kind of control plane makes these in its own way. */
export interface Foundation {
  subnets: ResourceRef[];
  /** `securityGroups` and `profile` are the defaults, for a group that names none of its own. */
  securityGroups: ResourceRef[];
  profile: AwsTask;
  /** The key pair that kwarm imports. */
  sshKey?: AwsTask;
  /** What the instances register with, besides the user's load balancers. */
  targetGroups: AwsTask[];
  /** The tags by which the cluster finds the group and its instances. */
  tags: Tags;
  /** The tags by which an autoscaler finds the Auto Scaling group. Instances do not get these. */
  autoscalerTags: Tags;
  /** What must be done before an instance is launched. */
  after: AwsTask[];
  /** Absent for a bastion. */
  bootstrap?: Bootstrap;
  /** What the user data holds for the machine image's own programs, before the user's parts. */
  userDataParts?: Part[];
}

/** What makes an instance a node: the script in its user data, and the tags that say what it started with. */
export type Bootstrap = (read: Reader<Cloud>) => { script: string; tags: Tags };

/** A task of the cluster's, or the id of something that exists already. */
export type ResourceRef = AwsTask | string;

export function linkTo(read: Reader<Cloud>, resource: ResourceRef | undefined): Link {
  if (resource === undefined) throw new TypeError('a link has no target');
  return typeof resource === 'string' ? new Link(resource) : read.link(resource);
}
