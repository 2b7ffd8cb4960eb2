import { errorMessage } from '../../api/errors.js';
import type { PublishedContent } from '../../api/formats/warm-content.js';
import type { GroupContent } from '../../content/published.js';
import type { Kube, Path } from '../../kube/client.js';
import { DAEMON_SETS, wouldRunOn } from '../../kube/daemon-sets.js';
import { resolveWorkloadLists, summarizeWorkload } from '../../kube/workloads.js';
import { listUnpublishedImages, type Workload } from '../../pool/workload-content.js';

export type WorkloadSources = Pick<PublishedContent, 'imagesFrom' | 'daemonSetsFor'>;

export interface GroupWorkloads {
  /** Those of `imagesFrom`. */
  workloads: Workload[];
  daemonSets?: Workload[];
}

type List = <T>(path: Path<T[]>) => Promise<T[]>;

/** Why a pool's content may be behind its workloads. With a controller, it is for some seconds after each deploy. */
export async function checkWorkloadImages(
  kube: Kube,
  { published, fromWorkloads }: GroupContent,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { daemonSetsFor } = published;
  const found = await createWorkloadReader((path) => kube.list(path, signal))(published).catch(errorMessage);
  signal.throwIfAborted();
  if (typeof found === 'string')
    return `has ${daemonSetsFor ? 'images from the cluster' : 'imagesFrom'}, but its workloads cannot be listed: ${found}`;
  const [first, ...others] = listUnpublishedImages(found.workloads, fromWorkloads, found.daemonSets);
  if (!first) return undefined;
  const images = `its workloads' images (${first}${others.length > 0 ? `, and ${others.length} more` : ''})`;
  return daemonSetsFor
    ? `lacks some of ${images}; run \`kwarm rolling-update warmpool --yes\`.`
    : `waits for the controller to publish ${images}.`;
}

/** It asks for each list once, however many groups need it. */
export function createWorkloadReader(request: List): (sources: WorkloadSources) => Promise<GroupWorkloads> {
  const lists = new Map<string, Promise<unknown[]>>();
  const list = <T>(path: Path<T[]>): Promise<T[]> => {
    if (!lists.has(path)) lists.set(path, request(path));
    return lists.get(path) as Promise<T[]>;
  };

  return async ({ imagesFrom = [], daemonSetsFor: node }) => {
    const selected = imagesFrom
      .flatMap(resolveWorkloadLists)
      .map(async ({ kind, path }) => (await list(path)).flatMap((object) => summarizeWorkload(kind, object) ?? []));
    const [all = [], ...found] = await Promise.all([node && list(DAEMON_SETS), ...selected]);
    const workloads = found.flat();
    if (!node) return { workloads };
    const daemonSets = all
      .filter((each) => wouldRunOn(each, node))
      .flatMap((each) => summarizeWorkload('DaemonSet', each) ?? []);
    return { workloads: workloads.map(withoutBakedImages), daemonSets: daemonSets.map(withoutBakedImages) };
  };
}

/** A machine image has these built in, such as `localhost/kubernetes/pause`, and no registry serves them. */
function withoutBakedImages({ name, images }: Workload): Workload {
  return { name, images: images.filter((image) => !image.startsWith('localhost/')) };
}
