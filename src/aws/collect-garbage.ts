import type { LaunchTemplateVersion } from '@aws-sdk/client-ec2';
import { batches } from '../clients/aws/paging.js';
import type { Existing } from '../engine/resource.js';
import { fromLaunchResponse } from './autoscaling/launch.js';
import { readLiveAndWarmInstances, readOwnedGroups } from './autoscaling/reads.js';
import { type Cloud, readEach } from './cloud.js';
import { fromResponse } from './compute/launch-template-data.js';
import { describeVersions, launchTemplate } from './compute/launch-template.js';
import { collectListings } from './s3/artifact-listing.js';
import { BUNDLE_TAGS } from './s3/bundle.js';
import { NODE_CONFIG_TAG } from './s3/managed-file.js';

export const NODE_FOLDER = 'nodeup/';

/**
 * Deletes the template versions that no group or instance uses, then the node configs and bundles that no version
 * refers to, then the listings that no node config names. What was current before the apply stays one more run: an
 * instance may be launching from it.
 * `wanted` has the keys that the apply depends on, since AWS may not list its newest versions yet.
 */
export async function collectGarbage(cloud: Cloud, wanted: string[]): Promise<void> {
  const templates = await launchTemplate.list(cloud);
  const groups = await readOwnedGroups(cloud);
  const instances = await readEach(groups, (group) => readLiveAndWarmInstances(cloud, group));
  const used = new Set([
    ...templates.map(({ outputs }) => `${outputs.id} ${outputs.version ?? ''}`),
    ...instances.map(
      ({ LaunchTemplate }) => `${LaunchTemplate?.LaunchTemplateId ?? ''} ${LaunchTemplate?.Version ?? ''}`,
    ),
  ]);

  const launched = new Set(groups.map((group) => fromLaunchResponse(group).LaunchTemplate?.id));
  const remaining = await readEach(
    templates.filter(({ outputs }) => launched.has(outputs.id)),
    (template) => pruneVersions(cloud, template, used),
  );
  const tags = remaining.map(({ LaunchTemplateData = {} }) => fromResponse(LaunchTemplateData).InstanceTags);
  const listReferenced = (tag: string): string[] => [...new Set(tags.flatMap((each) => each[tag] ?? []))];
  const kept = new Set([...wanted, ...[NODE_CONFIG_TAG, ...Object.values(BUNDLE_TAGS)].flatMap(listReferenced)]);
  await cloud.configBase.remove((await cloud.configBase.keys(NODE_FOLDER)).filter((key) => !kept.has(key)));
  await collectListings(cloud, wanted, listReferenced(NODE_CONFIG_TAG));
}

/** Returns the versions that remain. */
async function pruneVersions(cloud: Cloud, { outputs }: Existing, used: Set<string>): Promise<LaunchTemplateVersion[]> {
  const LaunchTemplateId = outputs.id;
  const versions = await describeVersions(cloud, LaunchTemplateId);
  const unused = versions.filter(
    ({ VersionNumber = 0 }) =>
      VersionNumber < Number(outputs.version) && !used.has(`${LaunchTemplateId} ${VersionNumber}`),
  );
  // The default version cannot be deleted.
  if (unused.some(({ DefaultVersion }) => DefaultVersion)) {
    await cloud.ec2.modifyLaunchTemplate({ LaunchTemplateId, DefaultVersion: outputs.version });
  }
  for (const batch of batches(unused, 200)) {
    const Versions = batch.map(({ VersionNumber }) => String(VersionNumber));
    await cloud.ec2.deleteLaunchTemplateVersions({ LaunchTemplateId, Versions });
  }
  return versions.filter((version) => !unused.includes(version));
}
