import { randomUUID } from 'node:crypto';
import { CompleteLifecycleActionCommand, PutWarmPoolCommand } from '@aws-sdk/client-auto-scaling';
import { TerminateInstancesCommand } from '@aws-sdk/client-ec2';
import { errorMessage } from '../api/errors.js';
import type { Refresh, RefreshRecord } from '../api/formats/refresh-record.js';
import { LAUNCH_HOOK, PULL_DEADLINE_MINUTES } from '../api/names.js';
import { hasCode, ignoring } from '../clients/aws/error.js';
import { MINUTE, SECOND } from '../clients/clock.js';
import { startAttempt } from '../pool/canaries.js';
import { describeLaunchProgress } from '../pool/launches.js';
import { nextRefreshStep, type RefreshStep, startRefresh, whyNoRoomToSurge } from '../pool/refresh.js';
import { toPoolConfiguration } from '../pool/size.js';
import { listDue, listMembers } from '../pool/snapshot.js';
import { LEASE_MS, RENEW_MS, waitForLease } from './lease.js';
import { listPool, type ObservedPool, observePool, type PoolClients, type PoolNames } from './observe.js';
import { summarizeListing } from './observe.js';
import { readRefreshRecord, writeRefreshRecord } from './record.js';

export interface RefreshRequest extends PoolNames {
  /** Only one process of a kind runs at a time: the one with the cluster's lock, or the leader. */
  kind: 'cli' | 'controller';
  selection: Refresh['selection'];
  /** Asked before a new refresh begins. It gives what to record with it, or undefined to leave the pool alone. */
  admit?: (pool: ObservedPool) => Partial<RefreshRecord> | undefined;
  /** How long to wait without progress, in milliseconds. */
  timeout: number;
  onProgress: (message: string) => void;
  /** Awaited whenever the refresh has to wait for the pool. */
  onWait?: (pool: ObservedPool) => Promise<void>;
}

export interface RefreshResult {
  /** As it was last seen. */
  pool: ObservedPool;
  /** Why the refresh failed. The pool is back at its stated size. */
  failure?: string;
}

type Change = Extract<RefreshStep, { action: 'resize' | 'terminate' | 'abandon' }>;

const POLL_MS = { first: 2 * SECOND, longest: 10 * SECOND };
const UNDO_MS = 15 * MINUTE;
const NO_ERROR = { lastError: undefined, failures: undefined };
/** Trying again would not help. */
const REFUSALS = ['AccessDenied', 'UnauthorizedOperation', 'OperationNotPermitted', 'ValidationError'];

/** Carries out the steps of one pool's refresh. It keeps nothing in memory that a successor would need. */
export class RefreshDriver {
  private readonly holder;
  private hasHeld = false;
  private failure?: string;
  private refusal?: string;
  private progress?: string;
  private renewedAt = -Infinity;
  private latestChange = { summary: '', at: 0, progressAt: 0 };

  constructor(
    private readonly clients: PoolClients,
    private readonly request: RefreshRequest,
  ) {
    this.holder = { kind: request.kind, id: randomUUID() };
  }

  /** Finishes any refresh that has begun, or waits for its holder to. Then it replaces what is still due. */
  async run(signal: AbortSignal): Promise<RefreshResult> {
    const { name, kind, selection, admit = () => ({}) } = this.request;
    let expired: string | undefined;
    for (;;) {
      signal.throwIfAborted();
      const pool = await observePool(this.clients, this.request, signal);
      const refresh = pool.record?.refresh;
      if (!refresh) {
        const admitted = !this.failure && listDue(pool, selection).length > 0 && admit(pool);
        if (!admitted) return { pool, failure: this.failure };
        // Nothing is recorded, so the controller does not back off from content that has done nothing wrong.
        const failure = whyNoRoomToSurge(pool);
        if (failure) return { pool, failure };
        await this.save(pool, startRefresh(pool, selection), admitted);
      } else if (refresh.holder?.id === this.holder.id) await this.advance(pool, refresh, signal);
      else if (!refresh.holder || pool.etag === expired || (refresh.holder.kind === kind && !this.hasHeld)) {
        this.report(`Resuming the refresh of ${name}`);
        await this.save(pool, kind === 'cli' ? retryRefresh(pool, refresh, selection) : refresh);
      } else {
        expired = await waitForLease({ ...this.clients, signal }, name, ({ holder, progress }) => {
          const who = holder?.kind === 'cli' ? 'A rolling update' : 'The controller';
          this.report(`${who} is refreshing the pool of ${name}${progress ? `. ${progress}` : ''}`);
        });
      }
    }
  }

