import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { PermanentError } from '../../../src/nodeup/retry.js';
import { fakeNode } from './fake-node.js';

const chat = (version, path = '/models/chat') => ({ source: `s3://b/chat/${version}/`, path, version });
const hub = (name, version) => ({ source: `hf://org/${name}@${version}`, path: '/models/hub', version });
const bySource = ({ path, source }) => `/var/lib/kwarm/sources${path}/${source}/@files`;
const VERSIONS = '/models/.chat.kwarm/versions';

async function holding(artifacts) {
  const node = await fakeNode();
  const agent = await node.boot();
  await agent.hold(artifacts);
  return { ...node, ...agent };
}

describe('a new version', () => {
  test('appears whole, after a flush, at its path and under its source', async () => {
    const { boot, fetchArtifact, writeVersion, flushed, read } = await fakeNode();
    const seen = [];
    fetchArtifact.mockImplementation((request) =>
      writeVersion(request).finally(() => seen.push(read('/models/chat/config'))),
    );
    flushed.mockImplementation(() => seen.push(read('/models/chat/config')));
    const { keeper, hold } = await boot();
    await hold([chat('v1')]);
    expect(seen).toEqual([undefined, undefined, 'v1']);
    expect(read(`${bySource(chat('v1'))}/shards/1`)).toBe('v1');
    expect(keeper.describe()).toEqual({ artifacts: [chat('v1')] });
  });

  test('takes no room twice, and may reuse the files of any other', async () => {
    const { hold, fetchArtifact, inode, root } = await holding([chat('v1')]);
    await hold([chat('v2', '/other')]);
    expect(inode('/other/config')).toBe(inode('/.other.kwarm/versions/v2/files/config'));
    expect(fetchArtifact.mock.lastCall[0].reuse).toMatchObject([{ folder: `${root}${VERSIONS}/v1/files` }]);
  });

  test('is not fetched again after a reboot, unless the disk has been emptied', async () => {
    const { boot, fetched, read, root } = await holding([chat('v1')]);
    const second = await boot();
    expect(second.keeper.describe().artifacts).toEqual([chat('v1')]);
    await second.hold([chat('v1')]);
    expect(fetched()).toEqual(['v1']);
    rmSync(`${root}/models`, { recursive: true });
    await (await boot()).hold([chat('v1')]);
    expect({ fetched: fetched(), text: read('/models/chat/config') }).toEqual({ fetched: ['v1', 'v1'], text: 'v1' });
  });

  test('comes back without a fetch if its link is deleted, or on a rollback', async () => {
    const { hold, fetched, read, root } = await holding([chat('v1')]);
    await hold([chat('v2')]);
    await hold([chat('v1')]);
    rmSync(`${root}/models/chat`);
    await hold([chat('v1')]);
    expect({ fetched: fetched(), text: read('/models/chat/config') }).toEqual({ fetched: ['v1', 'v2'], text: 'v1' });
  });

  test('cancels a fetch that it overtakes, and starts once that has ended', async () => {
    const { keeper, hold, fetchArtifact, writeVersion, read, list } = await holding([]);
    const events = [];
    fetchArtifact.mockImplementation(async (request, signal) => {
      const summary = await writeVersion(request);
      events.push(`begin ${request.version}`);
      if (request.version === 'v1') await new Promise((resolve) => (signal.onabort = () => setTimeout(resolve, 20)));
      events.push(`end ${request.version}`);
      return summary;
    });
    keeper.want([chat('v1')], 'service');
    await vi.waitUntil(() => events.length > 0);
    await hold([chat('v2')]);
    expect(events).toEqual(['begin v1', 'end v1', 'begin v2', 'end v2']);
    expect({ text: read('/models/chat/config'), versions: list(VERSIONS) }).toEqual({ text: 'v2', versions: ['v2'] });
  });

  test('replaces the empty folders that a pod has made', async () => {
    const { hold, read, root } = await holding([]);
    for (const path of ['/models/chat/shards', bySource(chat('v1'))]) mkdirSync(root + path, { recursive: true });
    await hold([chat('v1')]);
    expect([read('/models/chat/config'), read(`${bySource(chat('v1'))}/config`)]).toEqual(['v1', 'v1']);
  });

  test.for([
    ['a file in a folder', (node) => node.write('/models/chat/deep/mine', 'mine')],
    ["someone else's link", (node) => symlinkSync('.', `${node.root}/models/chat`)],
  ])('is refused, before any download, where the path has %s', async ([, occupy]) => {
    const node = await holding([]);
    node.write('/models/deep/mine', 'mine');
    occupy(node);
    await expect(node.hold([chat('v1')])).rejects.toThrow('/models/chat holds other files');
    await node.hold([], 'pool');
    expect({ fetched: node.fetched(), text: node.read('/models/chat/deep/mine') }).toEqual({
      fetched: [],
      text: 'mine',
    });
  });

  test.for(['s3://b/../../../../../x/', `s3://b/${'x'.repeat(300)}/`])(
    'from a source that is no valid path has no link under it',
    async (source) => {
      const { read, list } = await holding([{ ...chat('v1'), source }]);
      expect(read('/models/chat/config')).toBe('v1');
      expect(list('/var/lib')).toEqual(['kwarm']);
    },
  );

  test.for([
    ['/models', '/models/chat'],
    ['/models/chat', '/models'],
  ])('may move from %s to %s', async ([from, to]) => {
    const { hold, list } = await holding([chat('v1', from)]);
    await hold([chat('v2', to)]);
    expect(list(to)).toEqual(['config', 'shards']);
    expect(list('/').filter((name) => name.endsWith('.kwarm'))).toEqual(to === '/models' ? ['.models.kwarm'] : []);
  });
});

