import { describe, expect, test } from 'vitest';
import { planOffline } from '../../../src/engine/offline-plan.js';
import { buildAllContent } from '../../../src/model/group/content.js';
import { preview } from '../../../src/library/index.js';
import { listImpactEntries } from '../../../src/operations/update/impact/entries.js';
import { computeImpact } from '../../../src/operations/update/impact/impact.js';
import { parseInstance } from '../../../src/pool/instance.js';
import { cli } from '../../cli/kwarm.js';
import { cluster, controlPlane, group, manifests } from '../../manifests.js';
import { buildModelContext, buildTasks } from '../../model/plans.js';

const SERVE = 'registry.example.com/serve';
const serve = (...tags) => ({ additionalImages: tags.map((tag) => `${SERVE}:${tag}`) });
const pooled = (pool = {}, spec = {}, clusterSpec = {}) =>
  manifests(clusterSpec, { minSize: 1, maxSize: 5, warmPool: { minSize: 1, ...serve(41), ...pool }, ...spec });
const entry = (serving, parked, ...reasons) => [{ group: 'nodes', serving, parked, reasons }];

async function previewImpact(before, after) {
  const { file } = cli();
  return (await preview({ files: [file(after)], from: [file(before)] })).impact;
}

describe('offline', () => {
  test('another reservation replaces only parked instances, and another preference none', async () => {
    const reserved = (id, preference) => pooled({}, { capacityReservation: { id, preference } });
    expect(await previewImpact(reserved('cr-1'), reserved('cr-2'))).toEqual(
      entry('none', 'replace', 'capacityReservation.id: cr-1 -> cr-2', 'Tags'),
    );
    const preferring = await previewImpact(reserved('cr-1'), reserved('cr-1', 'capacity-reservations-only'));
    expect(preferring).toMatchObject([{ serving: 'none', parked: 'none' }]);
  });

  test('spare nodes are named, and touch no instance', async () => {
    const withSpares = (spareNodes) => pooled({ spareNodes }, {}, { clusterAutoscaler: { enabled: true } });
    expect(await previewImpact(withSpares(0), withSpares(2))).toEqual(entry('none', 'none', 'spareNodes: 0 -> 2'));
  });

  test.each([
    ['a new tag', serve(42), 'refresh', `image ${SERVE}: 41 -> 42`],
    ['a second tag', serve(41, 42), 'refresh', `image ${SERVE}: 42 added`],
    ['a removed image', serve(), 'none', `image ${SERVE}: 41 removed`],
    ['a new selector', { refresh: 'Manual', imagesFrom: [{ namespace: 'a' }] }, 'refresh', 'imagesFrom'],
    ['keeping more tags', { keepPrevious: 2 }, 'none', 'keepPrevious: 0 -> 2'],
    ['a larger pool', { minSize: 5 }, 'none', 'warmPool.minSize: 1 -> 5'],
    ['a smaller pool', { maxSize: 2 }, 'terminate', 'warmPool.maxSize: none -> 2'],
    ['another pool state', { poolState: 'Running' }, 'none', 'warmPool.poolState: Stopped -> Running'],
    [
      'a longer hook',
      { lifecycleHookTimeout: 900 },
      'none',
      'lifecycle hook kops-warmpool HeartbeatTimeout: 600 -> 900',
    ],
  ])('%s replaces no serving instance', async (_what, pool, parked, reason) => {
    expect(await previewImpact(pooled(), pooled(pool))).toEqual(entry('none', parked, reason));
  });

  test.each([
    ['machine type', { machineType: 'c5.xlarge' }, expect.stringMatching(/^InstanceType: \S+ -> c5\.xlarge$/)],
    ['machine image', { image: 'ssm:/my/image' }, expect.stringMatching(/^machine image: .+ -> ssm:\/my\/image$/)],
    ['kubelet setting', { kubelet: { maxPods: 30 } }, 'node config: kubelet.maxPods'],
    ['tag', { cloudLabels: { team: 'a' } }, 'instance tags'],
  ])('another %s replaces both kinds', async (_what, spec, reason) => {
    const impact = await previewImpact(pooled(), pooled({}, spec));
    expect(impact).toMatchObject([
      { serving: 'replace', parked: 'replace', reasons: expect.arrayContaining([reason]) },
    ]);
  });

  test.each([
    ['pinned digests', { pinDigests: true }, {}, {}],
    ['user data of several parts', {}, { additionalUserData: [script('a')] }, {}],
    ['a mirror', {}, {}, { assets: { containerRegistry: 'mirror.example.com' } }],
  ])('a new tag reads the same with %s', async (_what, pool, spec, clusterSpec) => {
    const [before, after] = [41, 42].map((tag) => pooled({ ...pool, ...serve(tag) }, spec, clusterSpec));
    expect(await previewImpact(before, after)).toEqual(entry('none', 'refresh', `image ${SERVE}: 41 -> 42`));
  });

  test('pinning the tags refreshes the pool', async () => {
    expect(await previewImpact(pooled(), pooled({ pinDigests: true }))).toEqual(
      entry('none', 'refresh', `image ${SERVE}: 41 -> 41@(known after apply)`, 'pinDigests: false -> true'),
    );
  });

  test('a pool without the launch hook is never refreshed', async () => {
    const [before, after] = [41, 42].map((tag) => pooled({ enableLifecycleHook: false, ...serve(tag) }));
    expect(await previewImpact(before, after)).toEqual(entry('none', 'none', `image ${SERVE}: 41 -> 42`));
  });

  test('reasons name a secret, and never show it', async () => {
    const [before, after] = ['hunter1', 'hunter2'].map((secret) =>
      pooled({}, { fileAssets: [{ name: 'a', content: secret }], additionalUserData: [script(secret)] }),
    );
    expect(await previewImpact(before, after)).toEqual(
      entry('replace', 'replace', 'node config: fileAssets', 'user data'),
    );
  });

  test('a new pool has nothing parked, and a deleted one loses all', async () => {
    const plain = pooled({}, { warmPool: undefined });
    expect([await previewImpact(plain, pooled()), await previewImpact(pooled(), plain)]).toEqual([
      entry('replace', 'none', 'warm pool added', 'node config: EnableLifecycleHook, warmPool'),
      entry('replace', 'terminate', 'warm pool deleted', 'node config: EnableLifecycleHook, warmPool'),
    ]);
  });

  test('a deleted group is terminated, and a new one has no entry', async () => {
    expect(await previewImpact(pooled(), [cluster(), controlPlane(), group({}, 'other')])).toEqual(
      entry('terminate', 'terminate', 'group deleted'),
    );
  });

  test('a lower maximum may terminate nodes, and a higher minimum only draws on the pool', async () => {
    expect([
      await previewImpact(manifests(), manifests({}, { maxSize: 2 })),
      await previewImpact(pooled(), pooled({}, { minSize: 3 })),
    ]).toEqual([entry('terminate', 'none', 'maxSize: 3 -> 2'), entry('none', 'none', 'minSize: 1 -> 3')]);
  });

  test('a subnet that is given up replaces instances, and one that is added none', async () => {
    const subnets = [
      ...cluster().spec.subnets,
      { name: 'b', zone: 'us-east-1b', type: 'Public', cidr: '10.0.64.0/19' },
    ];
    const [one, both] = [['a'], ['a', 'b']].map((names) => pooled({}, { subnets: names }, { subnets }));
    expect([await previewImpact(both, one), await previewImpact(one, both)]).toEqual([
      entry('replace', 'replace', 'SuspendProcesses', 'subnet b.test.example.com removed'),
      entry('none', 'none', 'SuspendProcesses', 'subnet b.test.example.com added'),
    ]);
  });
});

