import { fieldError, type Finding, fieldNotice, type Path } from '../finding.js';
import type { Cluster, InstanceGroup, Manifest } from '../manifest.js';
import { isErasedByStop } from '../settings/mounts.js';
import { normalizeFolder } from '../settings/warm-content.js';
import { getHookLimit, poolSettingSource, type WarmPool } from '../settings/warm-pool.js';
import { parseSeconds } from '../values/duration.js';
import { formatSeconds } from '../values/units.js';
import { containerErrors } from './hooks.js';
import { folderError, groupFolderError } from './node-folders.js';

/** What is wrong with an entry by itself. */
export function* checkWarmUpList(manifest: Manifest): Generator<Finding> {
  const warmUps = manifest.spec.warmPool?.warmUp ?? [];
  for (const [index, warmUp] of warmUps.entries()) {
    const error = (path: Path, message: string): Finding =>
      fieldError(manifest, ['warmPool', 'warmUp', index, ...path], message);
    if (warmUps.slice(0, index).some(({ name }) => name === warmUp.name))
      yield error(['name'], 'another warm-up has this name; rename one');
    for (const [path, message] of containerErrors(warmUp)) yield error(path, message);
    if (warmUp.timeout !== undefined && parseSeconds(warmUp.timeout) < 1)
      yield error(['timeout'], 'must be 1s or more');
    for (const [position, path] of (warmUp.hostPaths ?? []).entries()) {
      const message = folderError(normalizeFolder(path));
      if (message) yield error(['hostPaths', position], message);
    }
  }
}

/** What is wrong with a group's warm-ups on that group's nodes. */
export function* checkGroupWarmUps(cluster: Cluster, group: InstanceGroup, pool: WarmPool): Generator<Finding> {
  const { name } = group.metadata;
  for (const [manifest, at, path] of listHostPaths(cluster, group)) {
    const message = groupFolderError(cluster, group, path);
    if (message) yield fieldError(manifest, at, message);
    else if (isErasedByStop(group, path) && pool.poolState !== 'Running')
      yield fieldNotice(manifest, at, `is on an instance store of ${name}, so a stop erases what is written there`);
  }

  const total = pool.warmUp.reduce((seconds, { timeoutSeconds }) => seconds + timeoutSeconds, 0);
  const limit = getHookLimit(pool);
  if (pool.enableLifecycleHook && total >= limit) {
    const message = `may take ${formatSeconds(total)}, and AWS abandons a warming instance of ${name} after ${formatSeconds(limit)}; lower the timeouts, or raise warmPool.lifecycleHookTimeout`;
    yield fieldNotice(poolSettingSource(cluster, group, 'warmUp'), 'warmPool.warmUp', message);
  }
}

/** Those that are valid by themselves, of the warm-ups that the group runs. */
function* listHostPaths(cluster: Cluster, group: InstanceGroup): Generator<[Manifest, Path, string]> {
  for (const manifest of [cluster, group]) {
    for (const [index, { name, hostPaths = [] }] of (manifest.spec.warmPool?.warmUp ?? []).entries()) {
      if (manifest === cluster && group.spec.warmPool?.warmUp?.some((own) => own.name === name)) continue;
      for (const [position, path] of hostPaths.map(normalizeFolder).entries()) {
        if (!folderError(path)) yield [manifest, ['warmPool', 'warmUp', index, 'hostPaths', position], path];
      }
    }
  }
}
