import { createHash } from 'node:crypto';
import type { RefreshRecord } from '../api/formats/refresh-record.js';
import type { WorkloadContent } from '../api/formats/warm-content.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import { type GroupContent, readGroupContent } from '../content/published.js';
import { readReports, type StoredReport } from '../content/reports.js';
import { dropFailedImages, type EffectiveContent, type WantedContent } from '../pool/readiness.js';
import { hashWarmUp } from '../pool/warm-up.js';
import type { PullHistory } from '../pool/workload-content.js';
import { readRefreshRecord } from './record.js';

/** What `configBase` says of one group's pool. */
export interface PoolSurvey extends EffectiveContent, WantedContent {
  /** Undefined where none is published. Nothing is then wanted. */
  content?: GroupContent;
  /** Identifies the published content, dropped images included: a failure is no change of content. */
  contentHash: string;
  /** By instance id. It also has those of the cluster's latest abandoned launches. */
  reports: Map<string, StoredReport>;
  record?: RefreshRecord;
  etag?: string;
  /** Why the latest refresh failed, unless the content has changed since. */
  lastError?: string;
}

/** What a caller has in hand already, and need not be read. */
interface Known {
  reports?: Map<string, StoredReport>;
  /** It may not be published yet. */
  fromWorkloads?: WorkloadContent;
}

/** `instanceIds` are the group's, live and warm. */
export async function surveyPool(
  configBase: Pick<S3Folder, 'keys' | 'objects' | 'read'>,
  group: string,
  instanceIds: string[],
  known: Known = {},
): Promise<PoolSurvey> {
  const [content, reports, stored] = await Promise.all([
    readGroupContent(configBase, group, known.fromWorkloads),
    known.reports ?? readReports({ configBase }, new Set(instanceIds)),
    readRefreshRecord(configBase, group),
  ]);
  const record = stored?.record;
  const own = instanceIds.flatMap((id) => reports.get(id) ?? []);
  const images = content?.images ?? [];
  const effective = dropFailedImages(images, own, record?.imageFailures);
  const { artifacts, warmUp } = content?.published ?? {};
  const contentHash = hashContent({ wanted: images, artifacts, warmUp });
  const lastError = record?.failures?.content === contentHash ? record.lastError : undefined;
  return { ...effective, ...stored, artifacts, warmUp, content, contentHash, reports, lastError };
}

export async function readPullHistory(
  configBase: Pick<S3Folder, 'keys' | 'objects' | 'read'>,
  group: string,
  instanceIds: string[],
): Promise<PullHistory> {
  const { reports, dropped } = await surveyPool(configBase, group, instanceIds);
  return {
    reports: instanceIds.flatMap((id) => reports.get(id) ?? []),
    failed: dropped.map(({ image }) => image.name),
  };
}

/** Records hold this, so content that has only images must keep its hash. */
function hashContent({ wanted, artifacts = [], warmUp = [] }: WantedContent): string {
  const lines = [
    ...wanted.map(({ name }) => name),
    ...artifacts.map(({ source, path, version }) => JSON.stringify([source, path, version])),
    ...warmUp.map((each) => hashWarmUp(each, artifacts)),
  ];
  return createHash('sha256').update(lines.sort().join('\n')).digest('hex').slice(0, 16);
}
