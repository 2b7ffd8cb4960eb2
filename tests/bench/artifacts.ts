/** The built agent's fetch of an artifact against s5cmd, from one server on loopback. It needs no lab. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { devNull, homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { FETCH_FLAG } from '../../src/nodeup/artifacts/fetch/protocol.js';
import { NODE_FLAGS } from '../../src/nodeup/artifacts/fetch/spawn.js';
import { median } from './span.js';

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'kwarm-lab');
const TOOLS = join(CACHE, 'artifact-bench');
const BUNDLE = resolve(import.meta.dirname, '../../dist/agent.mjs');
const CAP = 20e6;

/** Each is tried once, and the fastest is then raced. The first is s5cmd's default. */
const S5CMD_SETTINGS = [
  [256, 5, 50],
  [256, 16, 16],
  [256, 32, 32],
  [64, 16, 50],
  [64, 32, 8],
  [32, 64, 16],
].map(([workers, parts, mebibytes]) => `--numworkers ${workers} cp --concurrency ${parts} --part-size ${mebibytes}`);

/** Loaded into the fetch. It reports what the process used, and can make it believe in more cores. */
const PROBE = `if (process.env.CORES) require('os').availableParallelism = () => Number(process.env.CORES);
process.on('exit', () => fs.writeFileSync(__filename + '.out', fs.readFileSync('/proc/self/status')));
const fs = require('fs');`;

/**
 * Nine tenths of the bytes are in four files, and the rest in files of about 200 kB. The fetch's time includes checking
 * each file's CRC64NVME, and a flush. s5cmd checks nothing. Its time includes a `sync` after it, but for `…Unflushed`.
 */
export async function benchArtifacts({ rounds = 3, gigabytes = 4 } = {}) {
  // An older build would take the flag for none, and start as this machine's agent.
  const usage = await execa(process.execPath, [BUNDLE], { reject: false });
  if (!usage.stdout.includes(FETCH_FLAG)) throw new Error(`${BUNDLE} cannot fetch. Run \`npm run build\`.`);
  if (!existsSync(join(TOOLS, 'bin/s5cmd')))
    await execa('micromamba', ['create', '-y', '-q', '-p', TOOLS, '-c', 'conda-forge', 's5cmd', 'nodejs=24']);
  const large = [0.4, 0.25, 0.15, 0.1].map((share) => Math.round(share * gigabytes * 1e9));
  const sizes = [...large, ...Array.from({ length: gigabytes * 500 }, (_, index) => 2000 + (index % 100) * 4000)];
  // Not in the folder for temporary files, which may be in memory.
  const work = await mkdtemp(join(CACHE, 'artifacts-'));
  const server = fork(join(import.meta.dirname, 'artifact-server.ts'));
  const ask = async (message) => (server.send(message), (await once(server, 'message'))[0]);
  try {
    const programs = await preparePrograms(work, sizes, await ask({ sizes }));
    await ask({ cap: CAP });
    const capped = await race(programs, rounds, 'capped');
    await ask({});
    const uncapped = await race(programs, rounds, 'uncapped');
    const manyCores = await programs.fetch({ CORES: '192' });
    return {
      artifactOverS5cmd: capped.ratio,
      artifactOverS5cmdUncapped: uncapped.ratio,
      artifactOverS5cmdUnflushed: capped.unflushedRatio,
      artifactPeakMiB: Math.max(capped.peakMiB, uncapped.peakMiB, manyCores.peakMiB),
      artifactSeconds: capped.seconds,
      s5cmdSettings: capped.settings,
    };
  } finally {
    server.kill();
    await rm(work, { recursive: true, force: true });
  }
}

