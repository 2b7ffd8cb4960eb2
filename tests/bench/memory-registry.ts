import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

const OCI = 'application/vnd.oci.image';
const PIECE = 2 ** 19;

/**
 * A read-only registry that serves from memory. The lab's own is a proxy in front of a daemon, and would take much of
 * the two cores from the pull that is being timed.
 */
export class MemoryRegistry {
  /** For each connection. */
  bytesPerSecond = Infinity;
  #objects = new Map();

  /** Offers these layers of `buildBinaryLayers` under a tag, in any repository. */
  add(tag, layers) {
    const rootfs = { type: 'layers', diff_ids: layers.map(({ tarSha256 }) => `sha256:${tarSha256}`) };
    const manifest = this.#storeJson(`${OCI}.manifest.v1+json`, {
      schemaVersion: 2,
      config: this.#storeJson(`${OCI}.config.v1+json`, { architecture: 'amd64', os: 'linux', rootfs }),
      layers: layers.map((layer) => this.#store(`${OCI}.layer.v1.tar+gzip`, layer)),
    });
    this.#objects.set(tag, this.#objects.get(manifest.digest));
  }

  listener = async ({ method, url, headers }, response) => {
    const object = this.#objects.get(url.split('?')[0].split('/').at(-1));
    if (!object) return response.writeHead(404).end();
    const { mediaType, digest, size, parts } = object;
    const [, first = 0, last = size - 1] = /^bytes=(\d+)-(\d+)?$/.exec(headers.range ?? '') ?? [];
    const [start, end] = [Number(first), Math.min(Number(last) + 1, size)];
    response.writeHead(headers.range ? 206 : 200, {
      'content-type': mediaType,
      'content-length': end - start,
      'docker-content-digest': digest,
      ...(headers.range && { 'content-range': `bytes ${start}-${end - 1}/${size}` }),
    });
    if (method === 'GET') await this.#send(slice(parts, start, end), response);
    response.end();
  };

  async #send(pieces, response) {
    let due = performance.now();
    for (const piece of pieces) {
      // A late timer is made up for, but a connection saves up no more than that.
      due = Math.max(due, performance.now() - 10) + (1000 * piece.length) / this.bytesPerSecond;
      if (due > performance.now()) await sleep(due - performance.now());
      if (response.destroyed) return;
      await new Promise((resolve) => response.write(piece, resolve));
    }
  }

  #storeJson(mediaType, value) {
    const content = Buffer.from(JSON.stringify(value));
    const sha256 = createHash('sha256').update(content).digest('hex');
    return this.#store(mediaType, { parts: [content], size: content.length, sha256 });
  }

  #store(mediaType, { parts, size, sha256 }) {
    const descriptor = { mediaType, digest: `sha256:${sha256}`, size };
    this.#objects.set(descriptor.digest, { ...descriptor, parts });
    return descriptor;
  }
}

function* slice(parts, start, end) {
  let offset = 0;
  for (const part of parts) {
    const stop = Math.min(end - offset, part.length);
    for (let at = Math.max(start - offset, 0); at < stop; at += PIECE)
      yield part.subarray(at, Math.min(at + PIECE, stop));
    offset += part.length;
  }
}
