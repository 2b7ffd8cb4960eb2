import { TAGS } from '../api/names.js';
import { type GroupRole, roleSlug } from '../api/settings/group.js';
import type { Group } from '../aws/autoscaling/reads.js';
import { parseTags } from '../aws/tags.js';

/** The name and the role of the manifest that an Auto Scaling group was made from. */
export function parseGroupTags(
  autoScalingGroup: string,
  tags: Record<string, unknown>,
): { name: string; role: GroupRole } {
  const { [TAGS.group]: name, [TAGS.role]: slug } = tags;
  return {
    name: typeof name === 'string' ? name : autoScalingGroup,
    role: (['ControlPlane', 'Bastion'] as const).find((role) => roleSlug(role) === slug) ?? 'Node',
  };
}

export function getTaggedGroupName(group: Group): string {
  return parseGroupTags(group.AutoScalingGroupName, parseTags(group.Tags)).name;
}

export function getTaggedGroupRole(group: Group): GroupRole {
  return parseGroupTags(group.AutoScalingGroupName, parseTags(group.Tags)).role;
}