describe('with what AWS and the registry say', () => {
  const digest = (letter) => ({ digest: () => `sha256:${letter.repeat(64)}` });

  /** The impact of the last of several updates, each given as manifests and facts. */
  function lastImpact(updates, drains = []) {
    let publishedContent = new Map();
    const models = updates.map(([documents, more]) => {
      const facts = { ...more, publishedContent };
      publishedContent = buildAllContent(buildModelContext(documents, facts));
      return buildTasks(documents, facts);
    });
    return listImpactEntries(computeImpact(planOffline(models.at(-1), models.at(-2))), drains);
  }

  test.each([
    [1, 'none'],
    [0, 'refresh'],
  ])('with keepPrevious: %i, a rollback is "%s" for the pool', (keepPrevious, parked) => {
    const updates = [41, 42, 41].map((tag) => [pooled({ keepPrevious, ...serve(tag) })]);
    expect(lastImpact(updates)).toEqual(entry('none', parked, `image ${SERVE}: 42 -> 41`));
  });

  test('a tag that moves back is refreshed although its digest was kept, since the tag must follow', () => {
    const updates = ['a', 'b', 'a'].map((letter) => [pooled({ pinDigests: true, keepPrevious: 1 }), digest(letter)]);
    expect(lastImpact(updates)).toEqual(
      entry('none', 'refresh', `image ${SERVE}: 41@sha256:bbbbbbbbbbbb -> 41@sha256:aaaaaaaaaaaa`),
    );
  });

  test('a new agent replaces the workers', () => {
    const { bundles } = buildModelContext(pooled()).facts;
    const updates = [[pooled()], [pooled(), { bundles: { ...bundles, agent: 'e'.repeat(64) } }]];
    expect(lastImpact(updates)).toEqual(entry('replace', 'replace', 'new agent'));
  });

  test('another name for the same machine image replaces nothing', () => {
    expect(lastImpact([[pooled()], [pooled({}, { image: 'ami-1' })]])).toEqual(
      entry('none', 'none', 'LaunchTemplate rewritten'),
    );
  });

  test('a lower maximum terminates only where there are nodes beyond it', () => {
    const updates = [[manifests()], [manifests({}, { maxSize: 2 })]];
    const serving = (removed) =>
      lastImpact(updates, [{ autoScalingGroup: 'nodes.test.example.com', removed }])[0].serving;
    const node = parseInstance({ InstanceId: 'i-1', LifecycleState: 'InService' });
    expect([serving([]), serving([node])]).toEqual(['none', 'terminate']);
  });
});

function script(word) {
  return { name: 'setup.sh', type: 'text/x-shellscript', content: `#!/bin/sh\nCONFIG_URL='${word}'\n` };
}
