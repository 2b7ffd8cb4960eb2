import type { FileHandle } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';

// Each write costs a trip to another thread.
const BATCH_BYTES = 256 * 1024;

/** Writes the chunks from `start` on, and frees each once it is written. Gives the number of bytes. */
export async function writeChunks(
  chunks: AsyncIterable<Buffer>,
  file: FileHandle,
  start: number,
  onChunk?: (chunk: Buffer) => void,
): Promise<number> {
  const batch: Buffer[] = [];
  let [written, received] = [0, 0];

  async function drain(): Promise<void> {
    for (let rest = batch; written < received;) {
      const { bytesWritten } = await file.writev(rest, start + written);
      written += bytesWritten;
      // A disk that fills up takes a part, and refuses only the next write.
      if (written < received) rest = [Buffer.concat(rest).subarray(bytesWritten)];
    }
    batch.splice(0).forEach(free);
  }

  for await (const chunk of chunks) {
    onChunk?.(chunk);
    batch.push(chunk);
    received += chunk.length;
    if (received - written >= BATCH_BYTES) await drain();
  }
  await drain();
  return written;
}

/** The HTTP parser, which listens first, copies the body out of what the socket reads. */
export function freeSocketReads(message: IncomingMessage): void {
  const { socket } = message;
  socket.on('data', free);
  message.once('end', () => socket.off('data', free));
}

/**
 * Left to itself, V8 runs some forty full collections for each gigabyte of chunks, and keeps 70 MiB more. Node.js 20,
 * which no instance runs, has no `transfer`.
 */
function free({ buffer, length }: Buffer): void {
  if (buffer.byteLength === length) (buffer as { transfer?(length: number): unknown }).transfer?.(0);
}
