import { isDeepStrictEqual } from 'node:util';
import { KwarmError } from '../../api/errors.js';
import { findOwnControlPlane } from '../../api/formats/applied-kind.js';
import { parseMinorVersion } from '../../api/settings/cluster.js';
import { allowsRoll } from '../../api/settings/rolling-update.js';
import { type Group, readOwnedGroups } from '../../aws/autoscaling/reads.js';
import { type Cloud, readEach } from '../../aws/cloud.js';
import type { Change } from '../../engine/plan.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { readRevision, listRevisionNumbers } from '../../state/revisions.js';
import type { ApiAccess } from '../access/api-access.js';
import { getTaggedGroupName } from '../group-tags.js';
import { type ClusterLock, type ClusterOptions, notify } from '../options.js';
import type { PendingPlan } from '../update/update.js';
import { listChangedPins } from '../update/pins/record.js';
import { KWARM_VERSION } from '../versions/installation.js';
import { readNextRelease } from '../versions/releases.js';
import { findOutdatedInstances, isControlPlaneGroup } from '../versions/skew.js';
import type { RollContext } from './context.js';
import { waitUntilReady } from './waiting.js';

export interface UpgradeContext extends RollContext {
  planUpdate: () => Promise<PendingPlan>;
}

/** The half of a minor upgrade that `update cluster` held back until the control plane has been rolled. */
export interface PendingMinorUpgrade {
  /** The workers that it will make stale, each with the reason. */
  followers: Map<string, string>;
  /** Records the upgrade, since the instances alone do not show whether the add-ons have followed. */
  begin(): Promise<void>;
  /** Gives the workers' templates and the add-ons the new release. */
  release(roll: UpgradeContext, lock: ClusterLock): Promise<void>;
}

const UPDATE_FIRST = 'Run `kwarm update cluster --yes`, and then the roll again.';

/** The fields that a release changes, by kind. A file may change in any way. */
const RELEASE_FIELDS: Record<string, string[]> = {
  LaunchTemplate: ['UserData', 'InstanceTags'],
  AutoscalingGroup: ['LaunchTemplateVersion'],
};

/**
 * Only a roll of the whole cluster finishes an upgrade, since that changes every group and needs every member replaced.
 */
export async function findUpgrade(
  { cloud, state, record, manifests }: Pick<ApiAccess, 'cloud' | 'state' | 'record'> & Pick<RollContext, 'manifests'>,
  isWholeCluster: boolean,
  options: ClusterOptions,
): Promise<PendingMinorUpgrade | undefined> {
  const version = findOwnControlPlane(record.applied)?.kubernetesVersion;
  if (!version) return;
  const groups = await readOwnedGroups(cloud);
  const held = await findOutdatedTemplates(cloud, groups, version);
  const members = await findOutdatedInstances(cloud, groups.filter(isControlPlaneGroup), version);
  if (held.length + members.length === 0 && !record.upgrading) return;
  const optedOut = groups.filter(
    (group) => isControlPlaneGroup(group) && !allowsRoll(manifests, getTaggedGroupName(group)),
  );
  if (!isWholeCluster || (await findOutdatedInstances(cloud, optedOut, version)).length > 0) {
    notify(options, [
      `New workers get Kubernetes ${version} only after the control plane's roll, from \`kwarm update cluster --yes\` or a roll of every group.`,
    ]);
    return;
  }
  if (held.some(isControlPlaneGroup)) throw new KwarmError(`The update to ${version} did not finish. ${UPDATE_FIRST}`);
  await rejectUnappliedEdits(state);

  const workers = await findOutdatedInstances(cloud, held, version);
  return {
    followers: new Map(workers.map(({ id, version: running }) => [id, `runs Kubernetes ${running}, not ${version}`])),
    async begin() {
      await state.update((latest) => ({ ...latest, upgrading: true }));
    },
    async release(roll, lock) {
      roll.reportProgress(`The control plane runs Kubernetes ${version}, so the workers and add-ons may follow`);
      await waitUntilReady(roll, 'the old members to leave', async () => {
        const [member] = await findOutdatedInstances(
          cloud,
          (await readOwnedGroups(cloud)).filter(isControlPlaneGroup),
          version,
        );
        return member && `${member.id} runs Kubernetes ${member.version}`;
      });
      await rejectUnappliedEdits(state);
      const plan = await roll.planUpdate();
      rejectUnrelatedChanges(plan.changes);
      await plan.apply(lock);
      await waitUntilReady(roll, 'the new templates', async () => {
        const [group] = await findOutdatedTemplates(cloud, await readOwnedGroups(cloud), version);
        return group && `${group.AutoScalingGroupName} still has the old one`;
      });
      await state.update((latest) => ({ ...latest, upgrading: undefined }));
    },
  };
}

function findOutdatedTemplates(cloud: Cloud, groups: Group[], version: string): Promise<Group[]> {
  return readEach(groups, async (group) => {
    const next = await readNextRelease(cloud, group);
    return next && parseMinorVersion(next.version) < parseMinorVersion(version) ? [group] : [];
  });
}

/** A roll shows no plan, so it must apply nothing that an update has not. */
async function rejectUnappliedEdits(state: ClusterState): Promise<void> {
  const [{ manifests, applied, machineImages }, numbers] = await Promise.all([
    state.read(),
    listRevisionNumbers(state),
  ]);
  const latest = await readRevision(state, numbers.at(-1) ?? 1);
  if (!isDeepStrictEqual(latest.manifests, manifests))
    throw new KwarmError(`The manifests have edits that were never applied. ${UPDATE_FIRST}`);
  if (listChangedPins(latest, { machineImages }).length > 0)
    throw new KwarmError(`\`kwarm upgrade cluster\` has stored pins that were never applied. ${UPDATE_FIRST}`);
  if (applied?.kwarmVersion !== KWARM_VERSION)
    throw new KwarmError(`Another version of kwarm began this upgrade. ${UPDATE_FIRST}`);
}

function rejectUnrelatedChanges(changes: Change[]): void {
  const unrelated = changes.filter(
    ({ kind, action, fields }) =>
      !['ManagedFile', 'ClusterFile', 'WarmPoolContent'].includes(kind) &&
      !(action === 'update' && Object.keys(fields).every((field) => RELEASE_FIELDS[kind]?.includes(field))),
  );
  if (unrelated.length === 0) return;
  const names = unrelated.map(({ kind, name }) => `${kind}/${name}`).join(', ');
  throw new KwarmError(`Besides the upgrade, an update would change ${names}. ${UPDATE_FIRST}`);
}
