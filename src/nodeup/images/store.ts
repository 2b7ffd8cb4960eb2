import { randomUUID } from 'node:crypto';
import type { NodeConfig } from '../../api/formats/node-config.js';
import { runtimeName } from '../../api/values/image-reference.js';
import { type Clock, SECOND, settlesWithin } from '../../clients/clock.js';
import { pollUntil } from '../../clients/poll.js';
import type { ContentImage } from '../../pool/content.js';
import { resolveContainerdPaths } from '../containerd/config.js';
import type { ImageUseCheck } from '../containerd/cri-containers.js';
import type { ImageService, ImageStatus } from '../containerd/cri-images.js';
import { ctr } from '../containerd/ctr.js';
import type { Host } from '../host.js';
import { listImageNames } from './names.js';

export interface ImageStoreOptions {
  config: Pick<NodeConfig, 'containerd'>;
  cri: ImageService;
  isInUse: ImageUseCheck;
  host: Host;
  clock: Clock;
  /** The agent's own. Each of these changes is short, and is better finished than cancelled. */
  signal: AbortSignal;
}

export const PIN_LABEL = 'io.cri-containerd.pinned';
const FLUSH_INTERVAL = SECOND / 2;
/** Under containerd's root. It has an entry for each download under way. */
const INGEST = 'io.containerd.content.v1.content/ingest';

/** The images in containerd: their names, their pins and their removal. */
export class ImageStore {
  private flushing: Promise<void> | undefined;

  constructor(private readonly options: ImageStoreOptions) {}

  status(image: string): Promise<ImageStatus | undefined> {
    return this.options.cri.status(image, this.options.signal);
  }

  /** Pods then find the image whether they name the mirror or its source, a tag or a digest. Gives the names added. */
  async addNames({ name: image, aliases, ownsTag }: ContentImage, status: ImageStatus): Promise<string[]> {
    const known = listRecords(status);
    const missing: string[] = [];
    for (const name of listImageNames([image, ...aliases], status.repoDigests)) {
      // Unless its digest is pinned, a tag that kubelet has since pulled anew stays with the newer image.
      if (!known.includes(name) && (ownsTag || !(await this.status(name)))) missing.push(name);
    }
    const last = missing.at(-1);
    if (!last) return [];
    await this.ctr('images', 'tag', '--force', runtimeName(image), ...missing);
    await this.confirm(last, ({ id }) => id === status.id, `CRI does not list the image as ${last}`);
    return missing;
  }

  async pin(id: string, name: string): Promise<void> {
    // A later pull of the name erases the name's label, but leaves the id's.
    await Promise.all([id, name].map((record) => this.ctr('images', 'label', record, `${PIN_LABEL}=pinned`)));
    await this.confirm(
      id,
      ({ pinned }) => pinned,
      'CRI does not report the image as pinned, which takes containerd 1.7 or later',
    );
  }

  /** An image stays pinned while any of its records has the label. */
  async unpin(records: string[]): Promise<void> {
    for (const record of records) await this.ctr('images', 'label', record, `${PIN_LABEL}=`);
  }

  /** Says if it did. */
  async removeIfUnused(status: ImageStatus): Promise<boolean> {
    const { options } = this;
    if (await options.isInUse(listRecords(status), options.signal)) return false;
    await options.cri.remove(status.id, options.signal);
    return true;
  }

  /**
   * A cancelled pull gives up its lease a moment later, and containerd frees its layers in its own time. Deleting any
   * lease with `--sync` makes it do so now.
   */
  async collectGarbage(): Promise<void> {
    const lease = `kwarm-${randomUUID()}`;
    await this.ctr('leases', 'create', '--id', lease);
    await this.ctr('leases', 'delete', '--sync', lease);
  }

  /**
   * Before 2.2, containerd records a blob without flushing its folder. If a power cut then takes the file, every pull
   * that needs the blob fails until the record is gone.
   */
  async forgetBlob(digest: string): Promise<void> {
    await this.ctr('content', 'delete', digest);
  }

  /** Under a config.toml of the user's own, containerd may not have flushed the layers. */
  async flush(): Promise<void> {
    const { config, host, signal } = this.options;
    await host.flush([resolveContainerdPaths(config.containerd).root], signal);
  }

  /**
   * Keeps the disk writing while a pull unpacks. Otherwise the kernel holds gigabytes back until containerd flushes
   * the layer, and the pull waits for them then. It is only a speed-up, and never rejects.
   */
  async flushDuring(pull: Promise<unknown>): Promise<void> {
    const { config, host } = this.options;
    try {
      while (!(await settlesWithin(this.options, FLUSH_INTERVAL, pull))) {
        // A flush stalls a download's writer, and its chunks would pile up in memory.
        if ((await host.list(`${resolveContainerdPaths(config.containerd).root}/${INGEST}`)).length > 0) continue;
        await (this.flushing ??= this.flush().finally(() => (this.flushing = undefined)));
      }
    } catch {
      // The last flush, which counts, reports the same failure.
    }
  }

  /** CRI learns of ctr's changes through an event, a moment later. */
  private async confirm(
    name: string,
    condition: (status: ImageStatus) => boolean,
    failureMessage: string,
  ): Promise<void> {
    const isConfirmed = async (): Promise<boolean> => {
      const status = await this.status(name);
      return status !== undefined && condition(status);
    };
    if (!(await pollUntil(this.options, 10, isConfirmed, SECOND / 10))) throw new Error(failureMessage);
  }

  private async ctr(...args: string[]): Promise<void> {
    const { config, host, signal } = this.options;
    await ctr(host, config.containerd, args, signal);
  }
}

/** containerd has a record for an image's id, and one for each of its names. */
export function listRecords({ id, repoTags, repoDigests }: ImageStatus): string[] {
  return [id, ...repoTags, ...repoDigests];
}
