import { CreateTagsCommand } from '@aws-sdk/client-ec2';
import { KwarmError } from '../../api/errors.js';
import type { KubeadmFields } from '../../api/formats/cluster-record.js';
import { ETCD_KEYS, type Snapshot } from '../../api/formats/etcd-store.js';
import type { KeptRecord } from '../../api/formats/kept-record.js';
import { TAGS } from '../../api/names.js';
import { resolveDnsAddress } from '../../api/settings/cluster-ranges.js';
import { parseMinorVersion } from '../../api/settings/cluster.js';
import type { Cloud } from '../../aws/cloud.js';
import { workloadData } from '../../aws/leftovers/workload-data.js';
import { batches } from '../../clients/aws/paging.js';
import { copyObject } from '../../clients/aws/s3-copy.js';
import { S3Folder } from '../../clients/aws/s3-folder.js';
import { KEPT_FOLDER } from '../../state/cluster-state.js';
import { readKeptFromConfigBase } from '../../state/kept.js';
import { createS3Store } from '../../state/s3-store.js';

/** What a deleted cluster left, as the source of a restore into another. */
export interface KeptSource {
  /** Has the snapshots under the same keys as a `configBase`. */
  folder: S3Folder;
  notices: string[];
  /** Copies a snapshot to where the members may read it, under this name. */
  copy(snapshot: Snapshot, name: string): Promise<void>;
  /** Makes the deleted cluster's volumes this one's. */
  adoptVolumes(): Promise<void>;
}

const KEPT_URL = new RegExp(`^(s3://.+)/${KEPT_FOLDER}/([0-9a-f-]{36})(?:/etcd/snapshots)?/*$`);

export function getKeptUrl({ configBase, id }: Pick<KeptRecord, 'configBase' | 'id'>): string {
  return `${configBase}/${KEPT_FOLDER}/${id}`;
}

export async function openKeptSource(from: string, cloud: Cloud, applied: KubeadmFields): Promise<KeptSource> {
  const [, configBase, id] = KEPT_URL.exec(from) ?? [];
  if (!configBase || !id)
    throw new KwarmError(`--from takes a deleted cluster's folder, CONFIG_BASE/${KEPT_FOLDER}/ID, and not ${from}.`);
  const folder = new S3Folder(cloud.s3, getKeptUrl({ configBase, id }));
  const records = await readKeptFromConfigBase(createS3Store(new S3Folder(cloud.s3, configBase)));
  const settings = records.find((record) => record.id === id)?.settings;
  if (settings) rejectMismatch(settings, applied);

  const kinds = workloadData({ key: TAGS.workloadOf, value: id });
  const volumes = (await Promise.all(kinds.map((kind) => kind.list(cloud)))).flat().map(({ outputs }) => outputs.id);
  return {
    folder,
    notices: [
      "The deleted cluster's charts are brought in line with this cluster's manifests, and uninstalled if those lack them.",
      ...(settings ? [] : ['kwarm cannot check that it had the same ranges and DNS domain, and no later Kubernetes.']),
      ...(volumes.length > 0 ? [`Its volumes and their snapshots become this cluster's: ${volumes.join(', ')}.`] : []),
    ],
    async copy(snapshot, name) {
      const keys = await folder.read(ETCD_KEYS.snapshotKeys(snapshot.name));
      if (keys) await cloud.configBase.write(ETCD_KEYS.snapshotKeys(name), keys.text);
      const source = ETCD_KEYS.snapshot(snapshot.name);
      const size = (await folder.objects(source))[0]?.size ?? 0;
      const target = `${cloud.configBase.url}/${ETCD_KEYS.snapshot(name)}`;
      await copyObject(cloud.s3, { url: `${folder.url}/${source}`, size }, target);
    },
    // The EBS driver may attach only what has this tag, and deleting the old cluster's data must now spare them.
    async adoptVolumes() {
      const Tags = [{ Key: TAGS.workloadOf, Value: cloud.owner.value }];
      for (const Resources of batches(volumes, 100)) await cloud.ec2.send(new CreateTagsCommand({ Resources, Tags }));
    },
  };
}

/**
 * The snapshot holds Node and Service addresses, and an API server reads only data of its own minor release or the
 * previous one.
 */
function rejectMismatch(old: NonNullable<KeptRecord['settings']>, applied: KubeadmFields): void {
  const fields = { podCIDR: 'podCIDR', serviceCIDR: 'serviceClusterIPRange', dnsDomain: 'clusterDNSDomain' } as const;
  const needs = (['podCIDR', 'serviceCIDR', 'dnsDomain'] as const)
    .filter((key) => old[key] !== applied[key])
    .map((key) => `${fields[key]} ${old[key]}`);
  if (old.serviceCIDR === applied.serviceCIDR && resolveDnsAddress(old) !== resolveDnsAddress(applied))
    needs.push(`kubeDNS.serverIP ${resolveDnsAddress(old)}`);
  const [minor, currentMinor] = [
    parseMinorVersion(old.kubernetesVersion),
    parseMinorVersion(applied.kubernetesVersion),
  ];
  if (![minor, minor + 1].includes(currentMinor)) needs.push(`kubernetesVersion 1.${minor} or 1.${minor + 1}`);
  if (needs.length > 0)
    throw new KwarmError(
      `The deleted cluster's snapshots fit only a cluster with ${needs.join(', ')}. Create a cluster with those settings.`,
    );
}
