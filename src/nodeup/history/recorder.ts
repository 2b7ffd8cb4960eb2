import { uptime } from 'node:os';
import type { ScaleOutRecord, ServiceEntry } from '../../api/formats/scale-out-record.js';
import { MAX_SCALE_OUT_RECORD_BYTES, PULL_DEADLINE_MINUTES } from '../../api/names.js';
import { type Clock, MINUTE, SECOND } from '../../clients/clock.js';
import { pollUntil } from '../../clients/poll.js';
import { repeat } from '../../clients/repeat.js';
import { backoff } from '../../clients/retry.js';
import type { ContentFollower } from '../content/follower.js';
import { openStateFile, type StateFile, type StateFileOptions } from '../content/state-file.js';
import type { ContentStatus } from '../lifecycle/reporter.js';
import { keepLabelled, type NodeAccess, waitUntilReady } from './node.js';

export interface RecorderOptions extends StateFileOptions {
  group: string;
  node: NodeAccess;
  content: Pick<ContentFollower, 'describe' | 'listMissing' | 'refreshUnlessFresh'>;
  send(text: string): Promise<void>;
  clock: Clock;
  /** The agent's, so that a record is still sent when the instance leaves service. */
  signal: AbortSignal;
}

/** The steps that the agent tells the recorder of. Neither waits or throws. */
export interface EntrySteps {
  markPrepared(): void;
  markJoined(): void;
}

interface State {
  phase: 'warming' | 'warm' | 'serving';
  entries: ServiceEntry[];
}

const PATH = '/var/lib/kwarm/scaleouts.json';
/** Steps that end close together cost one write. */
const SEND_INTERVAL = 2 * SECOND;

/** Records each entry into service, in the background. A reboot or a restart in service carries on with the last. */
export class ScaleOutRecorder {
  private sending: Promise<void> | undefined;
  private isSent = false;

  static async open(options: RecorderOptions): Promise<ScaleOutRecorder> {
    return new ScaleOutRecorder(options, await openStateFile<State>(options, PATH, { phase: 'warming', entries: [] }));
  }

  private constructor(
    private readonly options: RecorderOptions,
    private readonly file: StateFile<State>,
  ) {}

  /** A warm instance stays warm, since one that wakes may read its old target first. */
  enterPool(): void {
    if (this.file.value.phase === 'serving') void this.setPhase('warming');
  }

  /** Resolves once that would outlast a stop. It never rejects. */
  finishWarming(): Promise<void> {
    return this.setPhase('warm');
  }

  enterService(stage: AbortSignal): EntrySteps {
    const { phase, entries } = this.file.value;
    const resumed = phase === 'serving' ? entries.at(-1) : undefined;
    const held = resumed ? undefined : this.options.content.describe('in-service');
    const entry = resumed ?? this.begin();
    // Each of these rejects only when its signal aborts.
    this.sending ??= this.keepSending().catch(() => undefined);
    return {
      markPrepared: () => this.update(entry, { preparedAt: entry.preparedAt ?? this.now() }),
      markJoined: () => {
        this.update(entry, { joinedAt: entry.joinedAt ?? this.now() });
        Promise.all([this.followNode(entry, stage), this.followContent(entry, held, stage)]).catch(() => undefined);
      },
    };
  }

  private begin(): ServiceEntry {
    const { phase, entries } = this.file.value;
    const calledAt = this.now();
    const entry: ServiceEntry = {
      start: phase === 'warm' ? 'warm' : 'cold',
      bootedAt: Math.max(Math.round(calledAt - uptime() * SECOND), 0),
      calledAt,
      missing: this.options.content.listMissing(),
    };
    // Half, since the new entry is yet to grow.
    while (JSON.stringify(entries).length > MAX_SCALE_OUT_RECORD_BYTES / 2) entries.shift();
    entries.push(entry);
    this.isSent = false;
    void this.setPhase('serving');
    return entry;
  }

  private async followNode(entry: ServiceEntry, signal: AbortSignal): Promise<void> {
    if (entry.readyAt === undefined) this.update(entry, { readyAt: await waitUntilReady({ ...this.options, signal }) });
  }

  /** `held` is what the instance had when it was called, unless the agent has restarted since. */
  private async followContent(
    entry: ServiceEntry,
    held: ContentStatus | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const { content, clock } = this.options;
    if (held) {
      // The content may have changed while the instance was stopped, and the stop may have emptied an instance store.
      await content.refreshUnlessFresh(signal);
      this.update(entry, { missing: [...new Set([...content.listMissing(held), ...content.listMissing()])] });
    }
    void keepLabelled({ ...this.options, signal }, entry);
    const secondsLeft = (entry.calledAt + PULL_DEADLINE_MINUTES * MINUTE - this.now()) / SECOND;
    if (entry.missing.length === 0 || entry.fetchedAt !== undefined || secondsLeft <= 0) return;
    const hasArrived = () => Promise.resolve(!content.listMissing().some((name) => entry.missing.includes(name)));
    if (await pollUntil({ clock, signal }, secondsLeft, hasArrived, SECOND))
      this.update(entry, { fetchedAt: this.now() });
  }

  private async keepSending(): Promise<void> {
    const { clock, signal } = this.options;
    // The join goes first.
    await clock.sleep(SEND_INTERVAL, signal);
    const pause = (failures: number): number => (failures > 0 ? backoff(failures, 10 * MINUTE) : SEND_INTERVAL);
    await repeat(this.options, 'record the entry into service', () => this.sendChanges(), pause);
  }

  private async sendChanges(): Promise<void> {
    if (this.isSent) return;
    const { options, file } = this;
    this.isSent = true;
    try {
      await file.save();
      const record: ScaleOutRecord = { formatVersion: 1, group: options.group, entries: file.value.entries };
      await options.send(JSON.stringify(record));
    } catch (error) {
      this.isSent = false;
      throw error;
    }
  }

  private update(entry: ServiceEntry, change: Partial<ServiceEntry>): void {
    Object.assign(entry, change);
    this.isSent = false;
  }

  private setPhase(phase: State['phase']): Promise<void> {
    this.file.value.phase = phase;
    return this.file.save();
  }

  private now(): number {
    return this.options.clock.date().getTime();
  }
}
