import type { Resource } from '../../engine/resource.js';
import type { Cloud } from '../cloud.js';
import { type TagList, type Tags, parseTags } from '../tags.js';

/** A kind of resource that Kubernetes makes, and that kwarm only lists and deletes, with the cluster. */
export type Leftover = Resource<Cloud>;

/** Tags that hold the cluster's id. Any one of them shows that Kubernetes made a resource for that cluster. */
export type ClusterIdTags = Tags;

export function defineLeftover(kind: Pick<Leftover, 'kind' | 'uses' | 'list' | 'delete'>): Leftover {
  return { ...kind, create: () => Promise.reject(new TypeError(`kwarm does not create a ${kind.kind}`)) };
}

export function hasClusterIdTag(list: TagList, idTags: ClusterIdTags): boolean {
  const tags = parseTags(list);
  return Object.entries(idTags).some(([key, value]) => tags[key] === value);
}

/** What a resource was made for, as fields to show in the plan. */
export function getPurposeFields(list: TagList): { Service?: string; Ingress?: string; Gateway?: string } {
  const tags = parseTags(list);
  return {
    Service: tags['kubernetes.io/service-name'] ?? tags['service.k8s.aws/stack'],
    Ingress: tags['ingress.k8s.aws/stack'],
    Gateway: tags['gateway.k8s.aws.alb/stack'] ?? tags['gateway.k8s.aws.nlb/stack'],
  };
}
