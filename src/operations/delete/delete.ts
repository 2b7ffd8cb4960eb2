import { getAppliedKind } from '../../api/formats/applied-kind.js';
import type { ClusterRecord } from '../../api/formats/cluster-record.js';
import { AUTHORITIES_KEY, SECRET_KEYS } from '../../api/names.js';
import type { ResolvedCluster } from '../../api/resolved/cluster.js';
import { listChanges } from '../../engine/plan.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { removeKeptRecord, readKept, writeKeptRecord } from '../../state/kept.js';
import { SUPERSEDED_FOLDER } from '../../state/rebuild.js';
import { revisionKey, listRevisionNumbers } from '../../state/revisions.js';
import { waitForEarlierWrites, markUnsettled } from '../applying/read-lag.js';
import { ownsConfigBase, releaseConfigBase } from '../config-base-owner.js';
import { connect } from '../connect.js';
import { getKeptUrl } from '../etcd/kept-source.js';
import { type ClusterLock, notify, openCluster } from '../options.js';
import { rejectUntrackedCluster } from '../recovery/refusals.js';
import type { PlanSummary } from '../update/plan-summary.js';
import { rejectOlderKwarm } from '../versions/installation.js';
import { createWaitContext } from '../wait-context.js';
import { copySnapshotsToKept, buildKeptRecord, publishKept, unpublishKept } from './cluster-data.js';
import { eksRemover } from './eks/remover.js';
import { kubeadmRemover } from './kubeadm/remover.js';
import type { DeletionOptions, Remover } from './remover.js';
import { planTeardown, type TeardownScope, type Teardown, tearDown } from './teardown.js';

const REMOVERS: Record<ResolvedCluster['kind'], Remover> = { kubeadm: kubeadmRemover, eks: eksRemover };

export interface PendingDeletion extends Deletion {
  cluster: string;
  /** The cluster was deleted earlier, and this plan covers the data that it left. */
  isGone: boolean;
}

/** Lists all that the cluster owns. It needs no valid manifest: the ownership tag is enough. */
export async function planDeletion(options: DeletionOptions): Promise<PendingDeletion> {
  const state = await openCluster(options);
  const isGone = await state.hasLeftovers();
  const plan = isGone
    ? await planKeptDataDeletion(state, options)
    : await planClusterDeletion(state, await state.read(), options);
  return { ...plan, cluster: state.name, isGone };
}

interface Deletion extends PlanSummary {
  apply(lock: ClusterLock): Promise<void>;
}

