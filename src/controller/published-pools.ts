import { isDeepStrictEqual } from 'node:util';
import { errorMessage } from '../api/errors.js';
import type { PublishedContent } from '../api/formats/warm-content.js';
import { parsePoolKey, POOL_FOLDERS } from '../api/names.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import { type Clock, SECOND } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import { repeat } from '../clients/repeat.js';
import { parsePublishedContent } from '../content/published.js';

export interface PublishedPoolsContext {
  configBase: Pick<S3Folder, 'objects' | 'read'>;
  clock: Clock;
  log: Log;
}

/** By group. A pool whose document is damaged, or of a later format, is there without content. */
export type PoolContents = ReadonlyMap<string, PublishedContent | undefined>;

const POLL_MS = 10 * SECOND;

/** The groups that have a pool, and what updates have published for them. The leader's loops share one. */
export class PublishedPools {
  private contents?: PoolContents;
  private etags = new Map<string, string>();
  private readonly listeners: (() => void)[] = [];

  constructor(private readonly context: PublishedPoolsContext) {}

  /** Undefined until S3 has answered once. While S3 fails, it is the last answer. */
  get current(): PoolContents | undefined {
    return this.contents;
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Keeps `current` up to date until the signal aborts. While nothing changes, each round is one request. */
  follow(signal: AbortSignal): Promise<void> {
    return repeat(
      { ...this.context, signal },
      "read the pools' content",
      () => this.readChanges(),
      () => POLL_MS,
    );
  }

  private async readChanges(): Promise<void> {
    const { configBase } = this.context;
    const contents = new Map<string, PublishedContent | undefined>();
    const etags = new Map<string, string>();
    for (const { key, etag } of await configBase.objects(`${POOL_FOLDERS.content}/`)) {
      const group = parsePoolKey('content', key);
      if (!group) continue;
      if (this.etags.get(group) === etag) {
        contents.set(group, this.contents?.get(group));
        etags.set(group, etag);
        continue;
      }
      const object = await configBase.read(key);
      if (!object) continue;
      contents.set(group, this.parse(object.text, group));
      etags.set(group, object.etag);
    }
    if (this.contents && isDeepStrictEqual(etags, this.etags)) return;
    [this.contents, this.etags] = [contents, etags];
    for (const listener of this.listeners) listener();
  }

  private parse(text: string, group: string): PublishedContent | undefined {
    try {
      return parsePublishedContent(text, group);
    } catch (error) {
      this.context.log.warn(`Cannot read the content of ${group}: ${errorMessage(error)}`);
      return undefined;
    }
  }
}
