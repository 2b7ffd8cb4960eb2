import pLimit from 'p-limit';
import { KwarmError, errorMessage } from '../../api/errors.js';
import type { Cluster } from '../../api/manifest.js';
import { ARCHITECTURES } from '../../api/names.js';
import type { FileAsset, ImageAsset } from '../../assets/builder.js';
import { UNRESOLVED } from '../../assets/catalog/files.js';
import { copyFile } from '../../assets/copy/file.js';
import { ImageCopier } from '../../assets/copy/image.js';
import { type ByteProgress, Meter } from '../../assets/copy/meter.js';
import { type ImageLocation, locateImage } from '../../assets/registry/location.js';
import { ensureEcrRepository } from '../../clients/aws/ecr-repository.js';
import { createRetryStrategy } from '../../clients/aws/retries.js';
import { s3Client } from '../../clients/aws/s3.js';
import type { Repositories } from '../../clients/registry/repository.js';
import { notify } from '../options.js';
import { createWaitContext } from '../wait-context.js';
import { lookUpChecksums } from './checksums.js';
import { type AssetOptions, loadAssets, type LoadedAssets } from './list.js';
import { openRegistries } from './registry-logins.js';

export interface CopyResult {
  canonical: string;
  download: string;
  /** `skipped` means that there is no mirror to copy it to. */
  status: 'copied' | 'present' | 'skipped' | 'failed';
  /** How much was sent for it. */
  bytes: number;
  error?: string;
}

export interface CopyReport {
  images: (CopyResult & { digest?: string })[];
  files: (CopyResult & { sha: string })[];
}

export type CopyEvent = ({ type: 'sending'; canonical: string } & ByteProgress) | { type: 'ended'; result: CopyResult };

export interface CopyOptions extends AssetOptions {
  onCopy?: (event: CopyEvent) => void;
}

const CONCURRENT_IMAGES = 4;

// Each holds an S3 part in memory.
const CONCURRENT_FILES = 2;

/** Fills the cluster's mirrors. An asset's failure is in the report, and stops no other. */
export async function copyAssets(options: CopyOptions): Promise<CopyReport> {
  const loaded = await loadAssets(options);
  notify(options, [...loaded.manifests.notices, ...checkMirrorsSet(loaded.manifests.cluster)]);
  // Before any copy starts, so that none is left running if the cluster's secret cannot be read.
  const { asUser } = await openRegistries(loaded, options);
  const [images, files] = await Promise.all([copyImages(loaded, asUser, options), copyFiles(loaded, options)]);
  return { images, files };
}

/** Notices of what will not be copied. Throws if that is everything. */
function checkMirrorsSet({ spec }: Cluster): string[] {
  const { containerRegistry, containerProxy, fileRepository } = spec.assets ?? {};
  const images =
    containerProxy === undefined
      ? 'spec.assets.containerRegistry is not set'
      : 'spec.assets.containerProxy is a cache that fills itself as nodes pull';
  const files = 'spec.assets.fileRepository is not set';
  if (containerRegistry === undefined && fileRepository === undefined) {
    throw new KwarmError(
      `There is nowhere to copy to: ${images}, and ${files}. Set containerRegistry or fileRepository.`,
    );
  }
  if (containerRegistry === undefined) return [`No image is copied: ${images}.`];
  return fileRepository === undefined ? [`No file is copied: ${files}.`] : [];
}

async function copyImages(
  { manifests, assets }: LoadedAssets,
  repositories: Repositories,
  options: CopyOptions,
): Promise<CopyReport['images']> {
  const copier = new ImageCopier(repositories, async (repository) => {
    if (!(await ensureEcrRepository(repository, createWaitContext(options)))) return;
    options.onEvent?.({ type: 'progress', message: `Created the ECR repository ${repository.path}` });
  });
  const images = assets.images();
  const mirrored = manifests.cluster.spec.assets?.containerRegistry !== undefined;
  return pLimit(CONCURRENT_IMAGES).map(images, async (image) => {
    let digest: string | undefined;
    const result = await runCopy(image, options, async (meter) => {
      if (!mirrored || image.download === image.canonical) return 'skipped';
      const copied = await copier.copy(locateImage(image.canonical), getCopyDestination(image, images), meter);
      digest = copied.digest;
      return copied.status;
    });
    return { ...result, digest };
  });
}

/** `app:1@sha256:…` is tagged too, as registries collect untagged images, unless another image claims that tag. */
function getCopyDestination({ download }: ImageAsset, images: ImageAsset[]): ImageLocation {
  const location = locateImage(download);
  const conflicts = images
    .map((image) => locateImage(image.download))
    .filter(
      ({ path, tag, reference }) => path === location.path && tag === location.tag && reference !== location.reference,
    );
  return conflicts.length > 0 && location.reference !== location.tag ? { ...location, tag: undefined } : location;
}

async function copyFiles(
  { manifests, assets, state }: LoadedAssets,
  options: CopyOptions,
): Promise<CopyReport['files']> {
  const waits = createWaitContext(options);
  const settings = { s3: s3Client(manifests.resolved.cluster.region, createRetryStrategy(waits)), ...waits };
  const found: Record<string, string> = {};
  const getSha = (file: FileAsset): string => file.sha256 ?? found[file.canonical] ?? UNRESOLVED;
  const files = await pLimit(CONCURRENT_FILES).map(assets.files(), async (file) => {
    const result = await runCopy(file, options, async (meter) => {
      if (file.download === file.canonical) return 'skipped';
      Object.assign(found, (await lookUpChecksums([file], [...ARCHITECTURES], settings.s3, waits)).found);
      return copyFile({ ...file, sha256: getSha(file) }, meter, settings);
    });
    return { ...result, sha: getSha(file) };
  });
  await state
    ?.update((record) => ({ ...record, checksums: { ...found, ...record.checksums } }))
    .catch((error: unknown) =>
      notify(options, [`The hashes that were looked up were not kept: ${errorMessage(error)}`]),
    );
  return files;
}

async function runCopy(
  { canonical, download }: ImageAsset | FileAsset,
  { onCopy, signal }: CopyOptions,
  copy: (meter: Meter) => Promise<CopyResult['status']>,
): Promise<CopyResult> {
  signal?.throwIfAborted();
  const meter = new Meter((amount) => onCopy?.({ type: 'sending', canonical, ...amount }));
  const outcome = await copy(meter).then(
    (status) => ({ status }),
    (error: unknown) => ({ status: 'failed' as const, error: errorMessage(error) }),
  );
  signal?.throwIfAborted();
  const result = { canonical, download, bytes: meter.amount().done, ...outcome };
  onCopy?.({ type: 'ended', result });
  return result;
}
