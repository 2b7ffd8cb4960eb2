import type { EC2Client } from '@aws-sdk/client-ec2';
import { TAGS } from '../api/names.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import { type Clock, MINUTE } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import { repeat } from '../clients/repeat.js';
import { pruneOldReports } from '../content/prune-reports.js';
import { listInstanceIds } from './instance-ids.js';

export interface PruningContext {
  clusterId: string;
  ec2: EC2Client;
  configBase: S3Folder;
  clock: Clock;
  log: Log;
}

const INTERVAL = 6 * 60 * MINUTE;

/** An update prunes too, but a cluster may go without one for months. */
export function keepReportsPruned(context: PruningContext, signal: AbortSignal): Promise<void> {
  const { clusterId, ec2, configBase, clock, log } = context;
  const listPresentIds = () => listInstanceIds(ec2, { [TAGS.clusterId]: clusterId }, signal);
  const prune = () => pruneOldReports(configBase, listPresentIds, clock.date().getTime());
  return repeat({ clock, log, signal }, 'remove old logs and reports', prune, () => INTERVAL);
}
