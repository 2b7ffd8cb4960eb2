import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import gt from 'semver/functions/gt.js';
import lt from 'semver/functions/lt.js';
import manifest from '../../../package.json' with { type: 'json' };
import { KwarmError } from '../../api/errors.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import { formatBundleKey, type Program } from '../../aws/s3/bundle.js';
import type { Facts } from '../../model/context.js';

export const KWARM_VERSION = manifest.version;

export interface Bundles {
  hashes: Facts['bundles'];
  /** By their keys under `configBase`. */
  contents: Map<string, Uint8Array>;
}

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

/** The programs that ship with this kwarm and run on instances. */
export async function readBundles(): Promise<Bundles> {
  const contents = new Map<string, Uint8Array>();
  const readAndHash = async (program: Program): Promise<string> => {
    const bytes = await readFile(resolveBundlePath(program));
    const sha256 = createHash('sha256').update(bytes).digest('hex');
    contents.set(formatBundleKey(program, sha256), bytes);
    return sha256;
  };
  return {
    hashes: {
      version: KWARM_VERSION,
      agent: await readAndHash('agent'),
      'control-plane-agent': await readAndHash('control-plane-agent'),
      'eks-agent': await readAndHash('eks-agent'),
      controller: await readAndHash('controller'),
    },
    contents,
  };
}

/** The hashes alone, as the build noted them. They are all that an offline plan needs. */
export async function readBundleHashes(): Promise<Facts['bundles']> {
  const text = await readFile(join(dirname(resolveBundlePath('agent')), 'bundles.json'), 'utf8');
  return { version: KWARM_VERSION, ...(JSON.parse(text) as Record<Program, string>) };
}

function resolveBundlePath(program: Program): string {
  return createRequire(import.meta.url).resolve(`#bundles/${program}`);
}
