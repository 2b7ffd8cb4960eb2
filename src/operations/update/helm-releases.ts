import { KwarmError } from '../../api/errors.js';
import { tryParseAddonDocument } from '../../api/formats/addon-document-text.js';
import type { AddonDocument, AddonRelease } from '../../api/formats/addon-document.js';
import { ADDONS_FILE, releaseKey } from '../../api/formats/addon-status.js';
import { TAGS } from '../../api/names.js';
import { SYSTEM_NAMESPACE } from '../../api/settings/addons.js';
import type { Cloud } from '../../aws/cloud.js';
import { workloadVolumes } from '../../aws/leftovers/workload-data.js';
import { clusterFile } from '../../aws/s3/cluster-file.js';
import type { Change } from '../../engine/plan.js';
import type { Inventory } from '../../engine/resource.js';

/** What a change of the add-ons' document does in the cluster. The controller carries it out, so it is no task. */

const EBS_DRIVER = releaseKey({ namespace: SYSTEM_NAMESPACE, name: 'aws-ebs-csi-driver' });
const MAX_VOLUMES_NAMED = 5;

export function findPublishedAddons(inventory: Inventory): AddonDocument | undefined {
  return tryParseAddonDocument(
    inventory.get(clusterFile.kind)?.find(({ name }) => name === ADDONS_FILE)?.fields.Contents,
  );
}

/** The changes, with a deletion for each release that they have the controller uninstall. */
export function withReleaseDeletions(changes: Change[]): Change[] {
  const deletions = listRemovedReleases(changes).map(({ namespace, name, chart }): Change => ({
    action: 'delete',
    kind: 'HelmRelease',
    name: `${namespace}/${name}`,
    fields: {},
    before: { Chart: chart?.url },
  }));
  const formatTitle = ({ kind, name }: Change): string => `${kind}/${name}`;
  const all = [...changes.filter(({ action }) => action === 'delete'), ...deletions];
  return [
    ...changes.filter(({ action }) => action !== 'delete'),
    ...all.sort((a, b) => (formatTitle(a) < formatTitle(b) ? -1 : 1)),
  ];
}

export function releaseNotices(changes: Change[]): string[] {
  const [before, after] = parseAddonDocuments(changes);
  const notices = listRemovedReleases(changes).map((release) =>
    releaseKey(release) === EBS_DRIVER
      ? 'The EBS driver is uninstalled. An update refuses that while the cluster has volumes of its making.'
      : `Helm release ${release.namespace}/${release.name} is uninstalled. Any volume claims of its own stay until you delete them.`,
  );
  if (before?.formatVersion === 1 && after?.formatVersion === 2) {
    notices.push(
      'A control plane that kwarm 0.1.0 launched could delete volume claims for this change of charts. ' +
        'If you have not rolled it since, add-ons stay as they are until `kwarm rolling-update cluster --yes`.',
    );
  }
  return notices;
}

/** Without its driver a volume can be neither mounted nor detached, so its pod could never move. */
export async function rejectEbsDriverRemoval(changes: Change[], cloud: Cloud): Promise<void> {
  if (!listRemovedReleases(changes).some((release) => releaseKey(release) === EBS_DRIVER)) return;
  const volumes = await workloadVolumes({ key: TAGS.workloadOf, value: cloud.owner.value }).list(cloud);
  if (volumes.length === 0) return;
  const names = volumes
    .slice(0, MAX_VOLUMES_NAMED)
    .map(({ name, fields: { Claim } }) => (typeof Claim === 'string' ? `${name} (claim ${Claim})` : name));
  const more = volumes.length > names.length ? ` and ${volumes.length - names.length} more` : '';
  throw new KwarmError(
    `The EBS driver cannot be removed while these volumes need it: ${names.join(', ')}${more}. ` +
      `Put cloudConfig.awsEBSCSIDriver back, or first delete their claims. A volume that is no longer in use may lose its tag ${TAGS.workloadOf} instead.`,
  );
}

function listRemovedReleases(changes: Change[]): AddonRelease[] {
  const [before, after] = parseAddonDocuments(changes);
  if (!before || !after) return [];
  const staying = new Set(after.releases.map(releaseKey));
  return before.releases.filter((release) => !staying.has(releaseKey(release)) && !release.essential);
}

function parseAddonDocuments(changes: Change[]): (AddonDocument | undefined)[] {
  const change = changes.find(
    ({ action, kind, name }) => action === 'update' && kind === clusterFile.kind && name === ADDONS_FILE,
  );
  return change ? [change.before, change.fields].map(({ Contents }) => tryParseAddonDocument(Contents)) : [];
}