  /** After an interrupt: takes this driver's surge back, as far as the signal gives it time to. */
  async undo(signal: AbortSignal): Promise<void> {
    while (this.hasHeld) {
      signal.throwIfAborted();
      const pool = await observePool(this.clients, this.request, signal);
      const refresh = pool.record?.refresh;
      if (refresh?.holder?.id !== this.holder.id) return;
      if (refresh.phase === 'undoing') await this.advance(pool, refresh, signal);
      else await this.save(pool, { ...refresh, phase: 'undoing' });
    }
  }

  /** Lets another process carry on at once. */
  async release(): Promise<void> {
    const { configBase } = this.clients;
    const { record, etag } = (await readRefreshRecord(configBase, this.request.name)) ?? {};
    if (record?.refresh?.holder?.id !== this.holder.id) return;
    const refresh = { ...record.refresh, holder: undefined };
    await writeRefreshRecord(configBase, this.request.name, { ...record, refresh }, etag);
  }

  private async advance(pool: ObservedPool, refresh: Refresh, signal: AbortSignal): Promise<void> {
    const step: RefreshStep =
      this.refusal && refresh.phase !== 'undoing'
        ? { action: 'fail', cause: this.refusal }
        : nextRefreshStep(refresh, pool, this.isStalled(pool, refresh));
    switch (step.action) {
      case 'record':
        await this.save(pool, { ...refresh, ...step.change });
        return;
      case 'fail':
        return this.fail(pool, refresh, step.cause);
      case 'done':
        await this.save(pool, undefined, refresh.phase === 'undoing' ? {} : NO_ERROR);
        return;
      case 'wait':
        this.report(`Waiting for the pool of ${this.request.name}: ${step.reason}`);
        if (this.clients.clock.now() - this.renewedAt >= RENEW_MS) await this.save(pool, refresh);
        await this.request.onWait?.(pool);
        return this.pause(refresh, signal);
      default:
        // The write fails for a process that has lost the lease, or has missed an update.
        if (!(await this.save(pool, refresh)) || !(await this.isUnchanged(pool, signal))) return;
        await this.change(step).catch((error: unknown) => {
          if (refresh.phase === 'undoing' || !hasCode(error, ...REFUSALS)) throw error;
          this.refusal = errorMessage(error);
        });
        // Auto Scaling may launch again at any moment after an abandon, and the size must be down by then.
        if (step.action !== 'abandon' || (await this.isUnchanged(pool, signal))) await this.pause(refresh, signal);
    }
  }

  /** It grows while nothing changes. An undo must be quick, to catch each launch in its hook. */
  private pause({ phase }: Refresh, signal: AbortSignal): Promise<void> {
    const { clock } = this.clients;
    const growing = Math.min(POLL_MS.first + (clock.now() - this.latestChange.at) / 30, POLL_MS.longest);
    return clock.sleep(phase === 'undoing' ? growing / 2 : growing, signal);
  }

  /** A last look, since a scale-out may have taken an instance into service while the reports were read. */
  private async isUnchanged(pool: ObservedPool, signal: AbortSignal): Promise<boolean> {
    const listing = await listPool(this.clients.autoScaling, this.request.autoScalingGroup, signal);
    const hasLease = this.clients.clock.now() - this.renewedAt < LEASE_MS / 2;
    return hasLease && summarizeListing(listing) === summarizeListing(pool);
  }

