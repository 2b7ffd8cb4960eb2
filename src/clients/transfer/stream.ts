import { createHash } from 'node:crypto';
import { sleep, type WaitContext } from '../clock.js';
import { TransferError, transferRetryPolicy } from './error.js';
import { type TransferResponse, streamBody, discard } from './request.js';

export interface ExpectedContent {
  /** `ALGORITHM:HEX` */
  digest: string;
  size?: number;
}

/** Without its `end`. */
export interface ByteRange {
  start: number;
  end: number;
}

/**
 * A download that carries on where it broke off. `open` sends the request with these headers, and does not retry. With
 * a `range`, or the `size` of the whole, it gives exactly those bytes.
 */
export async function* streamWithResume(
  waits: WaitContext,
  open: (headers: Record<string, string>) => Promise<TransferResponse>,
  { range, size }: { range?: ByteRange; size?: number } = {},
): AsyncGenerator<Buffer> {
  const end = range?.end ?? size ?? Infinity;
  let delivered = range?.start ?? 0;
  let failures = 0;
  let policy = transferRetryPolicy(waits);
  for (;;) {
    try {
      const response = await open(
        range || delivered > 0 ? { range: `bytes=${delivered}-${range ? end - 1 : ''}` } : {},
      );
      let position = getRangeStart(response, delivered);
      for await (const chunk of streamBody(response)) {
        const fresh = chunk.subarray(delivered - position, end - position);
        position += chunk.length;
        if (fresh.length > 0) {
          delivered += fresh.length;
          failures = 0;
          policy = transferRetryPolicy(waits);
          yield fresh;
        }
        if (position > end) return;
      }
      if (end === Infinity || delivered === end) return;
      throw new TransferError('unreachable', `${response.url.host} sent less than it was asked for`, 0);
    } catch (error) {
      if (delivered === end && end > 0) return;
      await sleep(waits, policy(error, ++failures));
    }
  }
}

/** Holds the last chunk back until the digest is right, so that no reader ever gets the whole of wrong content. */
export async function* verifyStream(
  chunks: AsyncIterable<Buffer>,
  { digest, size = Infinity }: ExpectedContent,
  subject: string,
): AsyncGenerator<Buffer> {
  const algorithm = getDigestAlgorithm(digest);
  const hash = createHash(algorithm);
  let held: Buffer | undefined;
  let length = 0;
  for await (const chunk of chunks) {
    length += chunk.length;
    if (length > size) throw new TransferError('invalid', `${subject} is longer than its stated ${size} bytes`);
    hash.update(chunk);
    if (held) yield held;
    held = chunk;
  }
  const actual = `${algorithm}:${hash.digest('hex')}`;
  if (actual !== digest) throw new TransferError('invalid', `${subject} should be ${digest}, but is ${actual}`);
  if (length < size && size !== Infinity) {
    throw new TransferError('invalid', `${subject} is shorter than its stated ${size} bytes`);
  }
  if (held) yield held;
}

/** Reports the number of bytes streamed so far. */
export async function* countBytes(
  chunks: AsyncIterable<Buffer>,
  onBytes: (sum: number) => void,
): AsyncGenerator<Buffer> {
  let sum = 0;
  for await (const chunk of chunks) {
    onBytes((sum += chunk.length));
    yield chunk;
  }
}

export function getDigestAlgorithm(digest: string): string {
  return digest.slice(0, digest.indexOf(':'));
}

/** A server may ignore the range and start again. */
function getRangeStart(response: TransferResponse, asked: number): number {
  if (response.status !== 206) return 0;
  if (response.message.headers['content-range']?.startsWith(`bytes ${asked}-`)) return asked;
  discard(response);
  throw new TransferError('invalid', `${response.url.host} sent another range than it was asked for`);
}
