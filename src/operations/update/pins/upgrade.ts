import { throwOnErrors } from '../../../api/reading/document.js';
import { resolveStoredConfigBase } from '../../config-base.js';
import { connect } from '../../connect.js';
import { validateForPlan, toDraft } from '../../manifests/load.js';
import { type ClusterLock, type ClusterOptions, openCluster } from '../../options.js';
import { rejectOlderKwarm } from '../../versions/installation.js';
import { createWaitContext } from '../../wait-context.js';
import { checkMachines, lookUpMachines } from '../lookups/machines.js';
import { resolveWithAws } from '../resolve.js';
import { listFloatingImages, getImageIds, readLaunchedImages } from './machine-images.js';

/** A machine image that the manifests do not fix. */
export interface ImageUpgrade {
  image: string;
  groups: string[];
  /** Null until the image is first resolved. */
  pinned: string | null;
  newest: string;
  newestName: string | null;
}

export interface PendingUpgrade {
  cluster: string;
  images: ImageUpgrade[];
  /** Stores the newest as the pins. It changes nothing in AWS. */
  store(lock: ClusterLock): Promise<void>;
}

/** Compares each pin with what its image stands for now. One that the next update would refuse is refused here. */
export async function planUpgrade(options: ClusterOptions): Promise<PendingUpgrade> {
  const state = await openCluster(options);
  const record = await state.read();
  rejectOlderKwarm(record);
  const manifests = validateForPlan(toDraft(record.manifests));
  const { region } = manifests.resolved.cluster;
  const configBase = resolveStoredConfigBase(manifests.cluster, state, record);
  const { cloud } = await connect(state, record, { region, configBase }, createWaitContext(options));
  const { cluster, groups } = await resolveWithAws(manifests, cloud);

  const floating = listFloatingImages({ cluster, groups });
  const affected = { cluster, groups: groups.filter((group) => floating.includes(group.image)) };
  const [machines, launched] = await Promise.all([
    lookUpMachines(affected, cloud),
    readLaunchedImages(floating, cloud),
  ]);
  throwOnErrors([...checkMachines(affected, machines)]);
  const newest = getImageIds(floating, machines);
  return {
    cluster: state.name,
    images: Object.entries(newest).map(([image, id]) => ({
      image,
      groups: groups.filter((group) => group.image === image).map(({ name }) => name),
      pinned: record.machineImages?.[image] ?? launched[image] ?? null,
      newest: id,
      newestName: machines.images.get(image)?.name ?? null,
    })),
    async store() {
      options.signal?.throwIfAborted();
      await state.update((latest) => ({ ...latest, machineImages: { ...latest.machineImages, ...newest } }));
    },
  };
}
