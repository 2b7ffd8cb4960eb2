import { isDeepStrictEqual } from 'node:util';
import { errorMessage } from '../api/errors.js';
import type { RefreshRecord } from '../api/formats/refresh-record.js';
import { POOLS_FOLDER, poolKey, toWorkerAutoScalingGroup } from '../api/names.js';
import { MINUTE, SECOND } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import { repeat } from '../clients/repeat.js';
import { backoff } from '../clients/retry.js';
import { listDue, listMembers } from '../pool/snapshot.js';
import { RefreshDriver, tidyRecord } from '../refresh/driver.js';
import type { ObservedPool, PoolClients } from '../refresh/observe.js';
import { readRefreshRecord, writeRefreshRecord } from '../refresh/record.js';
import type { PublishedPools } from './published-pools.js';

export interface PoolRefreshContext extends PoolClients {
  clusterName: string;
  pools: Pick<PublishedPools, 'current'>;
  log: Log;
}

const HOUR = 60 * MINUTE;
const POLL_MS = 10 * SECOND;
/** Several tags in quick succession cost one refresh, but constant change does not put it off for ever. */
const SETTLE_MS = { quiet: 30 * SECOND, longest: 5 * MINUTE };
/** An instance may park outdated at any time, for example after a scale-in. */
const RECHECK_MS = { warming: MINUTE, idle: 5 * MINUTE };
const BACKOFF_MS = { first: 5 * MINUTE, longest: 6 * HOUR };
const STARTS_PER_HOUR = 6;
const TIMEOUT_MS = 15 * MINUTE;
const OUTDATED = { ids: [], outdated: true };

/**
 * Refreshes the pools that say `refresh: Automatic`, and finishes any refresh that its holder has left. While nothing
 * changes, a round is one request for all pools. It ends with the signal.
 */
export async function refreshPools(context: PoolRefreshContext, signal: AbortSignal): Promise<void> {
  const { configBase, pools } = context;
  const watchers = new Map<string, PoolWatcher>();
  const poll = async (): Promise<void> => {
    const groups = [...(pools.current?.keys() ?? [])];
    const objects = groups.length > 0 ? await configBase.objects(`${POOLS_FOLDER}/`) : [];
    const etags = new Map(objects.map(({ key, etag }) => [key, etag]));
    for (const group of groups) {
      const watcher = watchers.get(group) ?? new PoolWatcher(context, group, signal);
      watchers.set(group, watcher);
      watcher.notice(etags);
    }
  };
  await repeat({ ...context, signal }, "list the pools' refreshes", poll, () => POLL_MS);
  await Promise.all([...watchers.values()].flatMap(({ visit }) => visit ?? []));
}

/** Decides when one pool is worth a look. Its visits run beside those of the other pools. */
class PoolWatcher {
  visit?: Promise<void>;
  private contentEtags?: string;
  private recordEtag?: string;
  private unsettled?: { since: number; changedAt: number };
  private checkAt = 0;
  private errors = { count: 0, retryAt: 0 };

  constructor(
    private readonly context: PoolRefreshContext,
    private readonly name: string,
    private readonly signal: AbortSignal,
  ) {}

  notice(etags: Map<string, string>): void {
    const now = this.context.clock.now();
    const [recordEtag, ...content] = (['refreshes', 'content', 'workloads'] as const).map((folder) =>
      etags.get(poolKey(folder, this.name)),
    );
    if (content.join() !== this.contentEtags) this.unsettled = { since: this.unsettled?.since ?? now, changedAt: now };
    this.contentEtags = content.join();
    if (this.visit || now < this.errors.retryAt) return;
    if (this.unsettled) {
      const { since, changedAt } = this.unsettled;
      if (now - changedAt >= SETTLE_MS.quiet || now - since >= SETTLE_MS.longest)
        [this.unsettled, this.checkAt] = [undefined, now];
    }
    const isCheckDue = this.mayStart() && now >= this.checkAt;
    if (!isCheckDue && recordEtag === this.recordEtag) return;
    this.visit = this.look(isCheckDue)
      .then(
        () => void ([this.recordEtag, this.errors] = [recordEtag, { count: 0, retryAt: 0 }]),
        (error: unknown) => this.retryLater(error),
      )
      .finally(() => (this.visit = undefined));
  }

  private async look(isCheckDue: boolean): Promise<void> {
    const { context, name, signal } = this;
    const { configBase, clock, log } = context;
    if (!isCheckDue && !(await readRefreshRecord(configBase, name))?.record.refresh) return;
    const driver = new RefreshDriver(context, {
      name,
      autoScalingGroup: toWorkerAutoScalingGroup(name, context.clusterName),
      kind: 'controller',
      selection: OUTDATED,
      admit: (pool) => this.admit(pool),
      timeout: TIMEOUT_MS,
      onProgress: (message) => log.info(message),
    });
    const { pool, failure } = await driver.run(signal).catch(async (error: unknown) => {
      await driver.release().catch(() => undefined);
      throw error;
    });
    if (failure) log.warn(`The refresh of ${name} failed. ${failure}`);

    // So that content which comes back is tried afresh.
    const tidy = tidyRecord(pool);
    const select = ({ lastError, imageFailures }: RefreshRecord) => [lastError, imageFailures];
    if (pool.record && !isDeepStrictEqual(select(tidy), select(pool.record)))
      await writeRefreshRecord(configBase, name, tidy, pool.etag);
    const recheck = listMembers(pool, 'warming').length > 0 ? RECHECK_MS.warming : RECHECK_MS.idle;
    const heldBack = listDue(pool, OUTDATED).length > 0 ? findEarliestStart(pool) - clock.date().getTime() : 0;
    this.checkAt = clock.now() + (heldBack > 0 ? Math.min(heldBack, recheck) : recheck);
  }

  private admit(pool: ObservedPool): Partial<RefreshRecord> | undefined {
    const now = this.context.clock.date().getTime();
    if (!this.mayStart() || pool.content?.published.refresh !== 'Automatic' || now < findEarliestStart(pool))
      return undefined;
    return { automaticStarts: [...(pool.record?.automaticStarts ?? []), now].slice(-STARTS_PER_HOUR) };
  }

  private mayStart(): boolean {
    return !this.unsettled && this.context.pools.current?.get(this.name)?.refresh === 'Automatic';
  }

  private retryLater(error: unknown): void {
    const { clock, log } = this.context;
    if (!this.signal.aborted) log.warn(`Cannot refresh the pool of ${this.name}: ${errorMessage(error)}`);
    const count = this.errors.count + 1;
    this.errors = { count, retryAt: clock.now() + backoff(count, RECHECK_MS.idle) };
  }
}

/** By the back-off after failures of this content, and by the hourly limit. In milliseconds since 1970. */
function findEarliestStart({ record, lastError }: ObservedPool): number {
  const failures = lastError ? record?.failures : undefined;
  const pause = failures && Math.min(BACKOFF_MS.first * 2 ** (failures.count - 1), BACKOFF_MS.longest);
  const oldestStart = record?.automaticStarts?.at(-STARTS_PER_HOUR) ?? -Infinity;
  return Math.max(failures && pause ? failures.at + pause : 0, oldestStart + HOUR);
}
