import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { listAddonProblems, hashAddonDocument } from '../../../src/api/formats/addon-status.js';
import { AddonReconciler } from '../../../src/controller/addons/reconciler.js';
import { getReleaseFingerprint } from '../../../src/controller/addons/steps.js';

const { signal } = new AbortController();
const chart = { url: 'https://example.com/a.tgz', sha256: 'a'.repeat(64) };
const release = (name, more = {}) => ({ name, namespace: 'apps', chart, values: {}, ...more });

/** A reconciler, with a Helm that keeps its records in memory. `obstacles` run before a release is installed. */
function world(releases) {
  const it = {
    releases,
    records: new Map(),
    calls: [],
    obstacles: {},
    notServing: {},
    time: 0,
    resyncs: 0,
    unreadable: undefined,
    status: undefined,
  };
  const record = (wanted, status = 'deployed') => {
    const { name, namespace, essential = false, needs = [] } = wanted;
    it.records.set(name, {
      name,
      namespace,
      revision: 1,
      status,
      essential,
      // Helm keeps the labels of earlier revisions.
      needs: [...needs, ...(it.records.get(name)?.needs ?? [])],
      fingerprint: getReleaseFingerprint(wanted),
    });
  };
  const reconciler = new AddonReconciler({
    async published() {
      if (it.unreadable) throw new Error(it.unreadable);
      return { document: { helm: {}, releases: it.releases }, hash: hashAddonDocument(JSON.stringify(it.releases)) };
    },
    records: {
      releases: async () => (it.resyncs++, structuredClone([...it.records.values()])),
      markFailed: async ({ name }) => (it.calls.push(`recover ${name}`), (it.records.get(name).status = 'failed')),
      report: async (status) => (it.status = status),
    },
    helm: {
      async install(_helm, wanted) {
        it.calls.push(`install ${wanted.name}`);
        await it.obstacles[wanted.name]?.();
        record(wanted);
      },
      uninstall: async (_helm, { name }) => (it.calls.push(`uninstall ${name}`), it.records.delete(name)),
    },
    retention: {
      beforeUpgrade: async () => it.retain?.(),
      beforeUninstall: async () => it.retain?.(),
      adopt: async () => false,
    },
    whyNotServing: async ({ name }) => it.notServing[name],
    architecture: 'amd64',
    log: { info() {}, warn() {} },
    clock: { now: () => it.time },
  });
  async function settle() {
    for (let pass = 0; pass < 4; pass++) await reconciler.pass(signal).then(() => setImmediate());
    return it.calls.splice(0);
  }
  return Object.assign(it, {
    record,
    settle,
    problems: () => listAddonProblems(it.status, JSON.stringify(it.releases)),
  });
}

test('a release is installed, upgraded when its values change, and uninstalled when it goes', async () => {
  const it = world([release('a')]);
  expect(it.problems()).toEqual(['The controller has not reported on add-ons yet.']);
  expect(await it.settle()).toEqual(['install a']);
  expect(it.problems()).toEqual([]);

  it.releases = [release('a', { values: { size: 2 } })];
  expect(it.problems()).toEqual(['The controller has not read the latest add-ons yet.']);
  expect(await it.settle()).toEqual(['install a']);

  it.releases = [];
  expect(await it.settle()).toEqual(['uninstall a']);
  expect(it.status).toEqual({ document: expect.any(String) });
});

test('an unchanged document costs the API server nothing until the next resync, which repairs a loss', async () => {
  const it = world([release('a')]);
  await it.settle();
  it.resyncs = 0;
  it.records.clear();
  expect({ calls: await it.settle(), resyncs: it.resyncs }).toEqual({ calls: [], resyncs: 0 });
  it.time += 300_000;
  expect(await it.settle()).toEqual(['install a']);
});

test('a move to a mirror upgrades nothing', async () => {
  const it = world([release('a', { chart: { ...chart, url: 's3://mirror/a.tgz' } })]);
  it.record(release('a'));
  expect(await it.settle()).toEqual([]);
});

test('a release that fails or hangs holds up no other, and a failure is retried ever more slowly', async () => {
  const it = world([release('hangs'), release('fails'), release('works')]);
  it.obstacles = { hangs: () => new Promise(() => {}), fails: () => Promise.reject(new Error('no\nluck')) };
  expect(await it.settle()).toEqual(['install hangs', 'install fails', 'install works']);
  expect(it.problems()).toEqual(['Helm release apps/hangs: installing', 'Helm release apps/fails: failed: no luck']);

  const retries = [];
  for (it.time = 10_000; it.time <= 80_000; it.time += 10_000) if ((await it.settle()).length) retries.push(it.time);
  expect(retries).toEqual([10_000, 30_000, 70_000]);

  delete it.obstacles.fails;
  it.releases = [release('hangs'), release('fails', { values: { mended: true } })];
  expect(await it.settle()).toEqual(['install fails', 'uninstall works']);
});

