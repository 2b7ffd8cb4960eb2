import { raceAbort } from '../../api/abort.js';
import { KwarmError, errorMessage } from '../../api/errors.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import { readOwnedGroups } from '../../aws/autoscaling/reads.js';
import type { Cloud } from '../../aws/cloud.js';
import { awsClients } from '../../clients/aws/clients.js';
import { SECOND, systemClock } from '../../clients/clock.js';
import { type ClusterState, RECORD_KEY } from '../../state/cluster-state.js';
import { hasHadCopy, rejectIfBehind, formatRestoreCommand } from '../../state/copy.js';
import { createS3Store } from '../../state/s3-store.js';
import { validateDraft, toDraft } from '../manifests/load.js';
import { findClusters, type FoundCluster } from './find-clusters.js';

const LOOKUP_TIMEOUT_MS = 10 * SECOND;

/** Refuses to plan from a store that has missed a change, or the deletion, made through another one. */
export async function rejectStaleStore(state: ClusterState, cloud: Cloud): Promise<void> {
  const configBase = createS3Store(cloud.configBase);
  // Read first: a first apply that is under way writes the copy before its record says so.
  const record = await state.read();
  if ((await rejectIfBehind(state, configBase)) || !hasHadCopy(record)) return;
  // If the groups still exist, only the copy was lost, and the apply writes it again.
  if ((await readOwnedGroups(cloud)).length > 0) return;
  throw new KwarmError(
    `Cluster ${state.name} has been deleted, but ${state.store.location} still holds its state. ` +
      `\`kwarm delete cluster --name ${state.name} --yes\` removes that; \`kwarm get all -o yaml\` prints the manifests first.`,
  );
}

/** For a first plan: a kwarm cluster of this name may be this one, from before its state was lost. */
export async function rejectDuplicateClusterName(state: ClusterState, cloud: Cloud): Promise<void> {
  const duplicate = (await findClusters(cloud, state.name)).find(({ id }) => id !== cloud.owner.value);
  if (!duplicate) return;
  const command = formatRestoreCommand(state, duplicate.configBase ?? 'CONFIG_BASE');
  throw new KwarmError(
    `Another kwarm cluster of the same name exists in ${cloud.region} (id ${duplicate.id}), and nothing was changed. ` +
      `If it is yours and its state store was lost, run \`${command}\`. Otherwise give this one another name.`,
  );
}

/**
 * Deleting manifests that this store never applied must not look like deleting a running cluster whose state was lost.
 * That deletion needs no credentials, so this returns a notice if AWS cannot be asked.
 */
export async function rejectUntrackedCluster(state: ClusterState, { manifests }: ClusterRecord): Promise<string[]> {
  let duplicate: FoundCluster | undefined;
  try {
    const signal = AbortSignal.timeout(LOOKUP_TIMEOUT_MS);
    const clients = awsClients(validateDraft(toDraft(manifests)).resolved.cluster.region, {
      clock: systemClock,
      signal,
    });
    [duplicate] = await raceAbort(findClusters(clients, state.name), signal);
  } catch (error) {
    return [
      `${state.name} was never applied from this state store. If it was from one that is lost, it still runs, and ` +
        `\`kwarm restore state\` finds it. AWS could not be asked: ${errorMessage(error)}`,
    ];
  }
  if (!duplicate) return [];
  throw new KwarmError(
    `A kwarm cluster named ${state.name} runs on AWS (id ${duplicate.id}), but this state store did not apply it, and nothing was deleted. ` +
      `To delete it, first run \`${formatRestoreCommand(state, duplicate.configBase ?? 'CONFIG_BASE')}\`. ` +
      `To drop only these manifests, remove ${state.store.location}/${state.key(RECORD_KEY)}.`,
  );
}
