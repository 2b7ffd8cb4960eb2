import { isDeepStrictEqual } from 'node:util';
import type { NodeConfig } from '../../api/formats/node-config.js';
import type {
  ContentArtifact,
  ContentWarmUp,
  PublishedContent,
  WorkloadContent,
} from '../../api/formats/warm-content.js';
import { poolKey } from '../../api/names.js';
import { type Clock, MINUTE, SECOND, settlesWithin } from '../../clients/clock.js';
import { createFailureLogger } from '../../clients/repeat.js';
import { type ListableFolder, readOptionalObject } from '../../content/optional-object.js';
import { parsePublishedContent, readWorkloadContent } from '../../content/published.js';
import { type ContentImage, listContentImages } from '../../pool/content.js';
import { openStateFile, type StateFile, type StateFileOptions } from './state-file.js';

/** What the instance should hold. */
export interface Content {
  images: ContentImage[];
  artifacts: ContentArtifact[];
  warmUp: ContentWarmUp[];
}

export interface ContentSourceOptions extends StateFileOptions {
  config: Pick<
    NodeConfig,
    'instanceGroup' | 'warmPoolImages' | 'warmPoolArtifacts' | 'warmPoolWarmUp' | 'imageAliases' | 'pinDigests'
  >;
  configBase: ListableFolder;
  clock: Clock;
  signal: AbortSignal;
}

interface LastRead {
  published?: PublishedContent;
  fromWorkloads?: WorkloadContent;
}

const LAST_READ = '/var/lib/kwarm/content.json';
const FRESH_MS = 5 * SECOND;
const READ_DEADLINE = 2 * MINUTE;

/** The best known content of the group: the last that was read, on any boot, or else the node config's. */
export class ContentSource {
  /** The same object until the content changes. */
  content: Content;
  private reading: Promise<void> | undefined;
  private readAt = -Infinity;
  private etag: string | undefined;
  private logFailure: ((error: unknown) => void) | undefined;

  static async open(options: ContentSourceOptions): Promise<ContentSource> {
    return new ContentSource(options, await openStateFile<LastRead>(options, LAST_READ, {}));
  }

  private constructor(
    private readonly options: ContentSourceOptions,
    private readonly lastRead: StateFile<LastRead>,
  ) {
    this.content = this.resolve();
  }

  /** Whether it was read moments ago. This goes by the time of day, which also passes in hibernation. */
  get isFresh(): boolean {
    return Math.abs(this.options.clock.date().getTime() - this.readAt) < FRESH_MS;
  }

  /** Starts a read, unless one is under way. A failure is logged, and leaves the content as it was. */
  prefetch(): void {
    const { config, signal } = this.options;
    if (!config.warmPoolImages || signal.aborted) return;
    this.reading ??= this.readInTime()
      .catch((error: unknown) => {
        if (!signal.aborted) (this.logFailure ??= createFailureLogger(this.options, "read the group's content"))(error);
      })
      .finally(() => (this.reading = undefined));
  }

  /** Reads, but waits only so many milliseconds for S3. */
  async refresh(timeout: number, signal: AbortSignal): Promise<void> {
    this.prefetch();
    if (this.reading) await settlesWithin({ clock: this.options.clock, signal }, timeout, this.reading);
  }

  /** The SDK's timeouts end with the headers, and a read that never ended would be the last. */
  private async readInTime(): Promise<void> {
    const work = this.read();
    if (!(await settlesWithin(this.options, READ_DEADLINE, work))) throw new Error('S3 did not answer in time');
    await work;
  }

  private async read(): Promise<void> {
    const { config, configBase } = this.options;
    const { value } = this.lastRead;
    const key = poolKey('content', config.instanceGroup);
    const object = await readOptionalObject(configBase, key);
    if (!object) throw new Error(`${key} does not exist`);
    if (object.etag !== this.etag) value.published = parsePublishedContent(object.text, config.instanceGroup);
    this.etag = object.etag;
    try {
      value.fromWorkloads =
        value.published && (await readWorkloadContent(configBase, config.instanceGroup, value.published));
      this.logFailure = undefined;
    } finally {
      // The manifests' part counts even if the workloads' cannot be read.
      this.accept();
    }
  }

  private accept(): void {
    const { clock, log } = this.options;
    const content = this.resolve();
    if (!isDeepStrictEqual(content, this.content)) {
      this.content = content;
      log.info("The group's content has changed");
    }
    this.readAt = clock.date().getTime();
    void this.lastRead.save();
  }

  private resolve(): Content {
    const { warmPoolImages: images = [], imageAliases, pinDigests } = this.options.config;
    const { warmPoolArtifacts: artifacts, warmPoolWarmUp: warmUp } = this.options.config;
    const { published = { images, imageAliases, pinDigests, artifacts, warmUp }, fromWorkloads } = this.lastRead.value;
    return {
      images: listContentImages(published, fromWorkloads),
      artifacts: published.artifacts ?? [],
      warmUp: published.warmUp ?? [],
    };
  }
}
