import { createHash } from 'node:crypto';
import { existsSync, statSync } from 'node:fs';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { promisify } from 'node:util';
import { gzip, gzipSync } from 'node:zlib';
import { filesIn, installed } from '../lab/content/programs.js';
import { folders } from '../lab/hub/settings.js';

const BASE = ['trixie/usr/bin', 'bookworm/usr/sbin'];
const DOMINANT = ['kubernetes/bin', 'kubernetes_previous/bin', 'tools/bin'];
const TAR_BLOCK = 512;

const compressed = new Map();

/**
 * The two layers of an image of the lab's own programs, each `{ parts, size, sha256, tarSha256, unpacked }`.
 * `scale` multiplies the number of programs in the second, dominant one.
 */
export async function buildBinaryLayers(scale) {
  const programs = listPrograms(DOMINANT);
  const scaled = Array.from({ length: Math.ceil(scale * programs.length) }, (_, at) => programs[at % programs.length]);
  return [await buildLayer(listPrograms(BASE)), await buildLayer(scaled)];
}

function listPrograms(sources) {
  return sources.flatMap((folder) => filesIn(installed(folder))).filter((file) => statSync(file).size > 2 ** 20);
}

/** Each tar header and each file is a gzip member of its own, so a file that repeats is compressed and held once. */
async function buildLayer(files) {
  const headers = files.map((file, at) => tarHeader(`${at}/${relative(folders.cache, file)}`, statSync(file).size));
  const end = Buffer.alloc(2 * TAR_BLOCK);
  const parts = [];
  for (const [at, file] of files.entries()) parts.push(gzipSync(headers[at]), await compress(file));
  parts.push(gzipSync(end));

  const sha256 = parts.reduce((hash, part) => hash.update(part), createHash('sha256')).digest('hex');
  const tarSha256 = await cached(`${sha256}.tar-sha256`, async () => {
    const hash = createHash('sha256');
    for (const [at, file] of files.entries()) hash.update(headers[at]).update(await readPadded(file));
    return hash.update(end).digest('hex');
  });
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  const unpacked = files.reduce((sum, file) => sum + statSync(file).size, 0);
  return { parts, size, sha256, tarSha256: String(tarSha256), unpacked };
}

async function compress(file) {
  const key = createHash('sha256').update(`${file} ${statSync(file).ctimeMs}`);
  const build = async () => promisify(gzip)(await readPadded(file), { chunkSize: 2 ** 20 });
  if (!compressed.has(file)) compressed.set(file, await cached(`${key.digest('hex')}.gz`, build));
  return compressed.get(file);
}

async function cached(name, build) {
  const file = join(folders.cache, 'binary-image', name);
  if (!existsSync(file)) {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(`${file}.partial`, await build());
    await rename(`${file}.partial`, file);
  }
  return readFile(file);
}

async function readPadded(file) {
  const content = await readFile(file);
  return Buffer.concat([content], Math.ceil(content.length / TAR_BLOCK) * TAR_BLOCK);
}

function tarHeader(name, size) {
  const header = Buffer.alloc(TAR_BLOCK);
  const octal = (value, digits) => value.toString(8).padStart(digits, '0');
  header.write(name, 0);
  header.write(octal(0o755, 7), 100);
  header.write(octal(size, 11), 124);
  // The checksum counts as spaces, and 0 is a plain file.
  header.write(`${' '.repeat(8)}0`, 148);
  const checksum = header.reduce((sum, byte) => sum + byte);
  header.write(octal(checksum, 7), 148);
  return header;
}
