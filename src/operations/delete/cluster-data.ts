import { posix } from 'node:path';
import { findOwnControlPlane } from '../../api/formats/applied-kind.js';
import type { Applied } from '../../api/formats/cluster-record.js';
import { ETCD_KEYS } from '../../api/formats/etcd-store.js';
import type { KeptRecord } from '../../api/formats/kept-record.js';
import { TAGS } from '../../api/names.js';
import type { Cloud } from '../../aws/cloud.js';
import { defineLeftover, type Leftover } from '../../aws/leftovers/leftover.js';
import { workloadData } from '../../aws/leftovers/workload-data.js';
import { ignoring } from '../../clients/aws/error.js';
import { copyObject } from '../../clients/aws/s3-copy.js';
import type { Existing, Inventory } from '../../engine/resource.js';
import { KEPT_FOLDER } from '../../state/cluster-state.js';
import { keptKey } from '../../state/kept.js';
import { formatStored } from '../../state/stored-json.js';

/** What outlives a cluster unless the user says otherwise: workloads' volumes and snapshots, and etcd's snapshots. */

const ETCD_SNAPSHOT = 'EtcdSnapshot';

/** `holdsConfigBase` is false once `configBase` has been released, since it may then serve another cluster. */
export function listDataKinds(clusterId: string, holdsConfigBase: boolean): Leftover[] {
  const etcdSnapshot = defineLeftover({
    kind: ETCD_SNAPSHOT,
    uses: ['S3Bucket'],
    async list({ configBase }) {
      const folders = [getKeptSnapshotFolder(clusterId), ...(holdsConfigBase ? [ETCD_KEYS.snapshots] : [])];
      const keys = (await Promise.all(folders.map((folder) => configBase.keys(folder)))).flat();
      return keys.map((id) => ({
        name: posix.basename(id),
        fields: { Location: `${configBase.url}/${id}` },
        outputs: { id },
      }));
    },
    delete: ({ outputs }, { configBase }) => configBase.remove([outputs.id]),
  });
  return [...workloadData({ key: TAGS.workloadOf, value: clusterId }), etcdSnapshot];
}

export function hasEtcdSnapshots(inventory: Inventory): boolean {
  return Boolean(inventory.get(ETCD_SNAPSHOT)?.length);
}

/**
 * Copies etcd's snapshots to a folder named after this cluster's id, before `etcd/` is removed. If they stayed there, a
 * new cluster with the same `configBase` would treat them as its own and prune them.
 */
export async function copySnapshotsToKept({ s3, configBase, owner }: Cloud): Promise<void> {
  const copied = new Set(await configBase.keys(getKeptSnapshotFolder(owner.value)));
  for (const { key, size } of await configBase.objects(ETCD_KEYS.snapshots)) {
    const target = getKeptSnapshotFolder(owner.value) + key.slice(ETCD_KEYS.snapshots.length);
    if (copied.has(target)) continue;
    await copyObject(s3, { url: `${configBase.url}/${key}`, size }, `${configBase.url}/${target}`);
  }
}

export function buildKeptRecord(cluster: string, id: string, applied: Applied): KeptRecord {
  const { account, region, configBase } = applied;
  const own = findOwnControlPlane(applied);
  const settings = own && {
    kubernetesVersion: own.kubernetesVersion,
    podCIDR: own.podCIDR,
    serviceCIDR: own.serviceCIDR,
    dnsDomain: own.dnsDomain,
    dnsAddress: own.dnsAddress,
  };
  return { formatVersion: 1, id, account, region, configBase, cluster, settings };
}

/** Puts the record beside the snapshots, for a restore from them, and for a state store that is lost later. */
export async function publishKept({ configBase }: Cloud, record: KeptRecord): Promise<void> {
  await ignoring(['NoSuchBucket'], configBase.write(keptKey(record.id), formatStored(record)));
}

export function unpublishKept({ configBase, owner }: Cloud): Promise<void> {
  return configBase.remove([keptKey(owner.value)]);
}

/** A line for each thing that is kept. */
export function describeKept(kinds: Leftover[], inventory: Inventory, { configBase, owner }: Cloud): string[] {
  return kinds.flatMap(({ kind }) => {
    const all = inventory.get(kind) ?? [];
    if (kind !== ETCD_SNAPSHOT) return all.map((each) => `Kept: ${kind}/${each.name} (${describeKeptVolume(each)})`);
    const names = [...new Set(all.map(({ name }) => name))].filter((name) => !name.endsWith('.keys.json')).sort();
    return names.map((name) => `Kept: ${kind}/${name} (in ${configBase.url}/${getKeptSnapshotFolder(owner.value)})`);
  });
}

function describeKeptVolume({ fields: { SizeGB, Claim } }: Existing): string {
  return `${String(SizeGB)} GiB${typeof Claim === 'string' ? `, of claim ${Claim}` : ''}`;
}

function getKeptSnapshotFolder(clusterId: string): string {
  return `${KEPT_FOLDER}/${clusterId}/${ETCD_KEYS.snapshots}`;
}