async function race({ fetch, s5cmd }, rounds, label) {
  const trials = [];
  for (const settings of S5CMD_SETTINGS) trials.push({ settings, ...(await s5cmd(settings)) });
  const [{ settings }] = trials.sort((a, b) => a.seconds - b.seconds);
  const pairs = [];
  for (let round = 0; round < rounds; round++) {
    const turns = Object.entries({ ours: () => fetch(), theirs: () => s5cmd(settings) });
    const pair = {};
    for (const [name, run] of round % 2 ? turns.toReversed() : turns) pair[name] = await run();
    console.error(`Artifacts, ${label}, round ${round + 1}: ${JSON.stringify({ ...pair, settings })}`);
    pairs.push(pair);
  }
  const medianBy = (pick) => Number(median(pairs.map(pick)).toFixed(2));
  return {
    ratio: medianBy(({ ours, theirs }) => ours.seconds / theirs.seconds),
    unflushedRatio: medianBy(({ ours, theirs }) => ours.seconds / theirs.unflushedSeconds),
    seconds: medianBy(({ ours }) => ours.seconds),
    peakMiB: Math.max(...pairs.map(({ ours }) => ours.peakMiB)),
    settings,
  };
}

async function preparePrograms(work, sizes, { port, version }) {
  const [config, probe, output] = ['config.yaml', 'probe.cjs', 'output'].map((name) => join(work, name));
  const [folder, stateFolder] = [join(output, 'files'), join(output, 'state')];
  const sample = await readFile(join(import.meta.dirname, '../model/golden/minimal/nodeupconfig-nodes.txt'), 'utf8');
  await writeFile(config, sample.replace(/^configBase: .*/m, 'configBase: s3://bucket/base'));
  await writeFile(probe, PROBE);
  const endpoint = `http://127.0.0.1:${port}`;
  const env = {
    PATH: `${join(TOOLS, 'bin')}:${process.env.PATH}`,
    AWS_ACCESS_KEY_ID: 'testing',
    AWS_SECRET_ACCESS_KEY: 'testing',
    AWS_REGION: 'us-east-1',
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_EC2_METADATA_SERVICE_ENDPOINT: endpoint,
    AWS_CONFIG_FILE: devNull,
    AWS_SHARED_CREDENTIALS_FILE: devNull,
    AWS_ENDPOINT_URL: endpoint,
  };

  async function time(program, args, more) {
    await rm(output, { recursive: true, force: true });
    await mkdir(folder, { recursive: true });
    await execa('sync', ['--file-system', folder]);
    const cpuBefore = await readChildCpuSeconds();
    const { stdout, durationMs } = await execa(program, args, { env: { ...env, ...more }, extendEnv: false });
    const flush = await execa('sync', ['--file-system', folder]);
    const cpuSeconds = Number(((await readChildCpuSeconds()) - cpuBefore).toFixed(2));
    if ((await measureFolder(folder)) !== sum(sizes)) throw new Error(`${program} left files out: ${stdout}`);
    const [ran, flushed] = [Math.round(durationMs), Math.round(durationMs + flush.durationMs)];
    return { stdout, seconds: flushed / 1000, unflushedSeconds: ran / 1000, cpuSeconds };
  }

  return {
    async s5cmd(settings) {
      const args = ['--log', 'error', '--endpoint-url', endpoint, ...settings.split(' ')];
      const { stdout, ...times } = await time('s5cmd', [...args, 's3://bucket/model/*', `${folder}/`]);
      return times;
    },
    async fetch(more) {
      const request = JSON.stringify({ version, folder, stateFolder, reuse: [] });
      const args = [...NODE_FLAGS, '--require', probe, BUNDLE, config, FETCH_FLAG, request];
      const { stdout, unflushedSeconds, cpuSeconds } = await time('node', args, more);
      if (JSON.parse(stdout).summary?.unverifiedFiles !== 0) throw new Error(`The fetch went wrong: ${stdout}`);
      const [, peak] = /VmHWM:\s*(\d+)/.exec(await readFile(`${probe}.out`, 'utf8'));
      // It has flushed by itself.
      return { seconds: unflushedSeconds, cpuSeconds, peakMiB: Math.ceil(peak / 1024) };
    },
  };
}

async function measureFolder(folder) {
  const entries = await Promise.all(
    (await readdir(folder, { recursive: true })).map((name) => stat(join(folder, name))),
  );
  return sum(entries.filter((entry) => entry.isFile()).map(({ size }) => size));
}

async function readChildCpuSeconds() {
  return sum((await readFile('/proc/self/stat', 'utf8')).split(' ').slice(15, 17).map(Number)) / 100;
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}
