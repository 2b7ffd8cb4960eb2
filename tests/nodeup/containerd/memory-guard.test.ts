import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { buildContainerdSetup } from '../../../src/nodeup/containerd/config.js';
import { guardPullMemory } from '../../../src/nodeup/containerd/memory-guard.js';
import { CONFIG } from '../fakes.js';
import { fakeMachine } from '../prepare/fake-machine.js';

const FILE = '/etc/containerd/config.toml';
const IMAGES = 'io.containerd.cri.v1.images';
const SHORTAGE = { held: 3000, available: 2000 };

/** Runs the guard through these moments, in MiB, each of which lasts for two of its looks. */
async function guard(moments, additions = {}) {
  const configAdditions = Object.fromEntries(
    Object.entries(additions).map(([key, value]) => [`plugins."${IMAGES}".${key}`, value]),
  );
  const { machine, host, on, ran } = await fakeMachine({ containerd: { ...CONFIG.containerd, configAdditions } });
  const { files } = buildContainerdSetup(machine.config, { version: '2.3.4' }, { cpus: 4, memoryBytes: 2 ** 34 });
  await host.write(FILE, `oom_score = 7\n${files[FILE]}`);
  on(/containerd --version$/, 'containerd github.com/containerd/containerd/v2 v2.3.4 0123abc');
  const ended = new AbortController();
  const looks = moments.flatMap((moment) => [moment, moment]);
  async function sleep() {
    if (looks.length === 0) ended.abort();
    ended.signal.throwIfAborted();
    const { held, available, pid = 40 } = looks.shift();
    on(/MainPID/, String(pid));
    await host.write('/proc/40/status', 'Name:\tbash\nRssAnon:\t99999999 kB\n');
    await host.write(`/proc/${pid}/status`, `Name:\tcontainerd\nRssAnon:\t${held * 1024} kB\n`);
    await host.write('/proc/meminfo', `MemFree: 1 kB\nMemAvailable:   ${available * 1024} kB\n`);
  }
  await guardPullMemory({ ...machine, clock: { sleep }, signal: ended.signal });
  return { restarts: ran(/^systemctl restart/).length, config: parse(await host.read(FILE)), log: machine.log.lines };
}

test("a containerd that holds more than is left restarts once without chunks, and keeps a hook's edits", async () => {
  const { restarts, config, log } = await guard([{ held: 50, available: 5000 }, SHORTAGE, SHORTAGE]);
  expect({ restarts, log }).toEqual({ restarts: 1, log: [expect.stringMatching(/^warn: containerd holds 3000 MiB/)] });
  const images = { concurrent_layer_fetch_buffer: 0, max_concurrent_downloads: 0, image_pull_with_sync_fs: true };
  expect(config).toMatchObject({ oom_score: 7, plugins: { [IMAGES]: images } });
});

test.each([
  ['there is memory to spare', { held: 3000, available: 9000 }],
  ['it is the pods that fill the memory', { held: 200, available: 100 }],
])('containerd is left alone where %s', async (_, moment) => {
  expect(await guard([moment])).toMatchObject({ restarts: 0, log: [] });
});

test('the guard follows a containerd that has restarted', async () => {
  const calm = { held: 50, available: 2000 };
  expect(await guard([calm, { ...calm, pid: 41 }])).toMatchObject({ restarts: 0 });
  expect(await guard([calm, { ...SHORTAGE, pid: 41 }])).toMatchObject({ restarts: 1 });
});

test("the manifest's own settings stay", async () => {
  expect(await guard([SHORTAGE], { concurrent_layer_fetch_buffer: 1024 })).toMatchObject({ restarts: 0 });
  const { config } = await guard([SHORTAGE], { max_concurrent_downloads: 40 });
  expect(config.plugins[IMAGES]).toMatchObject({ concurrent_layer_fetch_buffer: 0, max_concurrent_downloads: 40 });
});
