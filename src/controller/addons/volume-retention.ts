import { errorMessage } from '../../api/errors.js';
import { type Clock, SECOND } from '../../clients/clock.js';
import { pollUntil } from '../../clients/poll.js';
import type { Kube, Path } from '../../kube/client.js';
import type { Metadata } from '../../kube/objects.js';
import { KEEP_POLICY, OWNER, parseRenderedObjects, type RenderedObject, withKeepPolicy } from './release-manifest.js';
import { decodeRelease, encodeRelease, type ReleaseSecret, secretPath, releaseSecretsPath } from './release-secret.js';

interface ReleaseName {
  name: string;
  namespace: string;
}

interface LiveObject {
  metadata: Metadata;
}

interface StatefulSet {
  metadata: Metadata & { generation: number };
  spec: { persistentVolumeClaimRetentionPolicy?: { whenDeleted?: string } };
  status?: { observedGeneration?: number };
}

interface PersistentVolume {
  metadata: Metadata;
  spec: { csi?: { driver: string } };
}

const CLAIMS: Path<LiveObject[]> = '/api/v1/persistentvolumeclaims';
const VOLUMES: Path<PersistentVolume[]> = '/api/v1/persistentvolumes';
const STATEFUL_SETS: Path<StatefulSet[]> = '/apis/apps/v1/statefulsets';

/** The kinds whose deletion takes data along, and where each object is. */
const KEPT_KINDS = new Map<string, (name: string, namespace: string) => Path<LiveObject>>([
  ['PersistentVolumeClaim', (name, namespace) => `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`],
  ['PersistentVolume', (name) => `${VOLUMES}/${name}`],
  ['Namespace', (name) => `/api/v1/namespaces/${name}`],
  // With it would go every object of its kind, and the claims that those own.
  ['CustomResourceDefinition', (name) => `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}`],
]);

