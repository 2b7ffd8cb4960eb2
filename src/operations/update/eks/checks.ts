import { fieldError, type Finding, fieldNotice } from '../../../api/finding.js';
import type { EksCluster } from '../../../api/resolved/eks/cluster.js';
import type { ResolvedManifests } from '../../../api/resolved/resolve.js';
import { parseMinorVersion } from '../../../api/settings/cluster.js';
import { type Cloud, readEach } from '../../../aws/cloud.js';
import { describeSecurityGroups } from '../../../aws/network/describe.js';
import { parseTags } from '../../../aws/tags.js';
import { batches } from '../../../clients/aws/paging.js';
import type { Machines } from '../lookups/machines.js';

/** By how many minor releases kubelet may trail the API server. */
const MAX_SKEW = 3;

/** The name of an EKS-optimised image has its release: `amazon-eks-node-al2023-x86_64-standard-1.34-v20260714`. */
const IMAGE_RELEASE = /^amazon-eks-.*-(1\.\d+)-v\d+$/;

/** An image that a group names for itself does not follow the control plane, as the default does. */
export function* checkImageVersions(
  { cluster, groups }: ResolvedManifests<EksCluster>,
  { images }: Machines,
): Generator<Finding> {
  for (const { manifest, image } of groups) {
    const release = IMAGE_RELEASE.exec(images.get(image)?.name ?? '')?.[1];
    if (!release || manifest.spec.image === undefined) continue;
    const skew = parseMinorVersion(cluster.kubernetesVersion) - parseMinorVersion(release);
    const mismatch = `has the kubelet of Kubernetes ${release}, and ${cluster.eksName} runs ${cluster.kubernetesVersion}`;
    const advice = `name an image for ${cluster.kubernetesVersion}, or remove this`;
    if (skew < 0 || skew > MAX_SKEW)
      yield fieldError(manifest, 'image', `${mismatch}, which Kubernetes does not support; ${advice}`);
    else if (skew > 0)
      yield fieldNotice(manifest, 'image', `${mismatch}; before the cluster's next upgrade, ${advice}`);
  }
}

/** A load balancer's controller opens a node's one security group that has the cluster's tag, and fails on two. */
export async function checkSecurityGroupTags(
  { cluster, groups }: ResolvedManifests<EksCluster>,
  cloud: Cloud,
): Promise<Finding[]> {
  const tag = `kubernetes.io/cluster/${cluster.eksName}`;
  const attached = groups
    .filter(({ additionalSecurityGroups }) => additionalSecurityGroups.length > 0)
    .map(({ manifest, securityGroupOverride = cluster.described?.securityGroup ?? [], additionalSecurityGroups }) => ({
      manifest,
      ids: [...new Set([securityGroupOverride, additionalSecurityGroups].flat())],
    }));
  const found = await readEach(batches([...new Set(attached.flatMap(({ ids }) => ids))], 100), (Values) =>
    describeSecurityGroups(cloud, [{ Name: 'group-id', Values }]),
  );
  return attached.flatMap(({ manifest, ids }) => {
    const tagged = ids.filter((id) => found.some(({ GroupId, Tags }) => GroupId === id && tag in parseTags(Tags)));
    const message = `${tagged.join(' and ')} each have the tag ${tag}, so Services' load balancers could not reach these nodes; attach only one of them, as securityGroupOverride`;
    return tagged.length > 1 ? [fieldNotice(manifest, 'additionalSecurityGroups', message)] : [];
  });
}
