import { fieldError } from '../api/finding.js';
import { TAGS } from '../api/names.js';
import { throwOnErrors } from '../api/reading/document.js';
import type { ResolvedGroup } from '../api/resolved/group.js';
import { roleSlug } from '../api/settings/group.js';
import type { Tags } from '../aws/tags.js';
import type { ModelContext } from './context.js';
import type { Foundation } from './foundation.js';

const MAX_TAGS = 50;

/** The tags of a resource with this name. The two that name the cluster are those that other tools look for. */
export function buildTags({ cluster, facts }: ModelContext, name: string, more: Tags = {}): Tags {
  return {
    ...cluster.cloudLabels,
    ...more,
    Name: name,
    KubernetesCluster: cluster.clusterTagName,
    [`kubernetes.io/cluster/${cluster.clusterTagName}`]: 'owned',
    [TAGS.clusterId]: facts.clusterId,
  };
}

export function groupTags(context: ModelContext, foundation: Foundation, group: ResolvedGroup, more: Tags = {}): Tags {
  const role = roleSlug(group.role);
  const identifying = { [TAGS.group]: group.name, [TAGS.role]: role, [`k8s.io/role/${role}`]: '1' };
  const tags = buildTags(context, group.autoScalingGroup, {
    ...more,
    ...group.cloudLabels,
    ...foundation.tags,
    ...identifying,
  });
  // Instances get up to three more, or four with both a pool and a profile of the user's.
  const excess = Object.keys(tags).length + (group.warmPool && group.customProfile ? 4 : 3) - MAX_TAGS;
  if (excess > 0) {
    const message = `with the cluster's and kwarm's own, the group has ${excess} more tags than AWS allows; remove some`;
    throwOnErrors([fieldError(group.manifest, 'cloudLabels', message)]);
  }
  return tags;
}
