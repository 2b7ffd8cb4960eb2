import { reportPrefix, REPORTS_FOLDER } from '../../api/names.js';
import { readLiveAndWarmInstances, readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import { parseReportInstanceId, REPORT_RETENTION_MS, SCALE_OUT_RETENTION_MS } from '../../content/reports.js';

/** Removes the old reports of instances that are gone. */
export async function pruneReports(cloud: Cloud): Promise<void> {
  const old = (await cloud.configBase.objects(`${REPORTS_FOLDER}/`)).filter(
    ({ key, modified }) =>
      Date.now() - modified >
      (key.startsWith(reportPrefix('scaleouts')) ? SCALE_OUT_RETENTION_MS : REPORT_RETENTION_MS),
  );
  if (old.length === 0) return;
  const instances = await readEach(await readOwnedGroups(cloud), (group) => readLiveAndWarmInstances(cloud, group));
  const present = new Set(instances.map(({ InstanceId }) => InstanceId));
  await cloud.configBase.remove(old.map(({ key }) => key).filter((key) => !present.has(parseReportInstanceId(key))));
}