test('a run in progress is not taken for an interrupted one', async () => {
  const it = world([release('a')]);
  it.obstacles.a = () => new Promise(() => it.record(release('a'), 'pending-install'));
  await it.settle();
  it.time += 300_000;
  expect(await it.settle()).toEqual([]);
});

test.each([
  ['pending-install', ['recover a', 'install a']],
  ['pending-upgrade', ['recover a', 'install a']],
  ['uninstalling', ['uninstall a', 'install a']],
  ['failed', ['install a']],
  ['uninstalled', ['install a']],
])('a release left %s ends up installed', async (status, calls) => {
  const it = world([release('a')]);
  it.record(release('a'), status);
  expect({ calls: await it.settle(), problems: it.problems() }).toEqual({ calls, problems: [] });
});

test("someone else's release is neither uninstalled nor taken over", async () => {
  const it = world([release('clash')]);
  for (const name of ['clash', 'other']) it.records.set(name, { name, namespace: 'apps', status: 'pending-upgrade' });
  expect(await it.settle()).toEqual([]);
  expect(it.problems()).toEqual([expect.stringMatching(/apps\/clash: someone else installed/)]);
});

test('the network plugin stays when the document drops it, and that is reported', async () => {
  const it = world([]);
  it.record(release('cilium', { essential: true }));
  expect(await it.settle()).toEqual([]);
  expect(it.problems()).toEqual([expect.stringMatching(/cilium: no longer in the manifests/)]);
});

test('a document that cannot be read uninstalls nothing, and the problem clears once it can be read', async () => {
  const it = world([release('a')]);
  await it.settle();
  it.unreadable = 'NoSuchKey';
  expect({ calls: await it.settle(), problems: it.problems() }).toEqual({
    calls: [],
    problems: ['Add-ons are not being applied: NoSuchKey'],
  });
  it.unreadable = undefined;
  expect({ calls: await it.settle(), problems: it.problems() }).toEqual({ calls: [], problems: [] });
});

test('Helm neither upgrades nor uninstalls a release whose claims could not be protected', async () => {
  const it = world([release('a'), release('b')]);
  await it.settle();
  it.retain = () => Promise.reject(new Error('no answer'));
  it.releases = [release('a', { values: { size: 2 } })];
  expect(await it.settle()).toEqual([]);
  expect(it.problems()).toEqual(['a', 'b'].map((name) => `Helm release apps/${name}: failed: no answer`));
});

const needing = (name, ...needs) => release(name, { needs: needs.map((each) => `apps.${each}`) });

test('a release waits until what it needs is installed and serving, and says so', async () => {
  const it = world([needing('shop', 'hook'), needing('hook', 'certs'), release('certs'), release('other')]);
  it.notServing.certs = 'its webhook does not answer';
  expect(await it.settle()).toEqual(['install certs', 'install other']);
  expect(it.problems()).toEqual([
    'Helm release apps/shop: waiting for apps/hook: it is not installed yet',
    'Helm release apps/hook: waiting for apps/certs: its webhook does not answer',
  ]);

  it.notServing = {};
  it.time += 10_000;
  expect(await it.settle()).toEqual(['install hook', 'install shop']);
  expect(it.problems()).toEqual([]);
});

test('an upgrade waits only for a need that is new', async () => {
  const it = world([release('certs'), release('hook'), needing('shop', 'certs')]);
  await it.settle();
  it.notServing = { certs: 'down', hook: 'down' };
  it.releases[2] = { ...needing('shop', 'certs'), values: { a: 1 } };
  expect(await it.settle()).toEqual(['install shop']);
  it.releases[2] = needing('shop', 'certs', 'hook');
  expect(await it.settle()).toEqual([]);
  expect(it.problems()).toEqual(['Helm release apps/shop: waiting for apps/hook: down']);
});

test('releases are uninstalled in reverse, though the document no longer gives their order', async () => {
  const it = world([release('certs'), needing('hook', 'certs'), needing('shop', 'hook')]);
  await it.settle();
  it.releases = [];
  expect(await it.settle()).toEqual(['uninstall shop', 'uninstall hook', 'uninstall certs']);
});

test('an uninstall waits for the upgrade that ends a need, but not for a release that stays as it is', async () => {
  const it = world([release('certs'), needing('metrics', 'certs'), needing('shop', 'certs')]);
  await it.settle();
  it.releases = [release('metrics', { values: { insecure: true } }), release('shop')];
  it.obstacles.metrics = () => Promise.reject(new Error('no'));
  expect(await it.settle()).toEqual(['install metrics']);
  expect(it.problems()).toContain(
    'Helm release apps/certs: waiting to be uninstalled until apps/metrics no longer needs it',
  );

  it.obstacles = {};
  it.time += 10_000;
  expect(await it.settle()).toEqual(['install metrics', 'uninstall certs']);
});
