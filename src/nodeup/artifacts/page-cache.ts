import { open, readdir, realpath, stat } from 'node:fs/promises';
import { freemem } from 'node:os';
import { READERS } from './read-ahead.js';

interface Extent {
  file: string;
  start: number;
  end: number;
}

/** Beyond the memory there is, later files would push the first ones out again. Pods need some too. */
const MEMORY_SHARE = 0.8;
const READ_BYTES = 1 << 20;
/** Readers share a large file in parts that are long enough for the kernel's own read-ahead. */
const EXTENT_BYTES = 64 * READ_BYTES;

/** The child process of `readAhead`. It prints how many bytes it read. */
export async function runReadAhead(folders: string[]): Promise<void> {
  process.stdout.write(String(await fillPageCache(folders, Math.floor(freemem() * MEMORY_SHARE))));
}

/** Reads the folders' files in order, up to `limit` bytes, and gives how many it read. */
export async function fillPageCache(folders: string[], limit: number): Promise<number> {
  const extents = listExtents(folders, limit);
  let total = 0;
  async function read(): Promise<void> {
    const buffer = Buffer.allocUnsafeSlow(READ_BYTES);
    for await (const { file, start, end } of extents) {
      const handle = await open(file);
      try {
        for (let position = start; position < end; position += READ_BYTES) {
          const { bytesRead } = await handle.read(buffer, 0, Math.min(READ_BYTES, end - position), position);
          total += bytesRead;
        }
      } finally {
        await handle.close();
      }
    }
  }
  await Promise.all(Array.from({ length: READERS }, read));
  return total;
}

async function* listExtents(folders: string[], limit: number): AsyncGenerator<Extent> {
  let left = limit;
  for (const folder of folders) {
    for await (const file of listFiles(await realpath(folder))) {
      const size = Math.min((await stat(file)).size, left);
      for (let start = 0; start < size; start += EXTENT_BYTES)
        yield { file, start, end: Math.min(start + EXTENT_BYTES, size) };
      left -= size;
      if (left === 0) return;
    }
  }
}

/** It follows no link, since only a pod can have made one. */
async function* listFiles(folder: string): AsyncGenerator<string> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) yield* listFiles(`${folder}/${entry.name}`);
    else if (entry.isFile()) yield `${folder}/${entry.name}`;
  }
}
