import { LOG_RETENTION_DAYS } from '../api/formats/instance-log.js';
import { reportPrefix, REPORTS_FOLDER } from '../api/names.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import { DAY } from '../clients/clock.js';
import { parseReportInstanceId, REPORT_RETENTION_MS, SCALE_OUT_RETENTION_MS } from './reports.js';

/** Removes old logs, and the old reports of instances that are gone. */
export async function pruneOldReports(
  configBase: Pick<S3Folder, 'objects' | 'remove'>,
  listPresentIds: () => Promise<(string | undefined)[]>,
  now: number,
): Promise<void> {
  const objects = await configBase.objects(`${REPORTS_FOLDER}/`);
  const old = objects.filter(({ key, modified }) => now - modified > getRetention(key)).map(({ key }) => key);
  if (old.length === 0) return;
  const present = new Set(await listPresentIds());
  await configBase.remove(old.filter((key) => isLog(key) || !present.has(parseReportInstanceId(key))));
}

function getRetention(key: string): number {
  if (isLog(key)) return LOG_RETENTION_DAYS * DAY;
  return key.startsWith(reportPrefix('scaleouts')) ? SCALE_OUT_RETENTION_MS : REPORT_RETENTION_MS;
}

function isLog(key: string): boolean {
  return key.startsWith(reportPrefix('logs'));
}