describe('an old version', () => {
  test('stays whole for a pod that has mounted it, and goes after that pod', async () => {
    const { hold, mount, pass, read, list } = await holding([chat('v1')]);
    const pod = mount('/models/chat');
    await hold([chat('v2')]);
    pass(3600);
    await hold([chat('v2')]);
    expect([pod.read('shards/1'), read(`${bySource(chat('v1'))}/config`)]).toEqual(['v1', 'v1']);
    expect(read('/models/chat/config')).toBe('v2');
    pod.end();
    pass(60);
    await hold([chat('v2')]);
    expect(list(VERSIONS)).toEqual(['v2']);
    expect(list('/var/lib/kwarm/sources/models/chat/s3:/b/chat')).toEqual(['v2']);
  });

  test.for([
    ['service', ['v1', 'v2']],
    ['pool', ['v2']],
  ])('has a grace only in service, here in %s', async ([placement, versions]) => {
    const { hold, list } = await holding([chat('v1')]);
    await hold([chat('v2')], placement);
    expect(list(VERSIONS)).toEqual(versions);
  });

  test.for([
    ['has mounted the folder above', { hostPaths: ['/models/'], createdAt: -5 }, true],
    ['has yet to start', { hostPaths: ['/models/chat'], createdAt: -1 }, true],
    ['is about to restart with its source', { hostPaths: [bySource(chat('v1'))], createdAt: -5, finishedAt: 0 }, true],
    ['ended long ago', { hostPaths: [bySource(chat('v1'))], createdAt: -900, finishedAt: -600 }, false],
    ['began after the change', { hostPaths: ['/models', '/models/chat'], createdAt: 5 }, false],
    ['mounts the root, or another folder', { hostPaths: ['/', '/models/chatter'], createdAt: -5 }, false],
  ])('for a container that %s, stays or goes as it should', async ([, container, isKept]) => {
    const { hold, containers, clock, pass, list } = await holding([chat('v1')]);
    const at = (seconds) => (seconds === undefined ? undefined : clock.now() + seconds * 1000);
    containers.push({ ...container, createdAt: at(container.createdAt), finishedAt: at(container.finishedAt) });
    await hold([chat('v2')]);
    pass(60);
    await hold([chat('v2')]);
    expect(list(VERSIONS).includes('v1')).toBe(isKept);
  });

  test('that has left the content goes with its path once unused, and its neighbours stay', async () => {
    const { boot, mount, write, read, list } = await holding([chat('v1')]);
    write('/models/mine');
    const pod = mount('/models/chat/shards');
    const { keeper, hold } = await boot();
    await hold([], 'pool');
    expect(read('/models/chat/config')).toBe('v1');
    pod.end();
    await hold([], 'pool');
    expect({ models: list('/models'), sources: list('/var/lib/kwarm/sources') }).toEqual({
      models: ['mine'],
      sources: [],
    });
    expect(keeper.describe()).toEqual({});
  });

  test('leaves what a pod has written into it, and follows no link that it has made', async () => {
    const { hold, write, read, list, log, root } = await holding([chat('v1')]);
    const [view] = list('/models/.chat.kwarm/views');
    write('/models/chat/notes', 'mine');
    write('/etc/1', 'mine');
    rmSync(`${root}/models/chat/shards`, { recursive: true });
    symlinkSync(`${root}/etc`, `${root}/models/chat/shards`);
    await hold([chat('v2')], 'pool');
    expect(list(`/models/.chat.kwarm/views/${view}`)).toEqual(['notes']);
    expect({ text: read('/etc/1'), versions: list(VERSIONS) }).toEqual({ text: 'mine', versions: ['v2'] });
    expect(log.lines).toContainEqual(expect.stringContaining('has files that kwarm did not put there'));
  });
});

