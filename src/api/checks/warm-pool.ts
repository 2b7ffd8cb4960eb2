import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { Cluster, InstanceGroup, Manifest } from '../manifest.js';
import { mayAutoscale, usesAutoscaler } from '../settings/addons.js';
import { handlesTerminations } from '../settings/cluster.js';
import { isWorker, resolveGroupSize } from '../settings/group.js';
import { poolSettingSource, resolveWarmPool } from '../settings/warm-pool.js';
import { imageNameError } from '../values/image-reference.js';
import { checkArtifactFolders } from './artifacts.js';
import { labelSyntaxError } from './labels.js';
import { checkGroupWarmUps } from './warm-ups.js';

const WARMING_WORK = [
  ['additionalImages', 'pulled'],
  ['artifacts', 'fetched'],
  ['warmUp', 'run'],
] as const;

export function* checkWarmPool(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const pool = resolveWarmPool(cluster, group);
  const groupPool = group.spec.warmPool ?? {};
  if (!pool) {
    for (const field of ['additionalImages', 'imagesFrom', 'artifacts', 'warmUp'] as const) {
      if (groupPool[field]?.length)
        yield fieldNotice(group, ['warmPool', field], 'is ignored: warmPool.maxSize is 0, which turns the pool off');
    }
    return;
  }
  if (!isWorker(group)) {
    yield fieldError(group, 'warmPool', 'only a group with role Node can have a warm pool; remove it');
    return;
  }
  yield* checkOnDemand(group);
  yield* checkArtifactFolders(cluster, group, pool);
  yield* checkGroupWarmUps(cluster, group, pool);
  if (pool.reuseOnScaleIn && !handlesTerminations(cluster)) {
    const message = `an instance of ${group.metadata.name} would return to the warm pool with its pods and credentials; remove this, or enable nodeTerminationHandler`;
    yield fieldError(poolSettingSource(cluster, group, 'reuseOnScaleIn'), 'warmPool.reuseOnScaleIn', message);
  } else if (pool.reuseOnScaleIn && usesAutoscaler(cluster) && mayAutoscale(group)) {
    const message = `the autoscaler terminates the nodes that it removes from ${group.metadata.name}, so they probably do not return to the warm pool; only a lower desired capacity parks an instance`;
    yield fieldNotice(poolSettingSource(cluster, group, 'reuseOnScaleIn'), 'warmPool.reuseOnScaleIn', message);
  }

  const name = group.metadata.name;
  const max = pool.maxSize ?? resolveGroupSize(group).max;
  if (pool.minSize > max) {
    const limit = pool.maxSize === undefined ? `the maxSize of group ${name}` : 'warmPool.maxSize';
    const message = `${pool.minSize} is above ${limit} (${max}); lower it, or raise warmPool.maxSize`;
    if (groupPool.minSize !== undefined) yield fieldError(group, 'warmPool.minSize', message);
    else if (groupPool.maxSize === undefined) yield fieldError(cluster, 'warmPool.minSize', message);
    else
      yield fieldError(
        group,
        'warmPool.maxSize',
        `${max} is below the cluster's warmPool.minSize (${pool.minSize}); raise it, or set minSize here`,
      );
  }

  if (pool.enableLifecycleHook) return;
  for (const [field, work] of WARMING_WORK) {
    if (pool[field].length === 0) continue;
    const message = `AWS may stop an instance of ${name} before it has ${work} these; set enableLifecycleHook: true`;
    yield fieldNotice(groupPool[field]?.length ? group : cluster, ['warmPool', field], message);
  }
  if (pool.poolState !== 'Running' && (pool.imagesFrom.length > 0 || pool.refresh === 'Automatic')) {
    const field = pool.imagesFrom.length > 0 ? 'imagesFrom' : 'refresh';
    const message = `the pool of ${name} is never refreshed, because AWS may stop a replacement before it has pulled; set enableLifecycleHook: true`;
    yield fieldNotice(poolSettingSource(cluster, group, field), ['warmPool', field], message);
  }
  if (groupPool.lifecycleHookTimeout !== undefined) {
    yield fieldNotice(group, 'warmPool.lifecycleHookTimeout', 'is ignored without enableLifecycleHook: true');
  }
}

export function* checkImageList(manifest: Manifest): Generator<Finding> {
  for (const [index, image] of (manifest.spec.warmPool?.additionalImages ?? []).entries()) {
    const message = imageNameError(image);
    if (message) yield fieldError(manifest, ['warmPool', 'additionalImages', index], message);
  }
}

export function* checkWorkloadSelectors(manifest: Manifest): Generator<Finding> {
  for (const [index, { matchLabels = {} }] of (manifest.spec.warmPool?.imagesFrom ?? []).entries()) {
    for (const [key, value] of Object.entries(matchLabels)) {
      const message = labelSyntaxError(key, value);
      if (message) yield fieldError(manifest, ['warmPool', 'imagesFrom', index, 'matchLabels', key], message);
    }
  }
}

function* checkOnDemand(group: InstanceGroup): Generator<Finding> {
  const message = (change: string): string =>
    `a warm pool cannot hold Spot instances; ${change}, or turn the pool off with warmPool.maxSize: 0`;
  if (group.spec.maxPrice !== undefined) yield fieldError(group, 'maxPrice', message('remove this'));
  if ((group.spec.mixedInstancesPolicy?.onDemandAboveBase ?? 100) < 100) {
    yield fieldError(group, 'mixedInstancesPolicy.onDemandAboveBase', message('set this to 100'));
  }
}
