import type { RegistryCredentials } from '../../clients/registry/docker-config.js';
import { createGrpcCaller, type Messages } from './grpc-client.js';

export interface ImageStatus {
  id: string;
  pinned: boolean;
  /** Its names in containerd, by tag and by digest. */
  repoTags: string[];
  repoDigests: string[];
  /** Such as `linux/amd64`. Undefined where the image does not say. */
  platform: string | undefined;
}

/** `serverAddress` keeps the credentials from the registry's mirrors. */
export type PullAuth = RegistryCredentials & { serverAddress: string };

/** The part of CRI's image service that the agent uses. Errors are grpc-js's, with `code` and `details`. */
export interface ImageService {
  pull(image: string, signal: AbortSignal, auth?: PullAuth): Promise<void>;
  status(image: string, signal: AbortSignal): Promise<ImageStatus | undefined>;
  /** Removes it under all its names, even if it is pinned or in use. */
  remove(image: string, signal: AbortSignal): Promise<void>;
}

interface StatusResponse {
  image?: { id: string; pinned?: boolean; repoTags?: string[]; repoDigests?: string[] };
  info?: { info?: string };
}

export function criImageService(socket: string): ImageService {
  const call = createGrpcCaller(socket, 'runtime.v1.ImageService', imageMessages());
  return {
    async pull(image, signal, auth) {
      await call('PullImage', { image: { image }, auth }, signal);
    },
    async status(image, signal) {
      const reply: StatusResponse = await call('ImageStatus', { image: { image }, verbose: true }, signal);
      if (!reply.image) return undefined;
      const { id, pinned = false, repoTags = [], repoDigests = [] } = reply.image;
      return { id, pinned, repoTags, repoDigests, platform: parseImagePlatform(reply) };
    },
    async remove(image, signal) {
      await call('RemoveImage', { image: { image } }, signal);
    },
  };
}

function imageMessages(): Messages {
  const image = { id: 1, type: 'ImageSpec' };
  const text = (id: number) => ({ id, type: 'string' });
  const texts = (id: number) => ({ ...text(id), rule: 'repeated' });
  const stringMap = { keyType: 'string', type: 'string' };
  return {
    ImageSpec: { fields: { image: text(1) } },
    Image: { fields: { id: text(1), repoTags: texts(2), repoDigests: texts(3), pinned: { id: 8, type: 'bool' } } },
    AuthConfig: {
      fields: {
        username: text(1),
        password: text(2),
        serverAddress: text(4),
        identityToken: text(5),
        registryToken: text(6),
      },
    },
    PullImageRequest: { fields: { image, auth: { id: 2, type: 'AuthConfig' } } },
    PullImageResponse: { fields: {} },
    RemoveImageRequest: { fields: { image } },
    RemoveImageResponse: { fields: {} },
    ImageStatusRequest: { fields: { image, verbose: { id: 2, type: 'bool' } } },
    ImageStatusResponse: { fields: { image: { id: 1, type: 'Image' }, info: { id: 2, ...stringMap } } },
  };
}

// containerd puts the image's own config, as JSON, in the verbose status.
function parseImagePlatform({ info }: StatusResponse): string | undefined {
  const { imageSpec } = JSON.parse(info?.info ?? '{}') as { imageSpec?: { os?: string; architecture?: string } };
  return imageSpec?.os && imageSpec.architecture ? `${imageSpec.os}/${imageSpec.architecture}` : undefined;
}
