import { ADDON_STATUS, type AddonStatus, releaseKey } from '../../api/formats/addon-status.js';
import type { Kube, Path } from '../../kube/client.js';
import { configMapsPath, objectPath } from '../../kube/objects.js';
import { decodeRelease, encodeRelease, type ReleaseSecret, secretPath } from './release-secret.js';

/** A release's latest revision, as Helm has it on record. */
export interface ReleaseRecord {
  name: string;
  namespace: string;
  revision: number;
  /** Helm's status, such as `deployed` or `pending-upgrade`. */
  status: string;
  /** Of the chart and values. Only a release that kwarm installed has one. */
  fingerprint?: string;
  essential: boolean;
  /** The releases that it has been installed after, as `NAMESPACE.NAME`. They outlive the document that named them. */
  needs: string[];
}

/** Helm copies a release's labels to the Secret of each revision. */
export const LABELS = { fingerprint: 'kwarm/fingerprint', essential: 'kwarm/essential', needs: 'needs.kwarm/' };

const REVISIONS: Path<ReleaseSecret[]> =
  `/api/v1/secrets?labelSelector=${encodeURIComponent('owner=helm,status!=superseded')}`;

/** What the cluster holds about add-ons. The controller keeps nothing else, so any control-plane node can take over. */
export class ReleaseRecords {
  constructor(private readonly kube: Kube) {}

  async releases(signal: AbortSignal): Promise<ReleaseRecord[]> {
    const revisions = (await this.kube.list(REVISIONS, signal))
      .map(toReleaseRecord)
      .sort((a, b) => a.revision - b.revision);
    return [...new Map(revisions.map((each) => [releaseKey(each), each])).values()];
  }

  /** Helm will not touch a release whose last run never ended, and has no command that says it is over. */
  async markFailed({ name, namespace, revision }: ReleaseRecord, signal: AbortSignal): Promise<void> {
    const path = secretPath(namespace, `sh.helm.release.v1.${name}.v${revision}`);
    const secret = await this.kube.get(path, signal);
    if (!secret?.metadata.labels?.status?.startsWith('pending-')) return;
    const release = decodeRelease(secret);
    Object.assign(release.info, { status: 'failed', description: 'Interrupted' });
    const patch = {
      metadata: { resourceVersion: secret.metadata.resourceVersion, labels: { status: 'failed' } },
      data: encodeRelease(release),
    };
    await this.kube.patch(path, patch, signal);
  }

  async report(status: AddonStatus, signal: AbortSignal): Promise<void> {
    const data = { formatVersion: '1', ...status };
    const list = configMapsPath(ADDON_STATUS.namespace);
    const path = objectPath(list, ADDON_STATUS.name);
    const old = await this.kube.get(path, signal);
    const cleared = Object.fromEntries(Object.keys(old?.data ?? {}).map((key) => [key, null]));
    if (old) await this.kube.patch(path, { data: { ...cleared, ...data } }, signal);
    else await this.kube.create(list, { metadata: ADDON_STATUS, data }, signal);
  }
}

function toReleaseRecord({ metadata: { namespace = '', labels = {} } }: ReleaseSecret): ReleaseRecord {
  return {
    name: labels.name ?? '',
    namespace,
    revision: Number(labels.version),
    status: labels.status ?? '',
    fingerprint: labels[LABELS.fingerprint],
    essential: labels[LABELS.essential] === 'true',
    needs: Object.keys(labels).flatMap((key) => (key.startsWith(LABELS.needs) ? key.slice(LABELS.needs.length) : [])),
  };
}
