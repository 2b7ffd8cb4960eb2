import { readLiveAndWarmInstances, readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { pruneOldReports } from '../../content/prune-reports.js';

export async function pruneReports(cloud: Cloud): Promise<void> {
  const listPresentIds = async () => {
    const instances = await readEach(await readOwnedGroups(cloud), (group) => readLiveAndWarmInstances(cloud, group));
    return instances.map(({ InstanceId }) => InstanceId);
  };
  await pruneOldReports(cloud.configBase, listPresentIds, Date.now());
}