describe('a Hub cache', () => {
  test('changes as a whole, and a pod keeps all of the one that it has mounted', async () => {
    const { hold, mount, read, list, fetched } = await holding([hub('a', 'a1'), hub('b', 'b1'), hub('c', 'c1')]);
    const pod = mount('/models/hub');
    await hold([hub('b', 'b2'), hub('a', 'a1')], 'pool');
    expect(fetched()).toEqual(['a1', 'b1', 'c1', 'b2']);
    expect(list('/models/hub')).toEqual(['models--org--a', 'models--org--b']);
    expect(read(`${bySource(hub('a', 'a1'))}/models--org--b/config`)).toBe('b2');
    expect(['a', 'b', 'c'].map((name) => pod.read(`models--org--${name}/config`))).toEqual(['a1', 'b1', 'c1']);
    pod.end();
    await hold([hub('a', 'a1'), hub('b', 'b2')], 'pool');
    expect(list('/models/.hub.kwarm/versions')).toEqual(['a1', 'b2']);
    expect(read(`${bySource(hub('a', 'a1'))}/models--org--a/config`)).toBe('a1');
  });

  test('names the repository that fails', async () => {
    const { hold, fetchArtifact, writeVersion, list } = await holding([]);
    fetchArtifact.mockImplementationOnce(writeVersion).mockRejectedValue(new PermanentError('it is gated'));
    await expect(hold([hub('a', 'a1'), hub('b', 'b1')])).rejects.toThrow(': hf://org/b@b1: it is gated');
    expect(list('/models/hub')).toBeUndefined();
  });

  test('is read ahead only for the current repositories that ask for it', async () => {
    const { keeper, root } = await holding([hub('a', 'a1'), hub('b', 'b1'), hub('c', 'c1')]);
    const wanted = [{ ...hub('a', 'a1'), readAhead: true }, { ...hub('b', 'b2'), readAhead: true }, hub('c', 'c1')];
    expect(keeper.listReadAhead(wanted)).toEqual([`${root}/models/hub/models--org--a`]);
  });
});

describe('a failed fetch', () => {
  test('leaves the old version, is reported, and keeps what had arrived until the disk is needed', async () => {
    const { keeper, hold, fetchArtifact, writeVersion, read, list } = await holding([chat('v1')]);
    fetchArtifact.mockImplementation((request) =>
      writeVersion(request).then(() => Promise.reject(new PermanentError('config is corrupt'))),
    );
    await expect(hold([chat('v2')], 'pool')).rejects.toThrow(PermanentError);
    await keeper.tidy();
    expect(keeper.describe()).toEqual({
      artifacts: [chat('v1')],
      reason: 'Cannot fetch s3://b/chat/v2/: config is corrupt',
    });
    expect({ isDone: keeper.isDone, versions: list(VERSIONS) }).toEqual({ isDone: false, versions: ['v1', 'v2'] });
    expect([await keeper.shed(), await keeper.shed()]).toEqual([true, false]);
    expect([read('/models/chat/config'), list(bySource(chat('v2')))]).toEqual(['v1', undefined]);
  });

  test('that may pass is tried again within its round', async () => {
    const { keeper, hold, fetchArtifact } = await holding([]);
    fetchArtifact.mockRejectedValueOnce(new Error('connection reset'));
    await hold([chat('v1')]);
    expect(keeper.describe()).toEqual({ artifacts: [chat('v1')] });
  });

  test('that fills the disk is removed, and the old version stays', async () => {
    const { hold, disk, read, list } = await holding([chat('v1')]);
    disk.isFull = () => list(VERSIONS).includes('v2');
    await expect(hold([chat('v2')])).rejects.toThrow(
      'Cannot fetch s3://b/chat/v2/: it does not fit on the disk: no room',
    );
    expect({ text: read('/models/chat/config'), versions: list(VERSIONS) }).toEqual({ text: 'v1', versions: ['v1'] });
  });

  test('succeeds once an unused version has made room', async () => {
    const { hold, disk, list } = await holding([chat('v1')]);
    await hold([chat('v2')]);
    disk.isFull = () => list(VERSIONS).length > 2;
    await hold([chat('v3')]);
    expect(list(VERSIONS)).toEqual(['v2', 'v3']);
  });
});
