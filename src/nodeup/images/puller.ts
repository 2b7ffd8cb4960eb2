import pLimit, { type LimitFunction } from 'p-limit';
import { errorMessage } from '../../api/errors.js';
import type { Architecture } from '../../api/names.js';
import { parseImage, qualify, runtimeName } from '../../api/values/image-reference.js';
import type { Log } from '../../clients/journal.js';
import type { ImageService, ImageStatus } from '../containerd/cri-images.js';
import type { DiskGuard, GuardedDownload } from '../content/disk-guard.js';
import { PermanentError } from '../retry.js';
import type { MirrorLogin } from './mirror-logins.js';
import { explainDenial, findLostBlob, toPullError } from './pull-failure.js';
import type { Login } from './registry-logins.js';
import type { ImageStore } from './store.js';
import { PRIORITY, type WantedImage } from './wanted.js';

export interface ImagePullerOptions {
  architecture: Architecture;
  cri: ImageService;
  store: ImageStore;
  guard: DiskGuard;
  login: Login;
  mirrorLogin: MirrorLogin;
  log: Log;
}

const CONCURRENT_PULLS = 6;

/** Pulls through CRI, so that containerd's mirrors apply and kubelet finds each image under the names it expects. */
export class ImagePuller {
  private readonly queues = new Map<string, LimitFunction>();

  constructor(private readonly options: ImagePullerOptions) {}

  /** The image, if it is on the disk. That costs no request to its registry. */
  async find(name: string): Promise<ImageStatus | undefined> {
    const status = await this.options.store.status(name);
    if (status) this.validatePlatform(status);
    return status;
  }

  /** One attempt. What turns out too large, or of no use here, is freed. */
  async pull(
    image: WantedImage,
    room: Omit<GuardedDownload, 'run' | 'cleanUp'>,
    signal: AbortSignal,
  ): Promise<ImageStatus> {
    const { store, guard } = this.options;
    let pulled: ImageStatus | undefined;
    const run = async (cancel: AbortSignal): Promise<void> => {
      pulled = undefined;
      await this.download(image.name, cancel).catch(async (error: unknown) => {
        const lost = findLostBlob(error);
        if (lost) await store.forgetBlob(lost);
        throw explainDenial(error, image);
      });
      pulled = await store.status(image.name);
    };
    const cleanUp = async (): Promise<void> => {
      // Under another name it may have been here before.
      const isNew = pulled && !pulled.pinned && pulled.repoTags.every((tag) => tag === runtimeName(image.name));
      if (pulled && isNew) await store.removeIfUnused(pulled);
      else await store.collectGarbage();
    };
    // The node cannot work without its own images, however full its disk is.
    await this.getQueue(image)(() =>
      image.priority === PRIORITY.node ? run(signal) : guard.run({ ...room, run, cleanUp }, signal),
    );
    if (!pulled) throw new Error('CRI does not list the image that it pulled');
    try {
      this.validatePlatform(pulled);
    } catch (error) {
      if (image.isOptional) await cleanUp();
      throw error;
    }
    return pulled;
  }

  /** Optional images queue by registry, so that one that has stalled holds up nothing from another. */
  private getQueue({ name, isOptional }: WantedImage): LimitFunction {
    const key = isOptional ? qualify(parseImage(name)).host : '';
    const queue = this.queues.get(key) ?? pLimit(CONCURRENT_PULLS);
    this.queues.set(key, queue);
    return queue;
  }

  private async download(image: string, signal: AbortSignal): Promise<void> {
    const { cri, login, mirrorLogin, log } = this.options;
    signal.throwIfAborted();
    log.info(`Pulling ${image}`);
    // Without this login the pull can still use the registry itself.
    const mirrorFailure = await mirrorLogin(image, signal).catch((error: unknown) => {
      const message = `Cannot log in to the mirror of ${image}: ${errorMessage(error)}`;
      log.warn(message);
      return message;
    });
    const credentials = await login(image, signal);
    const { host } = qualify(parseImage(image));
    const serverAddress = `https://${host === 'docker.io' ? 'registry-1.docker.io' : host}`;
    await cri.pull(image, signal, credentials && { ...credentials, serverAddress }).catch((error: unknown) => {
      const failure = toPullError(error);
      // The mirror may still serve the image, so no error from the registry is permanent.
      throw mirrorFailure ? new Error(`${failure.message}. ${mirrorFailure}`, { cause: error }) : failure;
    });
  }

  /** containerd checks the platform only when it chooses from an index. */
  private validatePlatform({ platform }: ImageStatus): void {
    const { architecture } = this.options;
    if (platform && platform !== `linux/${architecture}`) {
      throw new PermanentError(`the image is not built for this architecture (${platform}, not ${architecture})`);
    }
  }
}