async function planClusterDeletion(
  state: ClusterState,
  record: ClusterRecord,
  options: DeletionOptions,
): Promise<Deletion> {
  rejectOlderKwarm(record);
  const { id, applied } = record;
  const { deleteData = false } = options;
  const earlierClusterNotices = (await readKept(state))
    .filter((kept) => kept.id !== id)
    .map(
      (kept) =>
        `The data of an earlier ${state.name} (id ${kept.id}) stays. Once this one is gone, ${describeDataDeletion(state)}`,
    );
  const removeState = async (): Promise<void> => {
    const revisions = (await listRevisionNumbers(state)).map(revisionKey);
    const superseded = (await state.store.keys(state.key(SUPERSEDED_FOLDER))).map((key) =>
      key.slice(state.key('').length),
    );
    // Only an apply creates authorities. Any others here belong to a cluster that uses this folder as its `configBase`.
    await state.remove([
      ...(applied ? [AUTHORITIES_KEY] : []),
      ...revisions,
      ...superseded,
      ...Object.values(SECRET_KEYS),
    ]);
  };
  if (!applied)
    return {
      changes: [],
      notices: [...(await rejectUntrackedCluster(state, record)), ...earlierClusterNotices],
      apply: removeState,
    };

  const { cloud } = await connect(state, record, applied, createWaitContext(options));
  await waitForEarlierWrites(state, options);
  const [remover, holdsConfigBase] = [REMOVERS[getAppliedKind(applied)], await ownsConfigBase(cloud)];
  const scope: TeardownScope = { cloud, remover, holds: holdsConfigBase ? 'all' : 'resources', deleteData };
  const first = await planTeardown(scope, options);
  const windDown = await remover.planWindDown({ state, applied, cloud, holdsConfigBase }, options);

  // The record and its copy are the only way to find what the cluster owns, so they are deleted last.
  const apply = async ({ mirror }: ClusterLock): Promise<void> => {
    options.signal?.throwIfAborted();
    await windDown.run();
    await markUnsettled(state, true);
    const { kept } = await tearDown(first, scope, options);
    const keptRecord = buildKeptRecord(state.name, id, applied);
    if (kept.length > 0) await writeKeptRecord(state, keptRecord);
    else await removeKeptRecord(state, id);
    if (holdsConfigBase) {
      await copySnapshotsToKept(cloud);
      await (kept.length > 0 ? publishKept(cloud, keptRecord) : unpublishKept(cloud));
      await releaseConfigBase(cloud);
    }
    await mirror.removeCopy();
    if (cloud.configBase.bucket === cloud.ownBucket) {
      const leftovers: TeardownScope = { ...scope, holds: 'none' };
      await tearDown(await planTeardown(leftovers, options), leftovers, options);
    }
    await removeState();
    notify(
      options,
      kept.filter((line) => !first.kept.includes(line)),
    );
  };
  const notices = [
    ...windDown.notices,
    `kwarm's other objects under ${cloud.configBase.url} are deleted too, and so are the cluster's ${remover.stored} in ${state.store.location}.`,
    ...withCostNotice(state, first.kept),
    ...describeEtcdRestore(scope, first),
    ...earlierClusterNotices,
  ];
  return { changes: [...listChanges(first.plan), ...windDown.changes], notices, apply };
}

/**
 * Plans for the data that deleted clusters of this name left. A record is removed once its data is gone, whoever
 * deleted it.
 */
async function planKeptDataDeletion(state: ClusterState, options: DeletionOptions): Promise<Deletion> {
  const parts = await Promise.all(
    (await readKept(state)).map(async (kept) => {
      const { cloud } = await connect(state, { id: kept.id, applied: kept }, kept, createWaitContext(options));
      // Only a cluster with kwarm's own control plane leaves data.
      const scope: TeardownScope = {
        cloud,
        remover: kubeadmRemover,
        holds: 'none',
        deleteData: options.deleteData ?? false,
      };
      return { id: kept.id, scope, first: await planTeardown(scope, options) };
    }),
  );
  const apply = async (): Promise<void> => {
    for (const { id, scope, first } of parts) {
      if ((await tearDown(first, scope, options)).kept.length > 0) continue;
      await unpublishKept(scope.cloud);
      await removeKeptRecord(state, id);
    }
  };
  const kept = parts.flatMap(({ first }) => first.kept);
  const notices = [
    ...withCostNotice(state, kept),
    ...parts.flatMap(({ scope, first }) => describeEtcdRestore(scope, first)),
  ];
  return { changes: parts.flatMap(({ first }) => listChanges(first.plan)), notices, apply };
}

function withCostNotice(state: ClusterState, kept: string[]): string[] {
  return kept.length > 0
    ? [...kept, `AWS goes on charging for what is kept. Now or later, ${describeDataDeletion(state)}`]
    : [];
}

function describeEtcdRestore({ cloud }: TeardownScope, { keepsSnapshots }: Teardown): string[] {
  const from = getKeptUrl({ configBase: cloud.configBase.url, id: cloud.owner.value });
  return keepsSnapshots
    ? [`To bring etcd's data back, run \`kwarm restore etcd --from ${from}\` on a new cluster.`]
    : [];
}

function describeDataDeletion({ name }: ClusterState): string {
  return `\`kwarm delete cluster --name ${name} --delete-data --yes\` deletes it.`;
}
