import { expect, test } from 'vitest';
import { toDraft } from '../../../src/operations/manifests/load.js';
import { readRollbackManifests } from '../../../src/operations/manifests/revisions.js';
import { readManifests, saveManifests } from '../../../src/operations/manifests/stored.js';
import { readDesiredState } from '../../../src/operations/update/compare.js';
import { kubeadmPlanner } from '../../../src/operations/update/kubeadm/planner.js';
import { planUpdate } from '../../../src/operations/update/update.js';
import { rejectChangedDefaults } from '../../../src/operations/versions/changed-defaults.js';
import { ClusterState } from '../../../src/state/cluster-state.js';
import { recordRevision } from '../../../src/state/revisions.js';
import { openStore } from '../../../src/state/open-store.js';
import { cluster, controlPlane, group, load, loadResolved, manifests } from '../../manifests.js';
import { scratch } from '../../scratch.js';

const configBase = 's3://config/test';
const UNSTATED = { configBase, kubernetesApiAccess: undefined };
const STATED = { configBase, kubernetesApiAccess: ['192.0.2.0/24'], iam: { allowContainerRegistry: true } };
const plain = (value) => JSON.parse(JSON.stringify(value));

/** A store as these applies have left it, each a version of kwarm and its manifests. */
async function applied(...applies) {
  const options = { state: scratch(), name: 'test.example.com' };
  const state = new ClusterState(await openStore(options.state), options.name);
  const [kwarmVersion, last] = applies.at(-1);
  await state.create(plain(last));
  for (const [version, documents] of applies)
    await recordRevision(state, { appliedAt: '', kwarmVersion: version, manifests: plain(documents) });
  const made = {
    kwarmVersion,
    account: '111122223333',
    ...kubeadmPlanner.commitments(loadResolved(manifests()).cluster, configBase),
  };
  const record = await state.update((latest) => ({ ...latest, applied: made }));
  const refused = (wanted) =>
    rejectChangedDefaults(state, record, load(wanted)).then(
      () => [],
      ({ problems }) => problems.map(({ path }) => path),
    );
  return { options, state, refused };
}

test('the update of a cluster that had both old defaults is refused, with the lines to add', async () => {
  const { options } = await applied(['0.1.0', manifests(UNSTATED)]);
  await expect(planUpdate(options)).rejects.toThrow(
    /kubernetesApiAccess: \[203.0.113.7\/32\][^]*iam: \{allowContainerRegistry: false\}/,
  );
});

test('stating a field lifts its refusal, whatever the value', async () => {
  const { refused } = await applied(['0.1.0', manifests(UNSTATED)]);
  expect(await refused(manifests({ kubernetesApiAccess: [] }))).toEqual(['spec.iam.allowContainerRegistry']);
  expect(await refused(manifests({ ...UNSTATED, iam: { allowContainerRegistry: false } }))).toEqual([
    'spec.kubernetesApiAccess',
  ]);
  expect(await refused(manifests(STATED))).toEqual([]);
});

test('nothing is refused where the old defaults were not in use', async () => {
  const profile = { iam: { profile: 'arn:aws:iam::111122223333:instance-profile/own' } };
  const api = { loadBalancer: { securityGroupOverride: 'sg-1' } };
  const own = [cluster({ ...UNSTATED, api }), controlPlane(profile), group(profile)];
  expect(await (await applied(['0.1.0', own])).refused(own)).toEqual([]);
  expect(await (await applied(['0.1.0', manifests(STATED)])).refused(manifests(UNSTATED))).toEqual([]);
  expect(await (await applied(['0.2.0', manifests(UNSTATED)])).refused(manifests(UNSTATED))).toEqual([]);
});

test('a pool does not gain the hook unasked where its role may be unable to answer it', async () => {
  const iam = { profile: 'arn:aws:iam::111122223333:instance-profile/own' };
  const own = await applied(['0.1.0', manifests(STATED, { iam, warmPool: {} })]);
  expect(await own.refused(manifests(STATED, { iam, warmPool: {} }))).toEqual(['spec.warmPool.enableLifecycleHook']);
  expect(await own.refused(manifests(STATED, { iam, warmPool: { enableLifecycleHook: true } }))).toEqual([]);
  const usual = await applied(['0.1.0', manifests(STATED, { warmPool: {} })]);
  expect(await usual.refused(manifests(STATED, { warmPool: {} }))).toEqual([]);
});

