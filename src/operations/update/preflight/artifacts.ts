import type { Finding } from '../../../api/finding.js';
import type { ContentArtifact } from '../../../api/formats/warm-content.js';
import type { ResolvedGroup } from '../../../api/resolved/group.js';
import type { ModelContext } from '../../../model/context.js';
import { buildArtifacts } from '../../../model/node-config/artifacts.js';
import { checkArtifactDisks } from '../../pools/artifact-disk.js';
import { getHibernationBytes } from '../../pools/disk.js';
import { type PreflightCheck, type PreflightContext, toNotices } from './check.js';
import { readLaunchChanges } from './launch-changes.js';

export const WITH_OLD_ARTIFACTS = 'on a node whose pods still use the old artifacts';

/** An instance that has no room for an artifact is abandoned. The check of images covers the volume that they are on. */
export const artifactCheck: PreflightCheck = {
  subject: 'The room for new artifacts',

  async run(context) {
    const groups = context.modelContext.groups.filter(({ warmPool }) => warmPool?.artifacts.length);
    return (await Promise.all(groups.map((group) => checkGroup(group, context)))).flat();
  },
};

/** The published versions that the update takes away. A node keeps them for as long as a pod uses them. */
export function listLeavingArtifacts(context: ModelContext, group: ResolvedGroup): ContentArtifact[] {
  const staying = buildArtifacts(context, group).map(({ version }) => version);
  const { artifacts = [] } = context.facts.publishedContent.get(group.name) ?? {};
  return artifacts.filter(({ version }) => !staying.includes(version));
}

async function checkGroup(group: ResolvedGroup, context: PreflightContext): Promise<Finding[]> {
  const artifacts = buildArtifacts(context.modelContext, group);
  const changes = await readLaunchChanges(group, context);
  if (!artifacts.some((artifact) => changes.needsRoomFor(artifact))) return [];
  const memoryBytes = getHibernationBytes(group, context.machines);
  const findings = checkArtifactDisks(group, artifacts, memoryBytes);
  if (findings.length > 0) return findings;
  const both = [...artifacts, ...listLeavingArtifacts(context.modelContext, group)];
  const shortages = checkArtifactDisks(group, both, memoryBytes).filter(({ severity }) => severity === 'error');
  return toNotices(WITH_OLD_ARTIFACTS, shortages);
}
