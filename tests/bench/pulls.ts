/** kwarm's agent and settings against a stock containerd of the same build, which take turns on one instance. */
import { loadavg } from 'node:os';
import { Cluster } from '../lab/cluster.js';
import { containerdVersion } from '../lab/content/files.js';
import { serveIgzip } from '../lab/content/igzip.js';
import { startLab } from '../lab/lab.js';
import { buildBinaryLayers } from './binary-image.js';
import { MemoryRegistry } from './memory-registry.js';
import { forget, timeAgentPull } from './prepull.js';
import { median } from './span.js';

const HOST = 'binaries.lab.test';
const IMAGE = `${HOST}/programs:1`;
const CAP = 20e6;

/** Folders of its own, no config.toml, and no igzip on its PATH. */
const STOCK = {
  unit: 'stock-containerd.service',
  command:
    'containerd --config /dev/null --root /var/lib/containerd/stock --state /run/stock --address /run/stock.sock',
  ctr: 'ctr --address /run/stock.sock',
};

console.log(JSON.stringify(await benchPulls(...process.argv.slice(2).map(Number))));

async function benchPulls(rounds, scale) {
  const layers = await buildBinaryLayers(scale);
  const registry = new MemoryRegistry();
  const lab = await startLab({ name: 'pulls', boots: (group) => group.startsWith('nodes.') });
  try {
    const instance = await launch(lab, registry, layers);
    const config = await instance.run('cat /etc/containerd/config.toml');
    const isChunked = /^concurrent_layer_fetch_buffer = [1-9]/m.test(config);
    if (!isChunked)
      console.error('kwarm downloads in chunks only from containerd 2.3. Set LAB_CONTAINERD to measure that.');
    const time = async (label, bytesPerSecond, pull) => {
      registry.bytesPerSecond = bytesPerSecond;
      const result = await pull(instance);
      console.error(`Pulls, ${label}: ${JSON.stringify({ ...result, load: loadavg()[0] })}`);
      return result;
    };

    registry.add('1', layers);
    const turns = Object.entries({
      stock: [CAP, pullWithStock],
      pull: [CAP, pullWithAgent],
      pullUncapped: [Infinity, pullWithAgent],
      stockUncapped: [Infinity, pullWithStock],
    });
    const samples = [];
    for (let index = 0; index < rounds; index++) {
      samples.push({});
      for (const [name, turn] of index % 2 ? turns.toReversed() : turns) {
        samples[index][name] = await time(`round ${index + 1}, ${name}`, ...turn);
      }
    }
    const figures = summarise(samples);
    console.error(`Pulls: ${JSON.stringify(figures)}`);

    registry.add('1', await buildBinaryLayers(10 * scale));
    // Over one capped connection this would take four minutes, and its memory would not differ.
    const tenfold = await time('ten times the size', isChunked ? CAP : Infinity, pullWithAgent);
    return {
      ...figures,
      pullPeakMiB: Math.max(figures.pullPeakMiBAtOne, tenfold.peakMiB),
      pullPeakMiBAtTen: tenfold.peakMiB,
      imageMB: Math.round(layers.reduce((sum, { unpacked }) => sum + unpacked, 0) / 1e6),
      containerd: await containerdVersion('2.x'),
      isChunked,
    };
  } finally {
    await lab.stop();
  }
}

async function launch(lab, registry, [base]) {
  // It warms with the small layer alone. The tag moves afterwards.
  registry.add('1', [base]);
  await lab.sites.add(HOST, registry.listener);
  await serveIgzip(lab);
  const cluster = new Cluster(lab, 'bench.lab.test');
  delete cluster.spec.assets.containerRegistry;
  // Plain HTTP, since encrypting would take the pull's CPU too.
  Object.assign(cluster.spec.containerd, { version: '2.3.4', registryMirrors: { [HOST]: [`http://${HOST}`] } });
  cluster.content.images[IMAGE] = null;
  cluster.groups.nodes.warmPool = { poolState: 'Running', additionalImages: [IMAGE] };
  await cluster.apply('--skip-checks');
  const instance = await lab.launched(cluster.groupName());
  await instance.reaches('Warmed:Running', { seconds: 300 });
  await instance.run('timeout 60 sh -c "until [ -d /opt/kwarm/isal ]; do sleep 1; done"');
  await stopAgent(instance);
  return instance;
}

/** The time includes the agent's last flush. */
async function pullWithAgent(instance) {
  await instance.run('systemctl restart containerd');
  const { seconds, flushSeconds } = await timeAgentPull(instance, [IMAGE], { seconds: 900 });
  const usage = await readUsage(instance, 'containerd.service');
  await stopAgent(instance);
  return { seconds: round(seconds + flushSeconds), ...usage };
}

/** It would pull the image again while the stock containerd is being timed. */
async function stopAgent(instance) {
  await instance.run('systemctl stop kwarm-agent');
  await forget(instance, [IMAGE]);
}

/** `ctr` uses the transfer service, as a stock CRI does. That flushes no layer, so `flushSeconds` is apart from the time. */
async function pullWithStock(instance) {
  const { unit, command, ctr } = STOCK;
  const milliseconds = await instance.run(`set -e
    systemd-run --quiet --unit ${unit} --property Type=notify ${command}
    start=$(date +%s%3N)
    ${ctr} images pull --plain-http ${IMAGE} >/dev/null
    echo $(($(date +%s%3N) - start))`);
  const flushStart = performance.now();
  await instance.run('sync --file-system /var/lib/containerd');
  const flushSeconds = round((performance.now() - flushStart) / 1000);
  const usage = await readUsage(instance, unit);
  await instance.run(`systemctl stop ${unit}; rm -rf /var/lib/containerd/stock; sync`);
  return { seconds: Number(milliseconds) / 1000, flushSeconds, ...usage };
}

/** The daemon's own peak and CPU time since it started, and the CPU time of the igzip that it ran. */
async function readUsage(instance, unit) {
  const output = await instance.run(`cd /proc/$(systemctl show --property MainPID --value ${unit}) && cat stat status`);
  const [user, system, childUser, childSystem] = output.split(' ').slice(13, 17).map(Number);
  const peakMiB = Math.ceil(/VmHWM:\s*(\d+)/.exec(output)[1] / 1024);
  return { peakMiB, cpuSeconds: (user + system) / 100, igzipSeconds: (childUser + childSystem) / 100 };
}

function summarise(samples) {
  const ratio = (over, under) => round(median(samples.map((each) => each[over].seconds / each[under].seconds)));
  const seconds = (name) => [name, round(median(samples.map((each) => each[name].seconds)))];
  return {
    stockOverPull: ratio('stock', 'pull'),
    stockOverPullUncapped: ratio('stockUncapped', 'pullUncapped'),
    pullOverUncapped: ratio('pull', 'pullUncapped'),
    pullPeakMiBAtOne: Math.max(...samples.flatMap(({ pull, pullUncapped }) => [pull.peakMiB, pullUncapped.peakMiB])),
    pullSeconds: Object.fromEntries(Object.keys(samples[0]).map(seconds)),
  };
}

function round(value) {
  return Number(value.toFixed(2));
}
