import type { PublishedContent } from '../../api/formats/warm-content.js';
import { formatDocuments } from '../../api/reading/document.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { listPoolImages } from '../../api/settings/warm-content.js';
import type { WarmPool } from '../../api/settings/warm-pool.js';
import { sortedUnlessEmpty } from '../../api/values/sorted.js';
import { warmPoolContent, warmPoolWorkloads } from '../../aws/s3/pool-content.js';
import { task } from '../../engine/task.js';
import { UNKNOWN } from '../../engine/values.js';
import { repositoryName, selectPreviousImages } from '../../pool/content.js';
import type { ConfigBase } from '../config-base.js';
import type { AwsTask, ModelContext } from '../context.js';
import { findPreviousSources } from '../node-config/artifacts.js';
import { buildPullConfig } from '../node-config/pulls.js';
import { buildSpareNodes } from './spare-nodes.js';

/** Undefined for a group without a pool. Agents pull as soon as it is written, so it follows all that they need for that. */
export function modelContent(
  context: ModelContext,
  group: ResolvedGroup,
  { bucket, secrets, listings }: ConfigBase,
  policies: AwsTask[],
): AwsTask | undefined {
  const content = buildContent(context, group);
  const named = content?.artifacts?.map(({ version }) => listings.get(version)) ?? [];
  const needs = [bucket, ...secrets, ...policies];
  const Contents = context.facts.workloads.get(group.name)?.document;
  // Before the content, and so before any instance is launched.
  const workloads =
    Contents === undefined ? undefined : task(warmPoolWorkloads, group.name, () => ({ Contents }), needs);
  const after = [...needs, ...named, workloads];
  return content && task(warmPoolContent, group.name, () => ({ Contents: formatDocuments([content]) }), after);
}

/** What each group with a pool would publish, by its name. */
export function buildAllContent(context: ModelContext): Map<string, PublishedContent> {
  return new Map(
    context.groups.flatMap((group) => {
      const content = buildContent(context, group);
      return content ? [[group.name, content] as const] : [];
    }),
  );
}

export function buildContent(context: ModelContext, group: ResolvedGroup): PublishedContent | undefined {
  const pool = group.warmPool;
  if (!pool) return undefined;
  const config = buildPullConfig(context, group);
  const { warmPoolImages: images = [], imageAliases, pinDigests } = config;
  const published = context.facts.publishedContent.get(group.name);
  const previous = published ? findPreviousImages(context, pool, images, published) : [];
  const previousAliases = Object.entries(published?.imageAliases ?? {}).filter(([name]) => previous.includes(name));
  return {
    formatVersion: 1,
    images,
    previousImages: previous.length > 0 ? previous : undefined,
    imageAliases: sortedUnlessEmpty({ ...Object.fromEntries(previousAliases), ...imageAliases }),
    pinDigests,
    imagesFrom: pool.imagesFrom.length > 0 ? pool.imagesFrom : undefined,
    daemonSetsFor: context.facts.workloads.get(group.name)?.node,
    artifacts: config.warmPoolArtifacts,
    previousSources: sortedUnlessEmpty(findPreviousSources(context, group)),
    warmUp: config.warmPoolWarmUp,
    keepPrevious: pool.keepPrevious,
    refresh: pool.refresh,
    refreshSurge: pool.refreshSurge,
    spareNodes: buildSpareNodes(context, group),
  };
}

/** Only of those that the pool's settings name: nobody rolls pods back to an earlier kube-proxy or pause. */
function findPreviousImages(
  { assets }: ModelContext,
  pool: WarmPool,
  images: string[],
  published: PublishedContent,
): string[] {
  // A preview knows no digests, and goes by the tags.
  const dropUnknownDigest = (name: string): string => name.replace(`@${UNKNOWN}`, '');
  const repositories = new Set(listPoolImages(pool).map((name) => repositoryName(assets.image(name))));
  const earlier = [...published.images, ...(published.previousImages ?? [])]
    .map(dropUnknownDigest)
    .filter((name) => repositories.has(repositoryName(name)));
  return selectPreviousImages(images.map(dropUnknownDigest), earlier, pool.keepPrevious);
}