test('two oversized pools that 0.1.0 stored can be read, and fixed one at a time', async () => {
  const big = (name, warmPool = {}) => group({ maxSize: 100, warmPool }, name);
  const { options } = await applied(['0.1.0', [cluster(UNSTATED), controlPlane(), big('a'), big('b')]]);
  const save = (manifest) => saveManifests(toDraft([manifest]), { ...options, mode: 'either' });
  await save(cluster(STATED));
  await save(big('a', { maxSize: 4 }));
  await expect(save(big('c'))).rejects.toThrow(/^InstanceGroup\/c.*could hold 98 warm instances[^\n]*$/);
  expect((await readManifests(options)).groups).toHaveLength(3);
  await expect(planUpdate(options)).rejects.toThrow(/^InstanceGroup\/b.*could hold 98 warm instances/);
});

test("a rollback to a revision of 0.1.0 keeps today's access and pool size, and says so", async () => {
  const { options, state } = await applied(
    ['0.1.0', manifests(UNSTATED, { maxSize: 100, machineType: 'm5.large', warmPool: {} })],
    ['0.2.0', manifests(STATED, { maxSize: 100, machineType: 'm6i.large', warmPool: { maxSize: 4 } })],
  );
  const restored = await readRollbackManifests(options);
  expect(restored.manifests).toEqual(
    manifests(STATED, { maxSize: 100, machineType: 'm5.large', warmPool: { maxSize: 4 } }),
  );
  expect(restored.notices).toEqual([expect.stringContaining('kubernetesApiAccess: [192.0.2.0/24]')]);

  await recordRevision(state, { appliedAt: '', kwarmVersion: '0.2.0', manifests: restored.manifests });
  await state.update((record) => ({ ...record, manifests: restored.manifests, unsettled: true }));
  await expect(readRollbackManifests(options)).rejects.toThrow('The last apply went back to revision 1');
});

test('a rollback to a revision of 0.1.0 keeps the random expander and zone rebalancing where they are stated', async () => {
  const today = manifests(
    { ...STATED, clusterAutoscaler: { enabled: true, expander: 'random' } },
    { zoneRebalance: true },
  );
  const { options } = await applied(
    ['0.1.0', manifests({ ...STATED, clusterAutoscaler: { enabled: true } })],
    ['0.2.0', today],
  );
  expect((await readRollbackManifests(options)).manifests).toEqual(today);
});

test("an edit of the Cluster is refused if it makes a group's pool too large, at the pool that is written", async () => {
  const { options } = await applied(['0.2.0', manifests({}, { maxSize: 100 })]);
  const saving = saveManifests(toDraft([cluster({ warmPool: {} })]), { ...options, mode: 'either' });
  await expect(saving).rejects.toThrow(/^Cluster\/.*spec.warmPool: could hold 98 warm instances/);
});

test('a record of 0.1.0 has no node mask, so it may be any that a revision had', async () => {
  const masked = (nodeCIDRMaskSize) => manifests({ ...STATED, kubeControllerManager: { nodeCIDRMaskSize } });
  const { options, state } = await applied(['0.1.0', masked(25)], ['0.1.0', masked(23)]);
  await state.update((record) => ({ ...record, applied: { ...record.applied, nodeCIDRMaskSize: undefined } }));
  for (const size of [23, 25])
    expect((await readDesiredState(options, { from: 'revision', manifests: masked(size) })).commitments).toMatchObject({
      nodeCIDRMaskSize: size,
    });
  await expect(readDesiredState(options, { from: 'revision', manifests: masked(24) })).rejects.toThrow(
    'nodeCIDRMaskSize: the cluster was made with 23',
  );
});

test('a stored cluster with a removed gate in two manifests can be read and fixed, but not planned', async () => {
  const kubelet = { featureGates: { DynamicKubeletConfig: true } };
  const { options } = await applied(['0.1.0', manifests({ ...STATED, kubelet }, { kubelet })]);
  expect((await readManifests(options)).groups).toHaveLength(2);
  await saveManifests(toDraft([group()]), { ...options, mode: 'replace' });
  await expect(readDesiredState(options)).rejects.toThrow(/^Cluster\/[^\n]*no longer has this feature gate[^\n]*$/);
  await saveManifests(toDraft([cluster(STATED)]), { ...options, mode: 'replace' });
  await expect(readDesiredState(options)).resolves.toBeDefined();
});
