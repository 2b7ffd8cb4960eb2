import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import gt from 'semver/functions/gt.js';
import lt from 'semver/functions/lt.js';
import manifest from '../../../package.json' with { type: 'json' };
import { KwarmError } from '../../api/errors.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import { parseBundleKey, type Program } from '../../aws/s3/bundle.js';
import type { Facts } from '../../model/context.js';

export const KWARM_VERSION = manifest.version;

/** An older kwarm would undo what a later one has made, or miss it. */
export function rejectOlderKwarm({ applied }: Pick<ClusterRecord, 'applied'>): void {
  if (applied && gt(applied.kwarmVersion, KWARM_VERSION)) {
    throw new KwarmError(
      `kwarm ${applied.kwarmVersion} last updated this cluster, and this is ${KWARM_VERSION}. Upgrade kwarm.`,
    );
  }
}

/** Whether kwarm 0.1 made this apply. It had other defaults, and kept no pins. */
export function wasAppliedByFirstRelease({ kwarmVersion }: { kwarmVersion: string }): boolean {
  return lt(kwarmVersion, '0.2.0');
}

/** A program that ships with this kwarm and runs on instances, by its key under `configBase`. */
export async function readBundle(key: string): Promise<Uint8Array> {
  const { program, sha256 } = parseBundleKey(key);
  const path = resolveBundlePath(program);
  const bytes = await readFile(path);
  // Instances check the hash, so a wrong file would fail every launch.
  if (hash('sha256', bytes) !== sha256)
    throw new KwarmError(`${path} is not the file that this kwarm was built with. Install kwarm again.`);
  return bytes;
}

/** As the build noted them, so that a plan need not read the programs. */
export async function readBundleHashes(): Promise<Facts['bundles']> {
  const text = await readFile(join(dirname(resolveBundlePath('agent')), 'bundles.json'), 'utf8');
  return { version: KWARM_VERSION, ...(JSON.parse(text) as Record<Program, string>) };
}

function resolveBundlePath(program: Program): string {
  return createRequire(import.meta.url).resolve(`#bundles/${program}`);
}
