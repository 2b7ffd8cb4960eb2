import type { Metadata } from './objects.js';

/** A placeholder is the pod that holds a spare node. It and its Deployment have this label, with their group's name. */
export const SPARE_LABEL = 'kwarm/spare-of';

/** Neither a placeholder nor its Deployment is a workload. */
export function isPlaceholder({ metadata }: { metadata: Metadata }): boolean {
  return metadata.namespace === 'kube-system' && metadata.labels?.[SPARE_LABEL] !== undefined;
}
