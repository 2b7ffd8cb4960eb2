/** How fast images and artifacts get onto an instance's disk. */
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { execa } from 'execa';
import { benchArtifacts } from './artifacts.js';

const { values: flags } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    only: { type: 'string' },
    scale: { type: 'string', default: '1' },
  },
});
const [rounds, scale] = [Number(flags.rounds), Number(flags.scale)];
if (!(rounds >= 1)) throw new Error('--rounds takes a number from 1 up');
if (!(scale > 0)) throw new Error('--scale takes a number above 0');
const halves = {
  pulls: benchPulls,
  artifacts: () => benchArtifacts({ rounds, gigabytes: 4 * scale }),
};
if (flags.only !== undefined && !(flags.only in halves)) throw new Error('--only takes pulls or artifacts');

const results = {};
for (const name of flags.only ? [flags.only] : Object.keys(halves)) {
  Object.assign(results, await halves[name]());
  console.error(`After the ${name}: ${JSON.stringify(results)}`);
}
console.log(JSON.stringify(results));

/** Only this half runs in the lab, which is cut off from the network. The other installs s5cmd. */
async function benchPulls() {
  const [lab, script] = ['../lab/run.sh', 'pulls.ts'].map((path) => fileURLToPath(new URL(path, import.meta.url)));
  const { stdout } = await execa('bash', [lab, '--script', script, `${rounds}`, `${scale}`], { stderr: 'inherit' });
  return JSON.parse(stdout.split('\n').at(-1));
}
