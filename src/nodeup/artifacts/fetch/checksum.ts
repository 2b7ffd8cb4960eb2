import { createHash } from 'node:crypto';
import { createCrc32, createCrc32c, createCrc64Nvme, type Hasher } from './crc.js';

const HASHERS = {
  'SHA-512': () => createHash('sha512'),
  'SHA-256': () => createHash('sha256'),
  'SHA-1': () => createHash('sha1'),
  MD5: () => createHash('md5'),
  CRC64NVME: createCrc64Nvme,
  CRC32C: createCrc32c,
  CRC32: createCrc32,
  'Git blob hash': (size) => createHash('sha1').update(`blob ${size}\0`),
} satisfies Record<string, (size: number) => Hasher>;

export type Algorithm = keyof typeof HASHERS;

/** What a source publishes about a file. */
export interface Checksum {
  algorithm: Algorithm;
  /** As the source writes it. */
  value: string;
  encoding: 'hex' | 'base64';
  /** Where the value is the hash of these parts' hashes. */
  partSizes?: number[];
}

/** The bytes on disk may not be the source's, and another attempt may get the right ones. */
export class MismatchError extends Error {}

/** Takes a file's bytes in order. */
export class Verifier {
  private readonly parts: ReturnType<Hasher['digest']>[] = [];
  private hasher: Hasher;
  private partBytes = 0;

  constructor(
    private readonly checksum: Checksum,
    private readonly size = 0,
  ) {
    this.hasher = this.createHasher();
  }

  update(data: Uint8Array): void {
    const room = (this.checksum.partSizes?.[this.parts.length] ?? Infinity) - this.partBytes;
    this.hasher.update(data.subarray(0, room));
    this.partBytes += data.length;
    if (data.length <= room) return;
    this.endPart();
    this.update(data.subarray(room));
  }

  async verify(): Promise<void> {
    const { algorithm, value, encoding, partSizes = [] } = this.checksum;
    while (this.parts.length < partSizes.length) this.endPart();
    for (const part of this.parts) this.hasher.update(await part);
    const actual = Buffer.from(await this.hasher.digest()).toString(encoding);
    if (actual !== value)
      throw new MismatchError(`it is corrupt: its ${algorithm} should be ${value}, but is ${actual}`);
  }

  private endPart(): void {
    this.parts.push(this.hasher.digest());
    this.hasher = this.createHasher();
    this.partBytes = 0;
  }

  private createHasher(): Hasher {
    return HASHERS[this.checksum.algorithm](this.size);
  }
}
