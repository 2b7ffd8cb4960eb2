import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import type { VpcCni } from '../../api/settings/vpc-cni.js';
import { isMapping } from '../../api/values/mapping.js';
import { findEksRegistry } from './registries.js';

export const VERSION = '1.22.4';

/** The chart's own, by the field that replaces each. */
const IMAGES = {
  imageName: `amazon-k8s-cni:v${VERSION}`,
  initImageName: `amazon-k8s-cni-init:v${VERSION}`,
  networkPolicyAgentImage: 'amazon/aws-network-policy-agent:v1.4.0',
};

export type ImageField = keyof typeof IMAGES;

export const IMAGE_FIELDS = Object.keys(IMAGES) as ImageField[];

export function resolveImage({ region }: KubeadmCluster, spec: VpcCni, field: ImageField): string {
  return spec[field] ?? `${findEksRegistry(region).host}/${IMAGES[field]}`;
}

/** Reads `ADDITIONAL_ENI_TAGS`. Undefined for what aws-node could not read. */
export function parseTags(text: string): Record<string, string> | undefined {
  try {
    const tags: unknown = JSON.parse(text || '{}');
    const isValid = isMapping(tags) && Object.values(tags).every((value) => typeof value === 'string');
    return isValid ? (tags as Record<string, string>) : undefined;
  } catch {
    return undefined;
  }
}
