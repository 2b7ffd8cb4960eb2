import { setTimeout as sleep } from 'node:timers/promises';
import satisfies from 'semver/functions/satisfies.js';
import { beforeAll, expect, test } from 'vitest';
import { Cluster } from '../../cluster.js';
import { containerdVersion } from '../../content/files.js';
import { serveIgzip } from '../../content/igzip.js';
import { workloadImage } from '../../content/images.js';
import { labForSuite } from '../../suite.js';
import { until } from '../../until.js';
import { isPinnedByCri, pullByCri } from '../pools/nodes.js';

const [HUGE, SMALL, SLOW] = ['huge', 'small', 'slow'].map((name) => `models.lab.test/${name}`);
const hasChunks = satisfies(await containerdVersion('2.x'), '>=2.3.0');
const SHAPES = {
  // A stalled layer keeps its download, and with chunks there are only sixteen.
  [HUGE]: { megabytes: 0.1, layers: hasChunks ? 14 : 20 },
  [SMALL]: { megabytes: 0.01 },
  [SLOW]: { megabytes: 2 },
};
const [LARGE, UNRANGED] = ['large', 'unranged'].map((name) => `models.lab.test/${name}:1`);
const STALL_AFTER = 1024;

/** containerd prefers this program to its own gzip. It outlasts the progress timeout on a workload's data. */
const SLOW_IGZIP = `#!/bin/sh
layer=$(mktemp)
cat >"$layer"
if tar -tzf "$layer" | grep -q ^data/; then sleep 12; touch /run/slowly-unpacked; fi
gzip -dc "$layer"
rm "$layer"
`;

const lab = await labForSuite({ boots: (group) => /^(crowded|slow)\./.test(group) });
const registry = await lab.registryAt('models.lab.test');
const cluster = new Cluster(lab, 'pulls.lab.test');
const findLaunched = (group) => lab.launched(cluster.groupName(group));
const isFrom = (group, { client }) => lab.instances(cluster.groupName(group))[0]?.address === client;

// Tag 1 is pulled with kwarm's settings, and tag 2 without.
const images = {};
for (const [repository, shape] of Object.entries(SHAPES)) {
  for (const name of [`${repository}:1`, `${repository}:2`]) {
    images[name] = await workloadImage({ seed: name, ...shape });
    await lab.push(name, images[name]);
  }
}

/** Stalls the layers of an image's own. `reached` waits for as many as containerd's default limit allows. */
function stall(name) {
  const layers = images[name].layers.slice(1);
  const matches = (request) => isFrom('crowded', request) && layers.some(({ sha256 }) => request.path.endsWith(sha256));
  const stalled = () => registry.requests.filter((request) => matches(request) && request.sent === STALL_AFTER);
  const reached = () => until(`three layers of ${name} to stall`, () => stalled().length >= 3, { seconds: 200 });
  return { end: registry.stall(STALL_AFTER, matches), reached };
}

async function restartWithout(instance, ...keys) {
  const pause = cluster.assets.images.find(({ canonical }) => canonical.includes('/pause:')).download;
  await instance.run(
    `sed -i -E '/^(${keys.join('|')}) = /d' /etc/containerd/config.toml; systemctl restart containerd`,
  );
  await expect.poll(() => isPinnedByCri(instance, pause)).toBe(true);
}

const firstStall = stall(`${HUGE}:1`);

beforeAll(async () => {
  delete cluster.spec.assets.containerRegistry;
  cluster.spec.containerd.version = '2.3.4';
  cluster.content.images = images;
  const { nodes, ...others } = cluster.groups;
  const pooled = (image) => ({ ...nodes, warmPool: { poolState: 'Running', additionalImages: [`${image}:1`] } });
  cluster.groups = {
    ...others,
    crowded: pooled(HUGE),
    slow: {
      ...pooled(SLOW),
      fileAssets: [{ path: '/usr/local/bin/igzip', content: SLOW_IGZIP, mode: '0755' }],
      containerd: { configAdditions: { 'plugins."io.containerd.cri.v1.images".image_pull_progress_timeout': '4s' } },
    },
  };
  // The transfer service goes wrong only over a layer that it has seen in mid-download.
  registry.throttle(2 ** 20, (request) => isFrom('slow', request));
  await serveIgzip(lab);
  await cluster.apply();
});

test('a huge image starts after pause and the DaemonSets, and holds up no small one', async () => {
  const instance = await findLaunched('crowded');
  await firstStall.reached();
  await pullByCri(instance, `${SMALL}:1`);

  const journal = await instance.journal('kwarm-agent.service');
  expect(journal).toContain(`Pulling ${HUGE}:1`);
  expect(journal).not.toContain(`Image ${HUGE}:1 is present`);
  const [before] = journal.split(`Pulling ${HUGE}:1`);
  for (const name of ['pause', 'kube-proxy']) expect(before).toMatch(new RegExp(`/${name}:\\S+ is present`));

  firstStall.end();
  await instance.reaches('Warmed:Running');
  expect(await isPinnedByCri(instance, `${HUGE}:1`)).toBe(true);
});

