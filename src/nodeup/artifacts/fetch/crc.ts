import { crc32 } from 'node:zlib';
import { Crc32cJs, Crc64NvmeJs } from '@aws-sdk/checksums/crc';

export interface Hasher {
  update(data: Uint8Array): unknown;
  digest(): Uint8Array | Promise<Uint8Array>;
}

type Lags = [number, number, number, number, number, number, number];

interface Crc {
  create(): Hasher;
  bytes: number;
  /** Ascending. With L the last, x^L plus x^(L - lag) for each lag is a multiple of the CRC's polynomial. */
  lags: Lags;
}

const CRC32C: Crc = { create: () => new Crc32cJs(), bytes: 4, lags: [27, 108, 112, 115, 194, 197, 217] };
const CRC64NVME: Crc = { create: () => new Crc64NvmeJs(), bytes: 8, lags: [231, 957, 1004, 1251, 1458, 1648, 1852] };

const WORD = 8;
const words = new BigInt64Array(2 ** 15);
const scratch = new Uint8Array(words.buffer);

export const createCrc32c = (): Hasher => withFolding(CRC32C);
export const createCrc64Nvme = (): Hasher => withFolding(CRC64NVME);

export function createCrc32(): Hasher {
  let value = 0;
  return {
    // For an empty buffer, zlib may start afresh.
    update: (data) => data.length > 0 && (value = crc32(data, value)),
    digest: () => Buffer.from(value.toString(16).padStart(8, '0'), 'hex'),
  };
}

/**
 * The SDK's CRCs would cost more CPU than all the rest of a fetch. A CRC is a remainder, so the data may first be
 * divided by any multiple of its polynomial, and by a sparse one that takes only a few XORs a word. The SDK then hashes
 * the few kilobytes that remain.
 */
function withFolding(crc: Crc): Hasher {
  const { bytes, lags } = crc;
  // The quotient's latest words. The ones stand for those that a CRC starts from.
  const tail = new Uint8Array(lags[6] * WORD).fill(0xff, 0, bytes);
  const blockSize = scratch.length - tail.length;
  return {
    update(data) {
      for (let start = 0; start < data.length; start += blockSize) {
        const block = data.subarray(start, start + blockSize);
        scratch.set(tail);
        scratch.set(block, tail.length);
        divide(lags, Math.ceil((tail.length + block.length) / WORD));
        tail.set(scratch.subarray(block.length, block.length + tail.length));
      }
    },
    digest() {
      // The remainder is the tail, without what its words did to each other.
      scratch.set(tail);
      for (let at = lags[6] - 1; at > 0; at--) {
        for (const lag of lags) if (lag <= at) words[at] = word(at) ^ word(at - lag);
      }
      // The SDK starts from ones again, which this cancels.
      scratch.set(scratch.subarray(0, bytes).map((byte) => ~byte));
      const hasher = crc.create();
      hasher.update(scratch.subarray(0, tail.length));
      return hasher.digest();
    },
  };
}

function divide([a, b, c, d, e, f, g]: Lags, end: number): void {
  for (let at = g; at < end; at++) {
    words[at] =
      word(at) ^ word(at - a) ^ word(at - b) ^ word(at - c) ^ word(at - d) ^ word(at - e) ^ word(at - f) ^ word(at - g);
  }
}

function word(index: number): bigint {
  return words[index] ?? 0n;
}
