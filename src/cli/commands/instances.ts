import { formatAge, formatSeconds } from '../../api/values/units.js';
import { createInstanceLister, type InstanceStatus } from '../../operations/pools/instances.js';
import { toClusterOptions } from '../options.js';
import { formatTable } from '../output/result.js';
import { printOrWatch, type WatchFlags } from '../output/watch.js';
import type { Handler } from '../program/flags.js';

export const getInstances: Handler<WatchFlags> = async ([name], flags) => {
  await printOrWatch(flags, await createInstanceLister(toClusterOptions(flags, name)), formatInstanceTable);
};

function formatInstanceTable(instances: InstanceStatus[]): string {
  const hasArtifacts = instances.some(({ artifactsWanted }) => artifactsWanted);
  const rows = instances.map(
    ({
      id = '-',
      group,
      state,
      status = '-',
      imagesPulled = '?',
      imagesWanted,
      artifactsFetched = '?',
      artifactsWanted,
      secondsToWarm,
      launchedAt,
      reason = '',
    }) => [
      id,
      group,
      state,
      status,
      imagesWanted ? `${imagesPulled}/${imagesWanted}` : '-',
      ...(hasArtifacts ? [artifactsWanted ? `${artifactsFetched}/${artifactsWanted}` : '-'] : []),
      secondsToWarm === undefined ? '-' : formatSeconds(secondsToWarm),
      launchedAt ? formatAge((Date.now() - Date.parse(launchedAt)) / 1000) : '-',
      reason,
    ],
  );
  const content = hasArtifacts ? ['IMAGES', 'ARTIFACTS'] : ['IMAGES'];
  return formatTable(['ID', 'GROUP', 'STATE', 'STATUS', ...content, 'WARMED-IN', 'AGE', 'REASON'], rows);
}
