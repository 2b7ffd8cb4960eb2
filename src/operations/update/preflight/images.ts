import { type Finding, fieldNotice } from '../../../api/finding.js';
import { isNodeGroup, type ResolvedGroup } from '../../../api/resolved/group.js';
import { sourceManifests } from '../../../api/resolved/resolve.js';
import type { ModelContext } from '../../../model/context.js';
import { buildContent } from '../../../model/group/content.js';
import { openRegistries } from '../../assets/registry-logins.js';
import { sumArtifactSizes } from '../../pools/artifact-disk.js';
import { checkDisk, getHibernationBytes, sumLayerSizes } from '../../pools/disk.js';
import { findImageVolume } from '../../pools/image-volume.js';
import { type CheckedImage, PoolImages } from '../../pools/images.js';
import { getGroupArchitecture } from '../lookups/machines.js';
import { listLeavingArtifacts, WITH_OLD_ARTIFACTS } from './artifacts.js';
import { type PreflightCheck, type PreflightContext, toNotices } from './check.js';
import { readLaunchChanges } from './launch-changes.js';

/** An instance that cannot pull its images is abandoned, and AWS keeps launching replacements. */
export const imageCheck: PreflightCheck = {
  subject: 'The new images',

  async run(context) {
    const { modelContext, state } = context;
    const access = await openRegistries({ state, manifests: sourceManifests(modelContext) }, context);
    const images = new PoolImages({
      ...access,
      cluster: modelContext.cluster.manifest,
      assets: modelContext.assets,
      knowsSecret: true,
    });
    const groups = modelContext.groups.filter(isNodeGroup);
    return (await Promise.all(groups.map((group) => checkGroup(group, images, context)))).flat();
  },
};

async function checkGroup(group: ResolvedGroup, images: PoolImages, context: PreflightContext): Promise<Finding[]> {
  const { modelContext, machines } = context;
  const changes = await readLaunchChanges(group, context);
  const isNew = (download: string): boolean => changes.isNewImage(download);
  const { images: pooled = [], previousImages = [], artifacts = [] } = buildContent(modelContext, group) ?? {};
  const { custom, mirrored } = listBootDownloads(modelContext, group);
  // Whether they fit depends on the pool's old images too.
  const volume = findImageVolume(group);
  const arriving = artifacts.filter((artifact) => changes.needsRoomFor(artifact));
  const toSize =
    changes.hasLessRoom || sumArtifactSizes(group, arriving, volume) > 0 || pooled.some(isNew) ? pooled : [];
  const names = new Set([...toSize, ...[...custom, ...mirrored].filter(isNew)]);
  const checkAll = (downloads: string[]): Promise<CheckedImage[]> =>
    Promise.all(downloads.map((name) => images.check(group.manifest, name, getGroupArchitecture(group, machines))));
  const [checked, previous] = await Promise.all([
    checkAll([...names]),
    checkAll(toSize.length > 0 ? previousImages : []),
  ]);

  const findings = checked
    .filter(({ download }) => isNew(download))
    // The catalog's images are built for both architectures, so the question is only whether they have been copied.
    .filter(
      ({ download, problem }) => problem?.kind !== 'platform' || pooled.includes(download) || custom.includes(download),
    )
    .flatMap(toImageFindings);
  if (toSize.length === 0) return findings;
  const sized = checked.filter(({ download }) => toSize.includes(download));
  const bytes = sumArtifactSizes(group, artifacts, volume);
  const onDisk = checkFit(group, sized, bytes, context);
  if (onDisk.length > 0) return [...findings, ...onDisk];

  const leavingBytes = sumArtifactSizes(group, listLeavingArtifacts(modelContext, group), volume);
  // An instance parks without an earlier tag that does not fit, or that its registry has dropped, and a new instance
  // holds no old artifact. So none of these is an error.
  const withTags = checkFit(group, [...sized, ...previous.filter(({ layers }) => layers)], bytes, context);
  return [
    ...findings,
    ...toNotices('with the earlier tags of warmPool.keepPrevious', withTags),
    ...toNotices(WITH_OLD_ARTIFACTS, checkFit(group, sized, bytes + leavingBytes, context)),
  ];
}

/** What an instance needs in order to boot, by download name. The catalog's are known to exist, except on a mirror. */
function listBootDownloads({ assets }: ModelContext, group: ResolvedGroup): Record<'custom' | 'mirrored', string[]> {
  const [names, catalog] = [assets.contents.bootImages(group), assets.contents.systemImages];
  const downloads = (canonical: string[]): string[] => canonical.map((name) => assets.image(name));
  return {
    custom: downloads(names.filter((name) => !catalog.includes(name))),
    mirrored: downloads(names.filter((name) => catalog.includes(name) && assets.image(name) !== name)),
  };
}

/** The operator may lack a route or a permission that nodes have. */
function toImageFindings({ problem }: CheckedImage): Finding[] {
  if (!problem) return [];
  return [problem.kind === 'unknown' ? { ...problem.finding, severity: 'notice' } : problem.finding];
}

/** Images that could not be sized only add to the rest, so an error holds without them. */
function checkFit(
  group: ResolvedGroup,
  images: CheckedImage[],
  artifactBytes: number,
  { machines }: PreflightContext,
): Finding[] {
  const sizes = sumLayerSizes(images.flatMap(({ layers = [] }) => layers));
  const { findings } = checkDisk(group, sizes, getHibernationBytes(group, machines), artifactBytes);
  const unsized = images.filter(({ layers }) => !layers).map(({ download }) => download);
  if (findings.length > 0 || unsized.length === 0) return findings;
  const message = `whether the images fit could not be checked, without the size of ${unsized.join(', ')}`;
  return [fieldNotice(group.manifest, findImageVolume(group)?.fields.size ?? [], message)];
}
