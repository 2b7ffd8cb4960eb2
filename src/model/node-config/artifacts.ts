import type { ContentArtifact } from '../../api/formats/warm-content.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { formatSelection, getArtifactFolder } from '../../api/settings/warm-content.js';
import { UNKNOWN } from '../../engine/values.js';
import type { ModelContext } from '../context.js';

/** A group's artifacts with their versions. Where a source was skipped, its folder keeps what is published for it. */
export function buildArtifacts({ facts }: ModelContext, group: ResolvedGroup): ContentArtifact[] {
  const published = facts.publishedContent.get(group.name)?.artifacts ?? [];
  return (group.warmPool?.artifacts ?? []).flatMap((artifact) => {
    const found = facts.artifacts.get(formatSelection(artifact));
    if (found?.kind === 'skipped')
      return published.filter((each) => getArtifactFolder(each) === getArtifactFolder(artifact));
    return { ...artifact, ...(found?.summary ?? { version: UNKNOWN }) };
  });
}

/**
 * For each path, the S3 source that it had before its present one. The role is changed ahead of the content, so without
 * this nodes would be denied what they are still told to fetch, and for good if the update then failed.
 */
export function findPreviousSources(context: ModelContext, group: ResolvedGroup): Record<string, string> {
  const { artifacts = [], previousSources = {} } = context.facts.publishedContent.get(group.name) ?? {};
  const entries = buildArtifacts(context, group).flatMap(({ path, source }) => {
    const earlier = [artifacts.find((each) => each.path === path)?.source, previousSources[path]];
    const previous = earlier.find((each) => each?.startsWith('s3://') && each !== source);
    return previous ? [[path, previous] as const] : [];
  });
  return Object.fromEntries(entries);
}
