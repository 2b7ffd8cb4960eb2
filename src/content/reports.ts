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

interface ParsedReport {
  etag: string;
  report: StoredReport;
}

const UNREADABLE: StoredReport = { reason: "The agent's report is damaged, or of a later kwarm" };

/** By key, for each folder. A command or a controller that polls reads a report again only once its ETag has changed. */
const parsedReports = new WeakMap<object, Map<string, ParsedReport>>();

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
  const parsed = parsedReports.get(configBase) ?? new Map<string, ParsedReport>();
  parsedReports.set(configBase, parsed);
  if (present.size > 0) {
    const listed = new Set([...allLatest, ...allAbandoned].map(({ key }) => key));
    for (const key of parsed.keys()) if (!listed.has(key)) parsed.delete(key);
  }
  const entries = await pLimit(READ_CONCURRENCY).map(
    [...latest, ...abandoned],
    async ({ key, etag, size }): Promise<[string, StoredReport][]> => {
      const id = parseReportInstanceId(key);
      if (size > MAX_BYTES) return [[id, UNREADABLE]];
      const known = parsed.get(key);
      if (etag && known?.etag === etag) return [[id, known.report]];
      const object = await configBase.read(key);
      if (!object) return [];
      const report = parseReport(object.text);
      parsed.set(key, { etag: object.etag, report });
      return [[id, report]];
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
