import { vi } from 'vitest';
import { poolKey } from '../../../src/api/names.js';
import { runtimeName } from '../../../src/api/values/image-reference.js';
import { GIB } from '../../../src/api/values/units.js';
import { systemClock as clock } from '../../../src/clients/clock.js';
import { assembleContent } from '../../../src/nodeup/content/assemble.js';
import { Host } from '../../../src/nodeup/host.js';
import { NODE } from '../../kube/eks-workloads.js';
import { CONFIG, fakeTime, recordingLog, untilTestEnds } from '../fakes.js';

export const PAUSE = CONFIG.containerd.sandboxImage;

const CAPACITY_GIB = 100;
const PULL_STEPS = 100;

/** As containerd: a record for an image's id and for each name, and a pin while any of them has the label. */
class FakeRuntime {
  records = new Map<string, { id: string; isPinned?: boolean }>();
  /** By name. Otherwise each name is an image of its own, of 1 GiB. */
  registry = new Map<string, { id?: string; gib?: number; error?: object }>();
  /** The ids that containers use. */
  used = new Set<string>();
  otherGib = 0;
  leastFreeGib = CAPACITY_GIB;
  private sizes = new Map<string, number>();
  private partialGib = 0;

  get freeGib() {
    const ids = new Set([...this.records.values()].map(({ id }) => id));
    const images = [...ids].reduce((sum, id) => sum + (this.sizes.get(id) ?? 0), 0);
    return CAPACITY_GIB - this.otherGib - this.partialGib - images;
  }

  add(name: string, id = `sha256:${runtimeName(name)}`) {
    this.records.set(runtimeName(name), { id });
    if (!this.records.has(id)) this.records.set(id, { id });
  }

  find(name: string) {
    const { id } = this.records.get(name.startsWith('sha256:') ? name : runtimeName(name)) ?? {};
    if (!id) return undefined;
    const records = [...this.records].filter(([, record]) => record.id === id);
    const names = records.map(([each]) => each).filter((each) => each !== id);
    return {
      id,
      pinned: records.some(([, { isPinned }]) => isPinned),
      repoTags: names.filter((each) => !each.includes('@')),
      repoDigests: names.filter((each) => each.includes('@')),
      platform: id.includes('/arm:') ? 'linux/arm64' : 'linux/amd64',
    };
  }

  pinnedNames() {
    return [...this.records].flatMap(([name, { id, isPinned }]) => (isPinned && name !== id ? name : [])).sort();
  }

  /** It takes ten seconds, and fills the disk as it goes. */
  async pull(name: string, signal: AbortSignal) {
    const { id = `sha256:${runtimeName(name)}`, gib = 1, error } = this.registry.get(name) ?? {};
    if (error) throw error;
    let written = 0;
    try {
      for (let step = 0; step < PULL_STEPS; step++) {
        await clock.sleep(10_000 / PULL_STEPS, signal);
        written += gib / PULL_STEPS;
        this.partialGib += gib / PULL_STEPS;
        this.leastFreeGib = Math.min(this.leastFreeGib, this.freeGib);
      }
    } finally {
      this.partialGib -= written;
    }
    this.sizes.set(id, gib);
    this.add(name, id);
  }

  remove(id: string) {
    for (const [name, record] of this.records) if (record.id === id) this.records.delete(name);
  }

  /** A label reaches CRI a moment late. */
  ctr([kind, verb, ...args]: string[]) {
    if (kind !== 'images') return;
    if (verb === 'tag') for (const name of args.slice(2)) this.add(name, this.records.get(args[1]).id);
    else {
      const record = this.records.get(args[0]);
      if (!record) throw new Error(`ctr: image "${args[0]}": not found`);
      setTimeout(() => (record.isPinned = args[1].endsWith('=pinned')), 150);
    }
  }
}

