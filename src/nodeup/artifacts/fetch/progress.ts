import type { BigIntStats } from 'node:fs';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { tryParseJson } from '../../../api/values/json.js';
import { type Clock, SECOND, settlesWithin } from '../../../clients/clock.js';
import type { Host } from '../../host.js';
import type { VersionFolders } from './protocol.js';

/** `content` is from `identifyContent`. */
export type FileRecord = { path: string; content: string } & (
  { kind: 'partial'; ranges: string[] } | { kind: 'whole'; stamp: string; isVerified: boolean }
);

type Line = FileRecord | { path: string; kind: 'forgotten' };

export interface ProgressOptions extends VersionFolders {
  host: Host;
  clock: Clock;
}

const FILE = 'progress.jsonl';
const FLUSH_PAUSE = SECOND;

/** A log of what is safely on disk. A record is written only after a flush that began when its bytes were written. */
export class ProgressLog {
  private readonly inTurn = pLimit(1);
  private pending: FileRecord[] = [];
  private flushing: Promise<void> | undefined;
  private wake = (): void => undefined;
  private isClosing = false;

  /** Replaces the log with these records. */
  static async start(options: ProgressOptions, records: Iterable<FileRecord>): Promise<ProgressLog> {
    await options.host.persist(join(options.stateFolder, FILE), formatLines([...records]));
    return new ProgressLog(options);
  }

  private constructor(private readonly options: ProgressOptions) {}

  /** Flushing as the bytes come also leaves little to flush at the end. */
  add(record: FileRecord): void {
    this.pending.push(record);
    if (this.flushing) return;
    this.flushing = this.flushWhilePending();
    // A failed flush may have lost any bytes, so none follows it, and `close` throws it.
    this.flushing.catch(() => undefined);
  }

  /** Must come before a file's recorded bytes are written anew. */
  async forget(path: string): Promise<void> {
    this.pending = this.pending.filter((record) => record.path !== path);
    await this.inTurn(() => this.append([{ path, kind: 'forgotten' }]));
  }

  /** Resolves once all that was added is flushed and recorded. */
  async close(): Promise<void> {
    this.isClosing = true;
    this.wake();
    await (this.flushing ?? this.flush());
  }

  private async flushWhilePending(): Promise<void> {
    do {
      if (!this.isClosing)
        await settlesWithin(this.options, FLUSH_PAUSE, new Promise<void>((wake) => (this.wake = wake)));
      await this.inTurn(() => this.flush());
    } while (this.pending.length > 0);
    this.flushing = undefined;
  }

  /** One flush of the filesystem costs far less than one for each file and folder. */
  private async flush(): Promise<void> {
    const records = this.pending.splice(0);
    await this.options.host.flush([this.options.folder], new AbortController().signal);
    await this.append(records);
  }

  private append(lines: Line[]): Promise<void> {
    return appendFile(join(this.options.stateFolder, FILE), formatLines(lines), { flush: true });
  }
}

/** By path. A power cut may have torn the last lines. */
export async function readProgress(host: Host, stateFolder: string): Promise<Map<string, FileRecord>> {
  const records = new Map<string, FileRecord>();
  for (const text of ((await host.read(join(stateFolder, FILE))) ?? '').split('\n')) {
    const line = tryParseJson(text) as Line | undefined;
    if (!line) continue;
    const known = records.get(line.path);
    if (line.kind === 'forgotten') records.delete(line.path);
    else if (line.kind === 'partial' && known?.kind === 'partial') known.ranges.push(...line.ranges);
    else records.set(line.path, line);
  }
  return records;
}

/** It changes when a file is written, replaced or given another mode, but not when it is linked or moved. */
export function stampFile({ ino, size, mtimeNs, mode }: BigIntStats): string {
  return [ino, size, mtimeNs, mode].join(' ');
}

function formatLines(lines: Line[]): string {
  return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
}
