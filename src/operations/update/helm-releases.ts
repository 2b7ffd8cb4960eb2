import { KwarmError } from '../../api/errors.js';
import { tryParseAddonDocument } from '../../api/formats/addon-document-text.js';
import type { AddonDocument, AddonRelease } from '../../api/formats/addon-document.js';
import { ADDONS_FILE, releaseKey } from '../../api/formats/addon-status.js';
import { TAGS } from '../../api/names.js';
import { SYSTEM_NAMESPACE } from '../../api/settings/addons.js';
import type { Cloud } from '../../aws/cloud.js';
import { listBalancers } from '../../aws/leftovers/service-balancers.js';
import { workloadVolumes } from '../../aws/leftovers/workload-data.js';
import { clusterFile } from '../../aws/s3/cluster-file.js';
import type { Change } from '../../engine/plan.js';
import type { Inventory } from '../../engine/resource.js';

/** What a change of the add-ons' document does in the cluster. The controller carries it out, so it is no task. */

const EBS_DRIVER = releaseKey({ namespace: SYSTEM_NAMESPACE, name: 'aws-ebs-csi-driver' });
const BALANCER_CONTROLLER = releaseKey({ namespace: SYSTEM_NAMESPACE, name: 'aws-load-balancer-controller' });
const MAX_NAMED = 5;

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
      'A control plane that kwarm 0.1.0 launched cannot safely make this change of charts. ' +
        'If you have not rolled it since, add-ons stay as they are until `kwarm rolling-update cluster --yes`.',
    );
  }
  return notices;
}

/** Refuses to uninstall an add-on while AWS has resources that only it can look after. */
export async function rejectAddonRemovals(changes: Change[], cloud: Cloud): Promise<void> {
  const removed = listRemovedReleases(changes).map(releaseKey);
  if (removed.includes(EBS_DRIVER)) await rejectEbsDriverRemoval(cloud);
  if (removed.includes(BALANCER_CONTROLLER)) await rejectBalancerControllerRemoval(cloud);
}

/** Without its driver a volume can be neither mounted nor detached, so its pod could never move. */
async function rejectEbsDriverRemoval(cloud: Cloud): Promise<void> {
  const volumes = await workloadVolumes({ key: TAGS.workloadOf, value: cloud.owner.value }).list(cloud);
  if (volumes.length === 0) return;
  const names = volumes.map(({ name, fields: { Claim } }) =>
    typeof Claim === 'string' ? `${name} (claim ${Claim})` : name,
  );
  throw new KwarmError(
    `The EBS driver cannot be removed while these volumes need it: ${formatFirst(names)}. ` +
      `Put cloudConfig.awsEBSCSIDriver back, or first delete their claims. A volume that is no longer in use may lose its tag ${TAGS.workloadOf} instead.`,
  );
}

/** Their targets would never follow the nodes again, and their Ingresses and Services could not be deleted. */
async function rejectBalancerControllerRemoval(cloud: Cloud): Promise<void> {
  const balancers = await listBalancers(cloud, { [TAGS.balancerOf]: cloud.owner.value });
  if (balancers.length === 0) return;
  throw new KwarmError(
    `The load balancer controller cannot be removed while these load balancers need it: ${formatFirst(balancers.map(({ name }) => name))}. ` +
      'Put awsLoadBalancerController back, or first delete their Ingresses, Services and Gateways.',
  );
}

function formatFirst(names: string[]): string {
  return (
    names.slice(0, MAX_NAMED).join(', ') + (names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '')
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
