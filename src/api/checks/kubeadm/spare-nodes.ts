import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import type { Cluster, InstanceGroup } from '../../manifest.js';
import { PLACEHOLDER_PRIORITY } from '../../names.js';
import { mayAutoscale, usesAutoscaler } from '../../settings/addons.js';
import { listUserFlags } from '../../settings/autoscaler.js';
import { isWorker, resolveGroupSize } from '../../settings/group.js';
import { resolveFileAssets } from '../../settings/machine.js';
import { findStaticPods } from '../../settings/static-pods.js';
import { poolSettingSource, resolveWarmPool } from '../../settings/warm-pool.js';

const FIELD = 'warmPool.spareNodes';
const CUTOFF_FLAG = 'expendable-pods-priority-cutoff';

export function* checkSpareNodes(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const pool = resolveWarmPool(cluster, group);
  if (!pool && group.spec.warmPool?.spareNodes)
    yield fieldNotice(group, FIELD, 'is ignored: warmPool.maxSize is 0, which turns the pool off');
  if (!pool?.spareNodes || !isWorker(group)) return;
  const source = poolSettingSource(cluster, group, 'spareNodes');
  for (const message of listObstacles(cluster, group, pool.spareNodes)) yield fieldError(source, FIELD, message);
}

function* listObstacles(cluster: Cluster, group: InstanceGroup, count: number): Generator<string> {
  const { name } = group.metadata;
  const { max } = resolveGroupSize(group);
  if (!usesAutoscaler(cluster))
    yield 'needs the autoscaler, which adds the nodes; set clusterAutoscaler.enabled: true on the Cluster';
  if (!mayAutoscale(group))
    yield `needs the autoscaler, but group ${name} has autoscale: false; remove that, or give the group spareNodes: 0`;
  if (count > max) yield `${count} is above the maxSize of group ${name} (${max}); lower it, or raise that maxSize`;
  const flags = listUserFlags(cluster.spec.clusterAutoscaler ?? {});
  if (flags.some((flag) => flag.name === CUTOFF_FLAG && Number(flag.value) > PLACEHOLDER_PRIORITY))
    yield `would get no nodes under this ${CUTOFF_FLAG} in clusterAutoscaler.extraArgs; set that to ${PLACEHOLDER_PRIORITY} or less`;
  for (const [path, { labels }] of findStaticPods(resolveFileAssets(cluster, group))) {
    if (Object.keys(labels).length === 0)
      yield `cannot tell the static pod ${path} of group ${name} from a workload; give that pod a label of its own`;
  }
}