/** An instance with a disk of 100 GiB, on which kubelet evicts below 10 GiB. `boot` starts an agent on it. */
export function fakeInstance(config = {}, clients = {}) {
  const pass = fakeTime();
  const runtime = new FakeRuntime();
  const [files, objects, commands] = [new Map(), new Map(), []];
  const log = recordingLog();
  const pull = vi.fn((name, signal) => runtime.pull(name, signal));
  const status = vi.fn(async (name) => runtime.find(name));
  const read = vi.fn(async (key) =>
    objects.has(key) ? { text: objects.get(key), etag: objects.get(key) } : undefined,
  );
  const run = vi.fn(async (program, args) => {
    commands.push([program, ...args].join(' '));
    if (program.endsWith('ctr')) runtime.ctr(args.slice(4));
  });
  const host = Object.assign(new Host(run), {
    read: async (path) => files.get(path),
    list: async (folder) => [...files.keys()].filter((path) => path.startsWith(`${folder}/`)),
    persist: async (path, text) => void files.set(path, text),
  });
  const settings = { ...CONFIG.kubelet.settings, evictionHard: { 'nodefs.available': '10%' } };
  let power = new AbortController();

  function publish(images, fields = {}) {
    const content = { formatVersion: 1, images, keepPrevious: 0, refresh: 'Manual', refreshSurge: '100%', ...fields };
    objects.set(poolKey('content', 'nodes'), JSON.stringify(content));
  }

  function publishWorkloads(names, images = []) {
    publish(images, { imagesFrom: [{ namespace: 'serving', matchLabels: {} }] });
    const listed = names.map((name) => ({ name, workloads: ['Deployment serving/chat'] }));
    objects.set(poolKey('workloads', 'nodes'), JSON.stringify({ formatVersion: 1, images: listed }));
  }

  function publishDaemonSets(names, images = []) {
    publish(images, { daemonSetsFor: NODE });
    const daemonSetImages = names.map((name) => ({ name, workloads: ['DaemonSet kube-system/aws-node'] }));
    objects.set(poolKey('workloads', 'nodes'), JSON.stringify({ formatVersion: 1, daemonSetImages, images: [] }));
  }

  async function boot() {
    power.abort();
    power = new AbortController();
    const signal = AbortSignal.any([power.signal, untilTestEnds()]);
    const { content, pins, pullImages } = await assembleContent(
      {
        config: { ...CONFIG, kubelet: { ...CONFIG.kubelet, settings }, warmPoolImages: [], ...config },
        configBase: { read },
        architecture: 'amd64',
        onChange: () => undefined,
        ...{ host, clock, log, signal },
      },
      {
        cri: { pull, status, remove: async (id) => runtime.remove(id) },
        isInUse: async (names) => names.some((name) => runtime.used.has(name)),
        login: async () => undefined,
        mirrorLogin: async () => undefined,
        warmUpContainer: () => undefined,
        measure: async () => ({
          device: 1,
          capacity: { available: CAPACITY_GIB * GIB, inodesFree: 0 },
          free: { available: runtime.freeGib * GIB, inodesFree: 0 },
        }),
        ...clients,
      },
    );
    return {
      content,
      pullImages,
      warm: () => observe(content.warm(signal)),
      follow: (placement) => void content.follow(placement, signal),
      mustHoldPods: () => observe(pins.mustHoldPods(signal)),
      waitUntilApplied: () => observe(pins.waitUntilApplied(signal)),
      report: (phase = 'warm') => content.describe(phase),
      held: () => content.describe('warm').images.map(({ name }) => name),
    };
  }

  if (!('warmPoolImages' in config) || config.warmPoolImages)
    publish(config.warmPoolImages ?? [], { imageAliases: config.imageAliases, pinDigests: config.pinDigests });
  const pulled = () => pull.mock.calls.map(([name]) => name).filter((name) => name !== PAUSE);
  return {
    boot,
    publish,
    publishWorkloads,
    publishDaemonSets,
    runtime,
    objects,
    files,
    commands,
    pull,
    pulled,
    status,
    read,
    run,
    log,
    pass,
  };
}

/** Gives undefined until the work has ended. */
function observe(work: Promise<unknown>) {
  let outcome: unknown;
  work.then(
    (value) => (outcome = value ?? 'done'),
    (error) => (outcome = String(error)),
  );
  return () => outcome;
}