test("layers are inflated by Debian's igzip, which dpkg knows nothing of", async () => {
  const instance = await findLaunched('crowded');
  await expect.poll(() => instance.journal('kwarm-agent.service'), { timeout: 60_000 }).toContain('Installed igzip');
  const path = "tr '\\0' '\\n' </proc/$(systemctl show -P MainPID containerd)/environ | grep ^PATH=";
  expect(await instance.run(`env "$(${path})" igzip --version`)).toMatch(/^igzip/);
  await expect(instance.run('dpkg --status isal')).rejects.toThrow('not installed');
});

test.runIf(hasChunks)('large layers come in chunks, between which a small image gets its turn', async () => {
  const instance = await findLaunched('crowded');
  // 30 chunks, so some have to wait for a download.
  const image = await workloadImage({ seed: LARGE, megabytes: 17, layers: 10 });
  await lab.push(LARGE, image);
  await lab.push(`${SMALL}:3`, await workloadImage({ seed: `${SMALL}:3`, ...SHAPES[SMALL] }));
  const isLarge = ({ path }) => image.layers.slice(1).some(({ sha256 }) => path.endsWith(sha256));
  const chunks = () => registry.requests.filter((request) => isLarge(request) && request.status === 206);
  const release = registry.throttle(2 ** 19, isLarge);
  const large = pullByCri(instance, LARGE).then(() => 'large');
  await until('every download to be taken', () => chunks().length >= 16);
  expect(await Promise.race([large, pullByCri(instance, `${SMALL}:3`).then(() => 'small')])).toBe('small');
  release();
  await large;
  expect(chunks()).toHaveLength(30);
});

test.runIf(hasChunks)('a registry that ignores ranges is asked once for each layer', async () => {
  const instance = await findLaunched('crowded');
  const image = await workloadImage({ seed: UNRANGED, megabytes: 17 });
  await lab.push(UNRANGED, image);
  registry.ignoresRanges = true;
  await pullByCri(instance, UNRANGED).finally(() => (registry.ignoresRanges = false));
  const requests = registry.requests.filter(({ path }) => path.endsWith(image.layers[1].sha256));
  expect(requests.map(({ status }) => status)).toEqual([200]);
});

test("with containerd's own limit, it does hold up a small one", async () => {
  const instance = await findLaunched('crowded');
  await restartWithout(instance, 'max_concurrent_downloads');
  const { reached, end } = stall(`${HUGE}:2`);
  const huge = pullByCri(instance, `${HUGE}:2`);
  await reached();
  const small = pullByCri(instance, `${SMALL}:2`);
  expect(await Promise.race([small, sleep(5000, 'still waiting')])).toBe('still waiting');
  end();
  await Promise.all([huge, small]);
});

test.runIf(hasChunks)('a containerd that holds more memory than is left is restarted without chunks', async () => {
  const instance = await findLaunched('crowded');
  const pid = await instance.run('systemctl show -P MainPID containerd');
  // The memory is the machine's, so the shortage is shown to the agent in place of the kernel's figures.
  await instance.run(`set -e
    printf 'Name:\\tcontainerd\\nRssAnon:\\t999999999 kB\\n' >/run/status
    mount --bind /run/status /proc/${pid}/status`);
  await expect.poll(() => instance.run('systemctl show -P MainPID containerd')).not.toMatch(new RegExp(`^(0|${pid})$`));
  await expect.poll(() => isPinnedByCri(instance, `${HUGE}:1`)).toBe(true);
  expect(await instance.run('containerd config dump')).toContain('concurrent_layer_fetch_buffer = 0');
  expect(await instance.journal('kwarm-agent.service')).toContain('to download layers without chunks');
});

test('an unpack that outlasts the progress timeout is not cancelled', async () => {
  const instance = await findLaunched('slow');
  const outcome = new RegExp(`Image ${SLOW}:1 is present|Cannot pull ${SLOW}:1.*`);
  const first = async () => outcome.exec(await instance.journal('kwarm-agent.service'))?.[0];
  expect(await until('the first attempt to end', first, { every: 1000 })).toContain('is present');
  expect(await instance.run('ls /run')).toContain('slowly-unpacked');
  await instance.reaches('Warmed:Running');
});

test.runIf(satisfies(await containerdVersion('2.x'), '2.2.0 - 2.3.4'))(
  'the transfer service of containerd 2.2.0 to 2.3.4 does cancel it',
  async () => {
    const instance = await findLaunched('slow');
    // Any one of these makes containerd pull without the transfer service.
    await restartWithout(instance, 'use_local_image_pull', 'image_pull_with_sync_fs', 'max_concurrent_downloads');
    await expect(pullByCri(instance, `${SLOW}:2`)).rejects.toThrow('gives no image');
    expect(await instance.journal('containerd.service')).toContain(`${SLOW}:2 because of no progress`);
  },
);
