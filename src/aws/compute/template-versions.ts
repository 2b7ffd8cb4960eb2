import { sameValue } from '../../engine/values.js';
import { withoutContent } from '../../pool/launch-template.js';
import { cachedRead, type Cloud } from '../cloud.js';
import { NODE_CONFIG_TAG } from '../s3/managed-file.js';
import { fromResponse, type TemplateData } from './launch-template-data.js';
import { describeVersions } from './launch-template.js';

const knownVersions = cachedRead(() => new Map<string, TemplateData>());

/** A template's version, unless it has been deleted. Versions never change, so each is read once. */
export async function readTemplateVersion(
  cloud: Cloud,
  id: string,
  version: string,
): Promise<TemplateData | undefined> {
  const versions = knownVersions(cloud);
  if (!versions.has(`${id} ${version}`)) {
    // Only those in use are kept, so there are few.
    for (const { VersionNumber = 0, LaunchTemplateData = {} } of await describeVersions(cloud, id))
      versions.set(`${id} ${VersionNumber}`, fromResponse(LaunchTemplateData));
  }
  return versions.get(`${id} ${version}`);
}

/**
 * Why an instance of one version is not what the other would launch, content aside. After a change of images or a
 * rollback, the two are the same.
 */
export async function describeVersionDifference(
  cloud: Cloud,
  id: string,
  [launched, current]: [string, string],
): Promise<string | undefined> {
  const reason = `launched from template version ${launched}, not ${current}`;
  const versions = [await readTemplateVersion(cloud, id, launched), await readTemplateVersion(cloud, id, current)];
  const [old, wanted] = versions.map((version) => version && withoutContent(version));
  if (!old || !wanted) return reason;
  const [before, after]: Record<string, unknown>[] = [old, wanted];
  const fields = Object.keys({ ...old, ...wanted }).filter((field) => !sameValue(before?.[field], after?.[field]));
  if (fields.length === 0) return undefined;
  // Tags and user data both point to the node config, and change with it.
  const labels =
    old.InstanceTags[NODE_CONFIG_TAG] === wanted.InstanceTags[NODE_CONFIG_TAG]
      ? fields
      : ['node config', ...fields.filter((field) => field !== 'InstanceTags' && field !== 'UserData')];
  return `${reason} (${labels.join(', ')})`;
}
