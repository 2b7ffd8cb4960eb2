import type { Kube, Path } from './client.js';

interface Permission {
  verb: string;
  group?: string;
  resource: string;
  subresource?: string;
  /** Default: all. */
  namespace?: string;
}

interface AccessReview {
  spec: { resourceAttributes: Permission };
  status?: { allowed: boolean };
}

const ACCESS_REVIEWS: Path<AccessReview[]> = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';

/** What it takes to drain a node, to undo that, and to delete its Node. An Event may be lost. */
const FOR_DRAINS: Permission[] = [
  ...['get', 'list', 'patch', 'delete'].map((verb) => ({ verb, resource: 'nodes' })),
  { verb: 'patch', resource: 'nodes', subresource: 'status' },
  ...['get', 'list', 'patch'].map((verb) => ({ verb, resource: 'pods' })),
  { verb: 'create', resource: 'pods', subresource: 'eviction' },
  { verb: 'list', group: 'coordination.k8s.io', resource: 'leases', namespace: 'kube-node-lease' },
  { verb: 'list', group: 'storage.k8s.io', resource: 'volumeattachments' },
];

/** What the client would be refused in the course of a drain, each as `VERB RESOURCE`. */
export async function listMissingDrainPermissions(kube: Kube, signal: AbortSignal): Promise<string[]> {
  const review = async (resourceAttributes: Permission): Promise<string[]> => {
    const { status } = await kube.create(ACCESS_REVIEWS, { spec: { resourceAttributes } }, signal);
    const { verb, resource, subresource } = resourceAttributes;
    return status?.allowed ? [] : [`${verb} ${resource}${subresource ? `/${subresource}` : ''}`];
  };
  return (await Promise.all(FOR_DRAINS.map(review))).flat();
}
