import { ownedGroups } from '../../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../../aws/cloud.js';
import { readTemplateVersion } from '../../../aws/compute/template-versions.js';
import { BUNDLE_TAGS, formatBundleKey } from '../../../aws/s3/bundle.js';
import type { ModelContext } from '../../../model/context.js';
import { isControlPlaneGroup } from '../../versions/skew.js';

/** The controller of 0.1.0 follows no workloads, refreshes no pool and keeps no spare nodes, and says nothing of it. */
export async function oldControllerNotices({ groups, facts }: ModelContext, cloud: Cloud): Promise<string[]> {
  const needing = groups.filter(
    ({ warmPool: pool }) => pool && (pool.refresh === 'Automatic' || pool.imagesFrom.length > 0 || pool.spareNodes > 0),
  );
  if (needing.length === 0) return [];
  const members = (await ownedGroups(cloud)).filter(isControlPlaneGroup).flatMap(({ Instances = [] }) => Instances);
  const controllers = await readEach(members, async ({ LaunchTemplate: { LaunchTemplateId, Version } = {} }) => {
    const version =
      LaunchTemplateId && Version ? await readTemplateVersion(cloud, LaunchTemplateId, Version) : undefined;
    return version ? [version.InstanceTags[BUNDLE_TAGS.controller]] : [];
  });
  if (controllers.every((key) => key === formatBundleKey('controller', facts.bundles.controller))) return [];
  return [
    `The control plane runs an earlier kwarm's controller, which may ignore imagesFrom, spareNodes and refresh: Automatic (${needing.map(({ name }) => name).join(', ')}). ` +
      'After the update, renew it with `kwarm rolling-update cluster --yes`.',
  ];
}
