import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { cluster, controlPlane, group, manifests } from '../manifests.js';
import { manyGroups } from '../many-groups.js';
import { median } from './span.js';

const KWARM = fileURLToPath(new URL('../../bin/kwarm.js', import.meta.url));

/** Times the built CLI. The commands take turns, so that a slow spell of the machine falls on all of them. */
export function timeCommands(rounds) {
  const home = mkdtempSync(join(tmpdir(), 'kwarm-bench-'));
  const commands = {
    node: { args: ['-e', '0'], prints: '' },
    help: { args: [KWARM, '--help'], prints: 'preview' },
    ...Object.fromEntries([1, 100, 1000].map((count) => [`preview${count}`, buildPreviewArgs(count, home)])),
    ...reversedFile(home),
  };
  const round = () => Object.fromEntries(Object.entries(commands).map(([name, each]) => [name, time(each, home)]));
  try {
    // The first round only brings the files into memory.
    const [, ...timed] = Array.from({ length: rounds + 1 }, round);
    return summarise(timed);
  } finally {
    rmSync(home, { recursive: true });
  }
}

function buildPreviewArgs(count, folder) {
  const groups = Object.entries(manyGroups(count, { subnets: ['a'] })).map(([name, spec]) => group(spec, name));
  const file = join(folder, `${count}.yaml`);
  writeFileSync(file, [cluster(), controlPlane(), ...groups].map((manifest) => stringify(manifest)).join('---\n'));
  return { args: [KWARM, 'preview', '-f', file], prints: `WarmPool/team-${count}.` };
}

/** The worst case of a text diff: 8,000 lines that have all moved. */
function reversedFile(folder) {
  const lines = Array.from({ length: 8000 }, (_, index) => `line ${index}\n`);
  const [before, after] = [lines, lines.toReversed()].map((each, index) => {
    const file = join(folder, `reversed-${index}.yaml`);
    const documents = manifests({ fileAssets: [{ name: 'list', content: each.join('') }] });
    writeFileSync(file, documents.map((manifest) => stringify(manifest)).join('---\n'));
    return file;
  });
  const args = [KWARM, 'preview', '-f', after, '--from', before, '--show-sensitive'];
  return { diffText: { args, prints: 'line 7999' }, diffJson: { args: [...args, '-o', 'json'], prints: 'line 7999' } };
}

function time({ args, prints }, HOME) {
  const start = performance.now();
  // A bare environment, since such settings as NODE_EXTRA_CA_CERTS slow `node -e 0` and would flatter the ratios.
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { env: { HOME }, maxBuffer: Infinity });
  const elapsed = performance.now() - start;
  if (status !== 0 || !stdout.includes(prints)) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  return elapsed;
}

function summarise(rounds) {
  const mid = (pick) => Number(median(rounds.map(pick)).toFixed(2));
  const names = Object.keys(rounds[0]);
  const ratios = names
    .filter((name) => /^(help|preview)/.test(name))
    .map((name) => [`${name}OverNode`, mid((round) => round[name] / round.node)]);
  return {
    ...Object.fromEntries(ratios),
    // What a group adds between 100 and 1,000, over what one adds up to 100. Linear growth gives 1.
    growth: mid(({ preview1, preview100, preview1000 }) => {
      return (preview1000 - preview100) / 900 / ((preview100 - preview1) / 99);
    }),
    diffTextOverJson: mid(({ diffText, diffJson }) => diffText / diffJson),
    milliseconds: Object.fromEntries(names.map((name) => [name, Math.round(mid((round) => round[name]))])),
  };
}