  private async change(step: Change): Promise<void> {
    const { autoScaling, ec2 } = this.clients;
    const { name, autoScalingGroup: AutoScalingGroupName } = this.request;
    if (step.action === 'resize') {
      this.report(`Resizing the pool of ${name} to ${step.size}`);
      await autoScaling.send(new PutWarmPoolCommand({ AutoScalingGroupName, ...toPoolConfiguration(step.settings) }));
    } else if (step.action === 'terminate') {
      this.report(`Terminating ${step.ids.join(', ')}`);
      // Auto Scaling's own call refuses a warm instance.
      await ec2.send(new TerminateInstancesCommand({ InstanceIds: step.ids }));
    } else {
      this.report(`Abandoning the launch of ${step.ids.join(', ')}`);
      const action = { AutoScalingGroupName, LifecycleHookName: LAUNCH_HOOK, LifecycleActionResult: 'ABANDON' };
      const calls = step.ids.map((InstanceId) => new CompleteLifecycleActionCommand({ ...action, InstanceId }));
      // The action may have ended meanwhile, or the instance may be returning to the pool.
      await Promise.all(calls.map((call) => ignoring(['ValidationError'], autoScaling.send(call))));
    }
  }

  private async fail(pool: ObservedPool, refresh: Refresh, lastError: string): Promise<void> {
    const count = (pool.lastError ? (pool.record?.failures?.count ?? 0) : 0) + 1;
    const failures = { content: pool.contentHash, count, at: this.clients.clock.date().getTime() };
    if (!(await this.save(pool, { ...refresh, phase: 'undoing' }, { lastError, failures }))) return;
    this.failure = lastError;
    this.report(`Undoing the refresh of ${this.request.name}. ${lastError}`);
  }

  /** Takes or renews the lease, or ends the refresh. False if the record has changed since `pool` was read. */
  private async save(
    pool: ObservedPool,
    refresh: Omit<Refresh, 'renewedAt'> | undefined,
    change: Partial<RefreshRecord> = {},
  ): Promise<boolean> {
    const { configBase, clock } = this.clients;
    const lease = { holder: this.holder, renewedAt: clock.date().getTime(), progress: this.progress };
    const record = { ...tidyRecord(pool), ...change, refresh: refresh && { ...refresh, ...lease } };
    const startedAt = clock.now();
    if (!(await writeRefreshRecord(configBase, this.request.name, record, pool.etag))) return false;
    [this.hasHeld, this.renewedAt] = [true, startedAt];
    return true;
  }

  /** An agent that is preparing an instance counts as progress, until its own deadline. */
  private isStalled(pool: ObservedPool, { phase }: Refresh): boolean {
    const now = this.clients.clock.now();
    const summary = phase === 'undoing' ? phase : summarizeListing(pool);
    if (summary !== this.latestChange.summary) this.latestChange = { summary, at: now, progressAt: now };
    const { at } = this.latestChange;
    if (phase === 'undoing') return now - at >= UNDO_MS;
    if (describeLaunchProgress(listMembers(pool, 'warming'), pool.reports))
      this.latestChange.progressAt = Math.min(now, at + PULL_DEADLINE_MINUTES * MINUTE);
    return now - this.latestChange.progressAt >= Math.max(this.request.timeout, POLL_MS.first);
  }

  private report(message: string): void {
    if (message !== this.progress) this.request.onProgress(message);
    this.progress = message;
  }
}

/** The pool's record, with the image failures that count now, and no error about earlier content. */
export function tidyRecord({ record, lastError, dropped }: ObservedPool): RefreshRecord {
  return {
    ...record,
    formatVersion: 1,
    lastError,
    failures: lastError ? record?.failures : undefined,
    imageFailures: dropped.length > 0 ? dropped.map(({ failure }) => failure) : undefined,
  };
}

/** Whoever runs the CLI may have cured what failed before, so only what fails from now on counts. */
function retryRefresh(pool: ObservedPool, refresh: Refresh, selection: Refresh['selection']): Refresh {
  const attempt = startAttempt(pool, 1);
  if (refresh.phase === 'undoing') return { ...refresh, selection, phase: 'replacing', attempt };
  return { ...refresh, selection, attempt: { ...refresh.attempt, lastFailedLaunchAt: attempt.lastFailedLaunchAt } };
}
