import pLimit from 'p-limit';
import type { ScaleOutRecord } from '../api/formats/scale-out-record.js';
import { MAX_SCALE_OUT_RECORD_BYTES, reportPrefix } from '../api/names.js';
import { validateScaleOutRecord } from '../api/validators.generated.js';
import { tryParseJson } from '../api/values/json.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import { MINUTE } from '../clients/clock.js';
import { parseReportInstanceId } from './reports.js';

export interface ScaleOutRecords {
  /** By instance id. */
  records: Map<string, ScaleOutRecord>;
  /** The instances whose record is damaged, or of a later kwarm. */
  unreadable: string[];
}

const READ_CONCURRENCY = 16;
/** How far an instance's clock may be ahead of S3's. */
const CLOCK_SKEW_MS = 5 * MINUTE;

/** The records that have been written since a time: of all instances, or else of `only` these. */
export async function readScaleOutRecords(
  configBase: Pick<S3Folder, 'objects' | 'read'>,
  since: number,
  only?: ReadonlySet<string>,
): Promise<ScaleOutRecords> {
  const objects = (await configBase.objects(reportPrefix('scaleouts')))
    .map((object) => ({ ...object, id: parseReportInstanceId(object.key) }))
    .filter(({ id, modified }) => id !== '' && modified >= since - CLOCK_SKEW_MS && (only?.has(id) ?? true));
  const found: ScaleOutRecords = { records: new Map(), unreadable: [] };
  await pLimit(READ_CONCURRENCY).map(objects, async ({ id, key, size, modified }) => {
    const text = size > MAX_SCALE_OUT_RECORD_BYTES ? '' : (await configBase.read(key))?.text;
    if (text === undefined) return;
    const record = parseRecord(text, modified + CLOCK_SKEW_MS);
    if (record) found.records.set(id, record);
    else found.unreadable.push(id);
  });
  return found;
}

function parseRecord(text: string, latest: number): ScaleOutRecord | undefined {
  const value = tryParseJson(text);
  if (!validateScaleOutRecord(value)) return undefined;
  const times = value.entries.flatMap(({ bootedAt, calledAt, preparedAt, joinedAt, readyAt, fetchedAt }) =>
    [bootedAt, calledAt, preparedAt, joinedAt, readyAt, fetchedAt].map((time) => time ?? 0),
  );
  return times.every((time) => time <= latest) ? value : undefined;
}
