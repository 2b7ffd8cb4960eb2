/**
 * A layer that is not split holds one download until it ends, so there should be more than an image has large layers.
 * Many more would outrun the one thread that hashes a layer, and their chunks would pile up in memory.
 */
export const MIN_CHUNK_DOWNLOADS = 16;

/**
 * Whether a release can safely download a layer in chunks. 2.1 and 2.2 have the setting, but there a cancelled pull can
 * keep a layer locked until containerd restarts.
 */
export function supportsChunks(version: string): boolean {
  return !/^(1|2\.[0-2])\./.test(version);
}
