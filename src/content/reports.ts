import pLimit from 'p-limit';
import type { InstanceReport } from '../api/formats/instance-report.js';
import { reportPrefix } from '../api/names.js';
import { validateInstanceReport } from '../api/validators.generated.js';
import { tryParseJson } from '../api/values/json.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import { DAY } from '../clients/clock.js';

/** The reports that agents write under `configBase`. */

export const REPORT_RETENTION_MS = 7 * DAY;
export const SCALE_OUT_RETENTION_MS = 35 * DAY;

const MAX_BYTES = 262_144;
const MAX_ABANDONED = 50;
const READ_CONCURRENCY = 8;

/** A report, or only a `reason` that says why it cannot be read. */
export type StoredReport = Partial<InstanceReport>;

const UNREADABLE: StoredReport = { reason: "The agent's report is damaged, or of a later kwarm" };

/** By instance id: the reports of these instances, and of the latest that were abandoned. */
export async function readReports(
  { configBase }: { configBase: Pick<S3Folder, 'objects' | 'read'> },
  present: Set<string>,
): Promise<Map<string, StoredReport>> {
  const [allLatest, allAbandoned] = await Promise.all([
    present.size > 0 ? configBase.objects(reportPrefix('latest')) : [],
    configBase.objects(reportPrefix('abandoned')),
  ]);
  const latest = allLatest.filter(({ key }) => present.has(parseReportInstanceId(key)));
  const reportedAt = new Map(latest.map(({ key, modified }) => [parseReportInstanceId(key), modified]));
  const abandoned = allAbandoned
    .filter(({ modified }) => Date.now() - modified < REPORT_RETENTION_MS)
    // With no hook to abandon, an instance lives on, and may recover.
    .filter(({ key, modified }) => modified >= (reportedAt.get(parseReportInstanceId(key)) ?? 0))
    .sort((a, b) => b.modified - a.modified)
    .slice(0, MAX_ABANDONED);
  const entries = await pLimit(READ_CONCURRENCY).map(
    [...latest, ...abandoned],
    async ({ key, size }): Promise<[string, StoredReport][]> => {
      if (size > MAX_BYTES) return [[parseReportInstanceId(key), UNREADABLE]];
      const object = await configBase.read(key);
      return object ? [[parseReportInstanceId(key), parseReport(object.text)]] : [];
    },
  );
  return new Map(entries.flat());
}

/** The id comes from the key, which IAM enforces, and not from the text, which anything on the instance could write. */
export function parseReportInstanceId(key: string): string {
  return /^reports\/\w+\/[^/:]+:(i-[0-9a-f]+)\.(json|log)$/.exec(key)?.[1] ?? '';
}

function parseReport(text: string): StoredReport {
  const value = tryParseJson(text);
  return validateInstanceReport(value) ? value : UNREADABLE;
}
