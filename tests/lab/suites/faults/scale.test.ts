import { describe, expect, test } from 'vitest';
import { manyGroups, withoutImages } from '../../../many-groups.js';
import { Cluster } from '../../cluster.js';
import { inventory } from '../../inventory.js';
import { labForSuite } from '../../suite.js';

const MANY = 120;

// Fewer than AWS's pages hold, so that every list of groups, templates or instances takes several.
const lab = await labForSuite({ boots: () => false, pageLimit: 25 });
const json = async (cluster, ...args) => JSON.parse((await cluster.kwarm([...args, '-o', 'json'])).stdout);
const listStates = (cluster) => lab.instances(cluster.groupName()).map(({ lifecycleStates }) => lifecycleStates.at(-1));

describe(`${MANY} groups`, () => {
  const cluster = new Cluster(lab, 'groups.lab.test');
  const { nodes, ...controlPlane } = cluster.groups;
  const groups = manyGroups(MANY, nodes);
  cluster.groups = { ...controlPlane, ...groups };
  cluster.content.images = withoutImages(groups);
  let before;

  test('are created, and the next plan is empty', async () => {
    before = await inventory(lab);
    await cluster.store();
    // The groups' images are left out of the registry.
    await cluster.kwarm(['update', 'cluster', '--yes', '--skip-checks']);
    expect(await cluster.plan()).toEqual([]);
    expect([...lab.cloud.groups.values()].filter(({ pool, hooks }) => pool && hooks.length > 0)).toHaveLength(MANY);
    const listed = (await json(cluster, 'get', 'instances')).map(({ group }) => group);
    expect(listed.sort()).toEqual(Object.keys(cluster.groups).sort());
  });

  test('cost an empty plan at most three calls each', async () => {
    const earlier = lab.calls.length;
    await cluster.plan();
    const counts = {};
    for (const { action } of lab.calls.slice(earlier)) counts[action] = (counts[action] ?? 0) + 1;
    const perGroup = Object.values(counts).reduce((sum, count) => sum + Math.floor(count / MANY), 0);
    expect(perGroup, JSON.stringify(counts)).toBeOneOf([1, 2, 3]);
  });

  test('show a change and a removal on their last page, and nothing else', async () => {
    const listed = [...lab.cloud.groups.keys()].map((name) => name.split('.')[0]);
    const [changed, removed] = listed.filter((name) => name in groups).slice(-2);
    await lab.aws.autoScaling.updateAutoScalingGroup({ AutoScalingGroupName: cluster.groupName(changed), MaxSize: 9 });
    await cluster.kwarm(['delete', 'ig', removed, '--yes']);
    const plan = await cluster.plan();
    expect(plan.filter(({ kind }) => kind === 'AutoscalingGroup').map(({ action, name }) => [action, name])).toEqual([
      ['update', cluster.groupName(changed)],
      ['delete', cluster.groupName(removed)],
    ]);
    const others = Object.keys(groups).filter((name) => name !== changed && name !== removed);
    expect(plan.filter(({ name }) => others.includes(/team-\d+/.exec(name)?.[0]))).toEqual([]);
  });

  test('are all deleted', async () => {
    await cluster.delete();
    // The state store's bucket came with the cluster, and stays.
    expect(await inventory(lab)).toEqual({ ...before, Buckets: [{ Bucket: 'kwarm-state', objects: [] }] });
  });
});

describe(`a pool of ${MANY}`, () => {
  const cluster = new Cluster(lab, 'pool.lab.test');
  const { nodes } = cluster.groups;
  const all = (state, count = MANY) => Array(count).fill(state);
  const listIds = (instances) => instances.map(({ id }) => id).sort();

  test('is listed whole', async () => {
    Object.assign(nodes, { maxSize: MANY - 1, warmPool: { maxSize: MANY - 1 } });
    await cluster.apply();
    // The last instance gets a template version of its own.
    Object.assign(nodes, { maxSize: MANY, warmPool: { maxSize: MANY }, nodeLabels: { release: 'second' } });
    await cluster.apply();
    await expect.poll(() => listStates(cluster)).toEqual(all('Warmed:Pending:Wait'));
    const listed = (await json(cluster, 'get', 'instances')).filter(({ group }) => group === 'nodes');
    expect(listIds(listed)).toEqual(listIds(lab.instances(cluster.groupName())));
    expect(listIds(listed.filter(({ upToDate }) => upToDate))).toEqual([lab.instances(cluster.groupName()).at(-1).id]);
  });

  test('is let through whole when its hook is removed', async () => {
    nodes.warmPool.enableLifecycleHook = false;
    await cluster.apply();
    await expect.poll(() => listStates(cluster)).toEqual(all('Warmed:Stopped'));
  });

  test('keeps the template version that only its last page uses', async () => {
    for (const release of ['fourth', 'fifth']) {
      nodes.nodeLabels = { release };
      await cluster.apply();
    }
    const { LaunchTemplateVersions } = await lab.aws.ec2.describeLaunchTemplateVersions({
      LaunchTemplateName: cluster.groupName(),
    });
    expect(LaunchTemplateVersions.map(({ VersionNumber }) => VersionNumber).sort()).toEqual([1, 2, 4, 5]);
  });

  test('is rolled whole', async () => {
    const flags = ['--cloudonly', '--instance-group=nodes', '--yes'];
    expect((await json(cluster, 'rolling-update', 'cluster', ...flags)).instances).toHaveLength(MANY);
    await expect.poll(() => listStates(cluster)).toEqual([...all('Warmed:Terminated'), ...all('Warmed:Stopped')]);
  });

  test('is removed whole, before its group turns to Spot', async () => {
    delete nodes.warmPool;
    nodes.mixedInstancesPolicy = { instances: ['t3.medium', 'm5.large'], onDemandAboveBase: 0 };
    await cluster.apply();
    expect(lab.instances(cluster.groupName()).map(({ state }) => state)).toEqual(all('terminated', 2 * MANY));
  });
});