/** On an object that kwarm has told Helm to keep. */
const KEPT = 'kwarm/kept';
const OWNERSHIP_CONFLICT = /(\w+) "([^"]+)" in namespace "([^"]*)" exists and cannot be imported/;
const OBSERVE_SECONDS = 60;

/**
 * Keeps Helm from deleting a release's data. It relies only on Helm's records, so it works for a release of any age.
 */
export class VolumeRetention {
  constructor(
    private readonly kube: Kube,
    private readonly clock: Clock,
  ) {}

  /** An upgrade deletes what the chart no longer renders, unless the live object says to keep it. */
  async beforeUpgrade(release: ReleaseName, signal: AbortSignal): Promise<void> {
    const objects = listRenderedObjects(await this.listRevisions(release, signal));
    await this.annotate(release, objects, signal);
    // Helm gives a StatefulSet that stays its chart's policy again.
    const sets = objects.filter(({ kind }) => kind === 'StatefulSet');
    await this.disownClaims(release, sets, signal);
  }

  /** An uninstall reads the annotation from the release's record, and not from the live object. */
  async beforeUninstall(release: ReleaseName, signal: AbortSignal): Promise<void> {
    const revisions = await this.listRevisions(release, signal);
    const objects = listRenderedObjects(revisions);
    await this.rejectDriverInUse(objects, signal);
    await this.annotate(release, objects, signal);
    // A pod's own claims are ephemeral volumes.
    const owners = objects.filter(({ kind }) => kind !== 'Pod' && !KEPT_KINDS.has(kind));
    await this.disownClaims(release, owners, signal);
    for (const secret of revisions) {
      const { name, resourceVersion } = secret.metadata;
      const stored = decodeRelease(secret);
      const manifest = withKeepPolicy(stored.manifest ?? '', ({ kind }) => KEPT_KINDS.has(kind));
      if (manifest === stored.manifest) continue;
      const patch = { metadata: { resourceVersion }, data: encodeRelease({ ...stored, manifest }) };
      await this.kube.patch(secretPath(release.namespace, name), patch, signal);
    }
  }

  /**
   * A renamed release may render an object that was kept from its predecessor, which Helm refuses to take over.
   * If that is what `failure` says, and the predecessor is gone, the object passes to `release`.
   */
  async adopt(release: ReleaseName, failure: unknown, signal: AbortSignal): Promise<boolean> {
    const [, kind = '', name = '', namespace = ''] = OWNERSHIP_CONFLICT.exec(errorMessage(failure)) ?? [];
    const path = KEPT_KINDS.get(kind)?.(name, namespace);
    const annotations = (path && (await this.kube.get(path, signal))?.metadata.annotations) || {};
    if (!path || !(KEPT in annotations)) return false;
    const owner = { name: annotations[OWNER.name] ?? '', namespace: annotations[OWNER.namespace] ?? '' };
    if (owner.name === release.name && owner.namespace === release.namespace) return false;
    if ((await this.listRevisions(owner, signal)).length > 0) return false;
    const newOwner = { [OWNER.name]: release.name, [OWNER.namespace]: release.namespace };
    await this.kube.patch(path, { metadata: { annotations: newOwner } }, signal);
    return true;
  }

  /** After a failed upgrade, the objects of an earlier revision are there too. */
  private async listRevisions(release: ReleaseName, signal: AbortSignal): Promise<ReleaseSecret[]> {
    const secrets = await this.kube.list(releaseSecretsPath(release), signal);
    return secrets.filter(({ metadata }) => metadata.labels?.status !== 'superseded');
  }

  private async annotate(release: ReleaseName, objects: RenderedObject[], signal: AbortSignal): Promise<void> {
    const paths = objects.flatMap(
      ({ kind, metadata }) => KEPT_KINDS.get(kind)?.(metadata.name, metadata.namespace ?? release.namespace) ?? [],
    );
    for (const path of new Set(paths)) {
      if (!(await this.kube.get(path, signal))) continue;
      await this.kube.patch(path, { metadata: { annotations: { ...KEEP_POLICY, [KEPT]: '' } } }, signal);
    }
  }

  /** Kubernetes deletes a claim with its owner: a StatefulSet with `whenDeleted: Delete`, or an operator's object. */
  private async disownClaims(release: ReleaseName, objects: RenderedObject[], signal: AbortSignal): Promise<void> {
    if (objects.length === 0) return;
    const { kube } = this;
    const deletedKeys = new Set(
      objects.map(({ kind, metadata }) =>
        formatObjectKey(kind, metadata.name, metadata.namespace ?? release.namespace),
      ),
    );
    const isDeleted =
      ({ namespace }: Metadata) =>
      (owner: { kind: string; name: string }): boolean =>
        deletedKeys.has(formatObjectKey(owner.kind, owner.name, namespace));
    const owning = (await kube.list(CLAIMS, signal)).flatMap(({ metadata }) =>
      (metadata.ownerReferences ?? []).map(({ kind, name }) => formatObjectKey(kind, name, metadata.namespace)),
    );
    for (const set of await kube.list(STATEFUL_SETS, signal)) {
      const { name, namespace, ownerReferences = [] } = set.metadata;
      if (![{ kind: 'StatefulSet', name }, ...ownerReferences].some(isDeleted(set.metadata))) continue;
      deletedKeys.add(formatObjectKey('StatefulSet', name, namespace));
      const deletes = set.spec.persistentVolumeClaimRetentionPolicy?.whenDeleted === 'Delete';
      if (deletes || owning.includes(formatObjectKey('StatefulSet', name, namespace))) await this.retain(set, signal);
    }
    // A StatefulSet's controller disowns only the claims that have a pod.
    for (const { metadata } of await kube.list(CLAIMS, signal)) {
      const { name, namespace = '', resourceVersion, ownerReferences: owners = [] } = metadata;
      const ownerReferences = owners.filter((owner) => !isDeleted(metadata)(owner));
      if (ownerReferences.length === owners.length) continue;
      const path: Path<LiveObject> = `/api/v1/namespaces/${namespace}/persistentvolumeclaims/${name}`;
      await kube.patch(path, { metadata: { resourceVersion, ownerReferences } }, signal);
    }
  }

  /**
   * Waits until the StatefulSet controller has seen the new policy. Until then it would restore the claims' owner
   * references.
   */
  private async retain({ metadata: { name, namespace = '' } }: StatefulSet, signal: AbortSignal): Promise<void> {
    const path: Path<StatefulSet> = `/apis/apps/v1/namespaces/${namespace}/statefulsets/${name}`;
    const spec = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Retain' } };
    const { generation } = (await this.kube.patch(path, { spec }, signal)).metadata;
    const isObserved = async (): Promise<boolean> => {
      const set = await this.kube.get(path, signal);
      return !set || (set.status?.observedGeneration ?? 0) >= generation;
    };
    if (await pollUntil({ clock: this.clock, signal }, OBSERVE_SECONDS, isObserved, SECOND)) return;
    throw new Error(`StatefulSet ${namespace}/${name} has not taken up the policy that retains its claims`);
  }

  private async rejectDriverInUse(objects: RenderedObject[], signal: AbortSignal): Promise<void> {
    const drivers = objects.flatMap(({ kind, metadata }) => (kind === 'CSIDriver' ? metadata.name : []));
    if (drivers.length === 0) return;
    const volumes = (await this.kube.list(VOLUMES, signal)).filter(({ spec }) =>
      drivers.includes(spec.csi?.driver ?? ''),
    );
    if (volumes.length === 0) return;
    const names = volumes.map(({ metadata }) => metadata.name).join(', ');
    throw new Error(
      `not uninstalled, since PersistentVolumes need its CSI driver; put it back, or delete them: ${names}`,
    );
  }
}

function listRenderedObjects(revisions: ReleaseSecret[]): RenderedObject[] {
  return revisions.flatMap((secret) => parseRenderedObjects(decodeRelease(secret).manifest ?? ''));
}

function formatObjectKey(kind: string, name: string, namespace = ''): string {
  return `${kind}/${namespace}/${name}`;
}
