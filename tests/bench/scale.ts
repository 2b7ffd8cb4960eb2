import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { folders } from '../lab/hub/settings.js';
import { startLab } from '../lab/lab.js';
import { startLargeCluster } from './scale-cluster.js';
import { runController } from './scale-controller.js';

const SIZES = [100, 1000];
/** The cluster grows tenfold. A tenth more is allowed for noise. */
const MAX_GROWTH = 11;
const FIGURES = ['calls', 'megabytes', 'seconds', 'cpuSeconds', 'peakMiB'];
const probe = join(folders.run, 'probe.cjs');
const env = { NODE_OPTIONS: `--require ${probe}`, BENCH_USAGE: join(folders.run, 'usage.json') };

await build({
  entryPoints: [fileURLToPath(new URL('scale-probe.ts', import.meta.url))],
  outfile: probe,
  format: 'cjs',
  platform: 'node',
});
const lab = await startLab({ name: 'scale', boots: () => false, pageLimit: Infinity });
const world = await startLargeCluster(lab);
const results = [];
for (const instances of SIZES) results.push(await measureAll(instances));
await world.stop();
await lab.stop();

const [small, large] = results;
const growth = mapValues(large, (usage, name) =>
  Object.fromEntries(FIGURES.map((figure) => [figure, round(usage[figure] / small[name][figure])])),
);
const faults = Object.entries(growth).flatMap(([name, figures]) => [
  ...FIGURES.filter((each) => figures[each] > MAX_GROWTH).map(
    (each) => `${name}: ${each} grew faster than the cluster`,
  ),
  ...['podLists', 'nodeLists'].filter((each) => large[name][each] > 1).map((each) => `${name}: ${each} is over 1`),
]);
for (const fault of faults) console.error(fault);
const bySize = Object.fromEntries(SIZES.map((size, index) => [size, results[index]]));
console.log(JSON.stringify({ growth, ...bySize, node: process.version }));
process.exitCode = faults.length > 0 ? 1 : 0;

async function measureAll(instances) {
  await world.grow(instances);
  const measure = async (name, run) => {
    const seconds = await run();
    const probed = JSON.parse(await readFile(env.BENCH_USAGE, 'utf8'));
    const usage = mapValues({ calls: probed.awsCalls + probed.kubeCalls, ...probed, seconds }, round);
    console.error(`${Math.round(process.uptime())} s: ${name} at ${instances}: ${JSON.stringify(usage)}`);
    return [name, usage];
  };
  const parked = instances / 10;
  return Object.fromEntries([
    // First, since a validation needs its report on the add-ons.
    await measure('controller', () => runController(world, instances, env)),
    await measure('getWarmPools', () =>
      timeCommand(['get', 'warmpools'], ([{ ready, lastError }]) => ready === parked && !lastError),
    ),
    await measure('validateCluster', () =>
      timeCommand(['validate', 'cluster'], ({ groups }) => groups.at(-1).ready === instances - parked),
    ),
    await measure('replaceNode', replaceNode),
  ]);
}

async function replaceNode() {
  const id = world.findServing();
  const flags = ['--name', world.cluster.name, '--yes', '--post-drain-delay=0s'];
  const seconds = await timeCommand(['delete', 'instance', id, ...flags], Boolean);
  const left = await world.api.client.list(`/api/v1/pods?fieldSelector=spec.nodeName%3D${id}`);
  const outcome = {
    state: lab.cloud.instances.get(id).state,
    owners: left.map(({ metadata }) => metadata.ownerReferences[0].kind),
  };
  assert.deepEqual(outcome, { state: 'terminated', owners: Array(3).fill('DaemonSet') });
  return seconds;
}

async function timeCommand(args, isRight) {
  const { stdout, durationMs } = await world.cluster.kwarm([...args, '-o', 'json'], { env });
  assert.ok(isRight(JSON.parse(stdout)), `kwarm ${args.join(' ')} gave ${stdout}`);
  return durationMs / 1000;
}

function mapValues(object, map) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));
}

function round(value) {
  return Number(value.toFixed(2));
}
