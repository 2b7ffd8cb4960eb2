import { workloadImage } from '../lab/content/images.js';
import { until } from '../lab/until.js';
import { timedJournal } from './span.js';

const MEGABYTES = [16, 32, 48, 64, 96, 144];
const AGENT = '--unit kwarm-agent.service';

/** Six images of 400 MB together, under names that no mirror setting changes. */
export async function sixImages(lab) {
  const entries = MEGABYTES.map(async (size) => [
    `${lab.registry.host}/mirror/six-${size}:1`,
    await workloadImage({ seed: `six ${size}`, megabytes: size / 4, layers: 4 }),
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** From the agent's first pull until CRI has confirmed the last pin; and from there until the disk is flushed. */
export async function timeAgentPull(instance, names, { seconds = 120 } = {}) {
  await forget(instance, names);
  const since = Date.now();
  await instance.run('systemctl restart kwarm-agent');
  const lines = async () => (await timedJournal(instance, AGENT)).filter(({ time }) => time >= since);
  const warm = await until(
    'the pulls',
    async () => (await lines()).find(({ line }) => line.includes('The instance is warm')),
    { every: 3000, seconds },
  );
  const pulls = (await lines()).filter(({ line }) => names.some((name) => line.includes(name)));
  if (pulls.filter(({ line }) => line.includes('Pulling')).length !== names.length)
    throw new Error('Not every image was pulled');
  return { seconds: (pulls.at(-1).time - pulls[0].time) / 1000, flushSeconds: (warm.time - pulls.at(-1).time) / 1000 };
}

/** kOps's way: `ctr images pull` for all at once. Timed on the instance, so that entering it does not count. */
export async function timeCtrPull(instance, names) {
  await forget(instance, names);
  const pulls = names.map((name) => `ctr -n k8s.io images pull ${name} >/dev/null & jobs+=($!)`).join('\n');
  const script = `set -e; start=$(date +%s%3N)\n${pulls}\nfor job in "\${jobs[@]}"; do wait $job; done; echo $(($(date +%s%3N) - start))`;
  return { seconds: Number(await instance.run(script)) / 1000 };
}

/** Removes every record of these images, with their layers. */
export async function forget(instance, names) {
  const rows = (await instance.run('ctr -n k8s.io images list')).split('\n').map((row) => row.split(/\s+/));
  const digests = rows.filter(([name]) => names.includes(name)).map(([, , digest]) => digest);
  const records = rows.filter(([, , digest]) => digests.includes(digest)).map(([name]) => name);
  if (records.length === 0) return;
  await instance.run(`ctr -n k8s.io images remove --sync ${records.join(' ')} >/dev/null; sync`);
}
