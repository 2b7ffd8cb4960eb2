import { isDeepStrictEqual } from 'node:util';
import type { SpareNodeReport } from '../../api/formats/spare-nodes.js';
import { SPARE_REPORT_KEY } from '../../api/names.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';
import type { Clock } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { readSpareReport } from '../../content/spare-report.js';
import type { Kube } from '../../kube/client.js';
import { listAndWatch } from '../../kube/list-and-watch.js';
import { whyUnschedulable } from '../../kube/schedulable.js';
import type { NodeLoop } from '../node-loop.js';
import type { PublishedPools } from '../published-pools.js';
import { PLACEHOLDERS, syncSpareNodes, whyBarred } from './sync.js';

export interface SpareNodeContext {
  kube: Kube;
  configBase: Pick<S3Folder, 'keys' | 'read' | 'write' | 'removeOne'>;
  pools: Pick<PublishedPools, 'current' | 'onChange'>;
  clock: Clock;
  log: Log;
}

/** Keeps the placeholders, and the report that `get warmpools` reads. Taking and refilling a spare node need neither. */
export function createSpareNodeLoop(context: SpareNodeContext): NodeLoop {
  const { kube, pools, log } = context;
  let isCleanedUp = false;
  return {
    task: 'keep the spare nodes',
    getState: (node) => [whyBarred(node), whyUnschedulable(node)].map(Boolean).join(),
    watch(wake, signal) {
      pools.onChange(wake);
      return listAndWatch(context, PLACEHOLDERS, { subject: "the spare nodes' placeholders", observe: wake }, signal);
    },
    async sync(signal) {
      const { current } = pools;
      if (!current) return;
      const mayHaveAny = [...current.values()].some((content) => !content || content.spareNodes);
      if (isCleanedUp && !mayHaveAny) return;
      isCleanedUp = false;
      const groups = await syncSpareNodes({ kube, log, signal }, current);
      signal.throwIfAborted();
      await publishReport(context, groups);
      isCleanedUp = !mayHaveAny;
    },
  };
}

async function publishReport({ configBase, log }: SpareNodeContext, groups: SpareNodeReport['groups']): Promise<void> {
  const stored = await readSpareReport(configBase);
  if (Object.keys(groups).length === 0) {
    if (stored) await configBase.removeOne(SPARE_REPORT_KEY);
  } else if (!isDeepStrictEqual(groups, stored)) {
    const report: SpareNodeReport = { formatVersion: 1, groups };
    await configBase.write(SPARE_REPORT_KEY, `${JSON.stringify(report)}\n`);
  }
  for (const [group, { error }] of Object.entries(groups))
    if (error && error !== stored?.[group]?.error) log.warn(`Cannot keep the spare nodes of ${group}: ${error}`);
}
