import { createCipheriv, createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync, statSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readFile, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { execa } from 'execa';
import { folders } from '../hub/settings.js';

const building = new Map();

/**
 * A `.tar.gz`, built once and cached: `{ file, size, sha256, tarSha256 }`. `entries` maps each path in it to
 * `{ copy: file }`, `{ text }`, `{ link: target }`, `{ random: bytes, seed }` or `{ folder: true }`.
 */
export function archive(entries) {
  const sources = Object.values(entries).map(({ copy }) => copy && statSync(copy).ctimeMs);
  const key = createHash('sha256')
    .update(JSON.stringify([entries, sources]))
    .digest('hex');
  if (!building.has(key)) building.set(key, cached(join(folders.cache, 'archives', `${key}.tar.gz`), entries));
  return building.get(key);
}

/** Writes what an archive would hold into a folder. */
export async function placeEntries(root, entries) {
  for (const [path, entry] of Object.entries(entries)) await place(join(root, path), entry);
}

export async function sha256Of(file) {
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  return hash.digest('hex');
}

async function cached(file, entries) {
  const record = `${file}.json`;
  if (!existsSync(record)) await writeFile(record, JSON.stringify(await build(file, entries)));
  return { file, ...JSON.parse(await readFile(record, 'utf8')) };
}

async function build(file, entries) {
  const root = await mkdtemp(join(folders.run, 'archive-'));
  await placeEntries(root, entries);
  const tops = [...new Set(Object.keys(entries).map((path) => path.split('/')[0]))];
  const tar = `${root}.tar`;
  await execa('tar', ['--create', '--file', tar, '--sort=name', '--mtime=2025-01-01', '--directory', root, ...tops]);
  await mkdir(dirname(file), { recursive: true });
  await pipeline(createReadStream(tar), createGzip({ level: 1, chunkSize: 2 ** 20 }), createWriteStream(file));
  const record = { size: (await stat(file)).size, sha256: await sha256Of(file), tarSha256: await sha256Of(tar) };
  await Promise.all([rm(root, { recursive: true }), rm(tar)]);
  return record;
}

async function place(path, { copy, text, link, random, seed, folder }) {
  await mkdir(folder ? path : dirname(path), { recursive: true });
  if (copy) await copyFile(copy, path);
  if (link) await symlink(link, path);
  if (text !== undefined) await writeFile(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  if (random) await writeFile(path, noise(random, seed));
}

/** The same incompressible bytes for the same seed. */
function* noise(size, seed) {
  const cipher = createCipheriv('aes-256-ctr', createHash('sha256').update(seed).digest(), Buffer.alloc(16));
  for (let left = size; left > 0; left -= 2 ** 20) yield cipher.update(Buffer.alloc(Math.min(left, 2 ** 20)));
}
