import { fieldError, type Finding, fieldNotice, type Path } from '../../finding.js';
import type { Cluster, Manifests } from '../../manifest.js';
import { formatSuggestion } from '../../reading/suggest.js';
import {
  ETCD_VARIABLES,
  type EtcdCluster,
  buildEtcdFlags,
  type EtcdMember,
  resolveEtcdVolume,
  isMetricsUrl,
  resolveSnapshotSchedule,
} from '../../settings/etcd.js';
import { listEtcdMembers } from '../../settings/group.js';
import { GIB } from '../../values/units.js';
import { getMaxIops } from '../volumes.js';

const MIN_SNAPSHOT_SECONDS = 10;
/** Twice etcd's default quota. */
const AMPLE_GIB = 4;

export function* checkEtcd(cluster: Cluster): Generator<Finding> {
  const clusters = cluster.spec.etcdClusters ?? [];
  for (const [index, etcd] of clusters.entries()) {
    const path = ['etcdClusters', index];
    if (etcd.name !== 'main') {
      yield fieldNotice(cluster, path, `is ignored: ${etcd.name} are kept in the main etcd cluster`);
    } else if (clusters.findIndex(({ name }) => name === 'main') < index) {
      yield fieldError(cluster, [...path, 'name'], 'main is listed twice; remove one');
    } else yield* checkMain(cluster, etcd, path);
  }
}

/** For a plan only: the state store may hold a cluster whose groups are still being added. */
export function* checkEtcdGroups({ cluster, groups }: Manifests): Generator<Finding> {
  const known = listEtcdMembers(groups);
  for (const [index, { name, etcdMembers = [] }] of (cluster.spec.etcdClusters ?? []).entries()) {
    if (name !== 'main') continue;
    for (const [position, { instanceGroup }] of etcdMembers.entries()) {
      if (known.length === 0 || known.includes(instanceGroup)) continue;
      const path = ['etcdClusters', index, 'etcdMembers', position, 'instanceGroup'];
      yield fieldError(cluster, path, `${instanceGroup} is not a control-plane group; use ${known.join(', ')}`);
    }
  }
}

function* checkMain(cluster: Cluster, etcd: EtcdCluster, path: Path): Generator<Finding> {
  if (resolveSnapshotSchedule(etcd).intervalSeconds < MIN_SNAPSHOT_SECONDS) {
    yield fieldError(cluster, [...path, 'manager', 'backupInterval'], `must be at least ${MIN_SNAPSHOT_SECONDS}s`);
  }
  yield* checkTuning(cluster, etcd, [...path, 'manager']);
  const members = etcd.etcdMembers ?? [];
  for (const [index, member] of members.entries()) {
    const errors = [...volumeErrors(member)];
    if (members.findIndex(({ instanceGroup }) => instanceGroup === member.instanceGroup) < index) {
      errors.push(['instanceGroup', `${member.instanceGroup} is listed twice; a group runs one member`]);
    }
    for (const [field, message] of errors) yield fieldError(cluster, [...path, 'etcdMembers', index, field], message);
    if (errors.length === 0 && resolveEtcdVolume(member).size < AMPLE_GIB) {
      const message =
        'may fill before etcd raises its alarm, and a restore needs room for three copies; it can grow later';
      yield fieldNotice(cluster, [...path, 'etcdMembers', index, 'volumeSize'], message);
    }
  }
}

function* checkTuning(cluster: Cluster, etcd: EtcdCluster, path: Path): Generator<Finding> {
  const { env = [], listenMetricsURLs = [] } = etcd.manager ?? {};
  const members = etcd.etcdMembers?.length ? etcd.etcdMembers : [{ instanceGroup: '' }];
  const smallest = Math.min(...members.map((member) => resolveEtcdVolume(member).size));
  for (const [index, url] of listenMetricsURLs.entries()) {
    if (!isMetricsUrl(url))
      yield fieldError(cluster, [...path, 'listenMetricsURLs', index], 'must be a URL such as http://0.0.0.0:8081');
  }
  for (const [index, { name, value }] of env.entries()) {
    const at = (field: string): Path => [...path, 'env', index, field];
    const rule = ETCD_VARIABLES.get(name);
    if (name === 'ETCD_MANAGER_HOURLY_BACKUPS_RETENTION') {
      yield fieldNotice(
        cluster,
        at('name'),
        'is ignored: kwarm keeps every snapshot for a day, and then one of each day',
      );
    } else if (name === 'ETCD_MANAGER_DAILY_BACKUPS_RETENTION') {
      yield fieldError(cluster, at('name'), 'is for etcd-manager; use backupRetentionDays');
    } else if (!rule) {
      yield fieldError(
        cluster,
        at('name'),
        `kwarm does not support ${name}; ${formatSuggestion(name, [...ETCD_VARIABLES.keys()])}`,
      );
    } else if (env.findIndex((other) => other.name === name) < index) {
      yield fieldError(cluster, at('name'), `${name} is listed twice; remove one`);
    } else if (!rule.accepts(value)) {
      yield fieldError(cluster, at('value'), `must be ${rule.expected}`);
    } else if (name === 'ETCD_QUOTA_BACKEND_BYTES' && Number(value) >= smallest * GIB) {
      const message = `does not fit a volume of ${smallest} GiB, which would fill before etcd raises its alarm; lower it, or raise volumeSize`;
      yield fieldNotice(cluster, at('value'), message);
    }
  }
  const { 'heartbeat-interval': heartbeat = 100, 'election-timeout': election = 1000 } = buildEtcdFlags(etcd) ?? {};
  if (Number(election) < 5 * Number(heartbeat) || Number(election) > 50_000) {
    const message = `etcd needs an ETCD_ELECTION_TIMEOUT (${election}) from five times its ETCD_HEARTBEAT_INTERVAL (${heartbeat}) to 50000`;
    yield fieldError(cluster, [...path, 'env'], message);
  }
}

function* volumeErrors(member: EtcdMember): Generator<[keyof EtcdMember, string]> {
  const { type, size, iops = 0, throughput = 0, encrypted, kmsKeyId } = resolveEtcdVolume(member);
  if (kmsKeyId !== undefined && !encrypted) yield ['kmsKeyId', 'needs encryptedVolume to be true'];
  if (member.volumeThroughput !== undefined && type !== 'gp3') yield ['volumeThroughput', 'is for gp3 only; remove it'];
  if (type.startsWith('io') && size < 4) yield ['volumeSize', `must be at least 4 for ${type}; raise it, or use gp3`];
  if (type === 'gp2') {
    if (member.volumeIops !== undefined) yield ['volumeIops', "follows from a gp2 volume's size; remove it"];
    return;
  }
  const least = type === 'gp3' ? 3000 : 100;
  const most = getMaxIops(type, size);
  if (iops < least || iops > most) yield ['volumeIops', `must be ${least} to ${most} for ${size} GiB of ${type}`];
  else if (throughput > iops / 4) yield ['volumeThroughput', `needs a volumeIops of at least ${throughput * 4}`];
}
