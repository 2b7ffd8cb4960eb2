import { errorMessage } from '../../../api/errors.js';
import { tryParseJson } from '../../../api/values/json.js';
import { hasStatus } from '../../../kube/client.js';
import type { Metadata } from '../../../kube/objects.js';
import type { ControlPlaneNode } from './control-plane-node.js';
import { kubectl } from './kubeadm.js';

/** A resource is named as in an EncryptionConfiguration. The core group is ''. */
export interface ResourceFilter {
  group(name: string): boolean;
  resource(name: string): boolean;
}

interface ApiResource {
  /** `/api/v1`, or `/apis/GROUP/VERSION`. */
  root: string;
  name: string;
}

/** Few enough for a page of the largest objects to fit in memory. */
const PAGE = 50;

/**
 * An empty patch changes nothing, but makes the API server store again an object whose key is not the one that it
 * writes with. Gives the number of objects, and rejects if any failed.
 */
export async function rewriteObjects(node: ControlPlaneNode, filter: ResourceFilter): Promise<number> {
  const { kube, signal } = node;
  const refusals: string[] = [];
  let count = 0;
  for (const resource of await discoverResources(node, filter)) {
    for (const path of await listObjectPaths(node, resource)) {
      try {
        await kube.patch<object>(path, {}, signal);
        count += 1;
      } catch (error) {
        // One object that a webhook guards must not leave all later ones unencrypted.
        if (hasStatus(error, 400, 403, 409, 422, 500)) refusals.push(errorMessage(error));
        else if (!hasStatus(error, 404)) throw error;
      }
    }
  }
  if (refusals.length > 0) throw new Error(`${refusals.length} were refused, such as: ${refusals[0] ?? ''}`);
  return count;
}

async function discoverResources(node: ControlPlaneNode, filter: ResourceFilter): Promise<ApiResource[]> {
  const { groups } = await readRaw<{ groups: { name: string; versions: { version: string }[] }[] }>(node, '/apis');
  const aggregated = await listAggregatedApis(node);
  const found = new Map<string, ApiResource>();
  for (const { name: group, versions } of [{ name: '', versions: [{ version: 'v1' }] }, ...groups]) {
    // That group shows the core group's events.
    if (group === 'events.k8s.io' || !filter.group(group)) continue;
    for (const { version } of versions) {
      if (aggregated.includes(`${version}.${group}`)) continue;
      const root = group ? `/apis/${group}/${version}` : '/api/v1';
      const { resources } = await readRaw<{ resources: { name: string; verbs: string[] }[] }>(node, root);
      for (const { name, verbs } of resources) {
        const resource = group ? `${name}.${group}` : name;
        const isStored = verbs.includes('list') && verbs.includes('patch');
        if (isStored && !found.has(resource) && filter.resource(resource)) found.set(resource, { root, name });
      }
    }
  }
  return [...found.values()];
}

/** Each as `VERSION.GROUP`. Other servers keep their objects, and one that is down must not hold up a change of keys. */
async function listAggregatedApis(node: ControlPlaneNode): Promise<string[]> {
  const path = '/apis/apiregistration.k8s.io/v1/apiservices';
  const { items } = await readRaw<{ items: { metadata: Metadata; spec: { service?: object } }[] }>(node, path);
  return items.flatMap(({ metadata, spec }) => (spec.service ? metadata.name : []));
}

/** All pages first, since a list can be continued for only a few minutes. */
async function listObjectPaths(node: ControlPlaneNode, { root, name }: ApiResource): Promise<string[]> {
  const paths: string[] = [];
  let next: string | undefined;
  do {
    const url = `${root}/${name}?limit=${PAGE}&continue=${encodeURIComponent(next ?? '')}`;
    const page = await readRaw<{ items: { metadata: Metadata }[]; metadata: { continue?: string } }>(node, url);
    for (const { metadata } of page.items) {
      const scope = metadata.namespace ? `${root}/namespaces/${metadata.namespace}` : root;
      paths.push(`${scope}/${name}/${encodeURIComponent(metadata.name)}`);
    }
    next = page.metadata.continue;
  } while (next);
  return paths;
}

async function readRaw<T>(node: ControlPlaneNode, path: string): Promise<T> {
  // The parser's own message would quote the text, which may be part of a Secret.
  const value = tryParseJson(await kubectl(node, ['get', '--raw', path]));
  if (!value) throw new Error(`GET ${path} gave something other than JSON`);
  return value as T;
}
