import { parseDocument } from 'yaml';
import { isMapping } from '../../api/values/mapping.js';

/** An object that a chart rendered. */
export interface RenderedObject {
  kind: string;
  metadata: { name: string; namespace?: string; annotations?: Record<string, string> };
}

export const KEEP_POLICY = { 'helm.sh/resource-policy': 'keep' };

/** The annotations by which Helm marks an object as a release's. */
export const OWNER = { name: 'meta.helm.sh/release-name', namespace: 'meta.helm.sh/release-namespace' };

/** Helm's own rule, which is looser than YAML's. */
const SEPARATOR = /^---/m;

export function parseRenderedObjects(manifest: string): RenderedObject[] {
  return manifest.split(SEPARATOR).flatMap(parseObjects);
}

/** The manifest with the annotation that has `helm uninstall` leave the chosen objects. */
export function withKeepPolicy(manifest: string, isKept: (object: RenderedObject) => boolean): string {
  const annotated = (object: RenderedObject): RenderedObject => ({
    ...object,
    metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...KEEP_POLICY } },
  });
  const documents = manifest.split(SEPARATOR).flatMap((text) => {
    const objects = parseObjects(text);
    // Helm reads the annotation only on a whole document, so a List is taken apart.
    if (!objects.some(isKept)) return text;
    return objects.map((object) => `\n${JSON.stringify(isKept(object) ? annotated(object) : object)}\n`);
  });
  return documents.join('---');
}

function parseObjects(text: string): RenderedObject[] {
  // Charts repeat keys, which Kubernetes allows. No value matters here but as text.
  const document = parseDocument(text, { schema: 'failsafe', merge: true, uniqueKeys: false });
  const objects = flattenObjects(document.toJS({ maxAliasCount: -1 }));
  // An object that cannot be parsed might be a PersistentVolumeClaim.
  if (document.errors.length > 0 && objects.length === 0) throw new Error('cannot read what the chart has installed');
  return objects;
}

function flattenObjects(value: unknown): RenderedObject[] {
  if (!isMapping(value)) return [];
  const { kind, metadata, items } = value;
  if (Array.isArray(items)) return items.flatMap(flattenObjects);
  if (typeof kind !== 'string' || !isMapping(metadata) || typeof metadata.name !== 'string') return [];
  const namespace =
    typeof metadata.namespace === 'string' && !/^(|~|null)$/.test(metadata.namespace) ? metadata.namespace : undefined;
  const annotations = isMapping(metadata.annotations) ? (metadata.annotations as Record<string, string>) : undefined;
  return [{ ...value, kind, metadata: { name: metadata.name, namespace, annotations } }];
}
