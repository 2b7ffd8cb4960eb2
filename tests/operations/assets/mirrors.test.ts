import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { formatDocuments } from '../../../src/api/reading/document.js';
import { AssetBuilder } from '../../../src/assets/builder.js';
import { copyToMirrors } from '../../../src/cli/commands/copy.js';
import { CopyProgress } from '../../../src/cli/output/copy-progress.js';
import { copyAssets } from '../../../src/operations/assets/copy.js';
import { resolveDigests } from '../../../src/operations/assets/image-digests.js';
import { readFiles } from '../../../src/operations/manifests/load.js';
import { saveManifests } from '../../../src/operations/manifests/stored.js';
import { computeDigest, fakeRegistry } from '../../clients/fake-registry.js';
import { manifests } from '../../manifests.js';
import { scratch } from '../../scratch.js';

beforeEach(() => void vi.stubEnv('DOCKER_CONFIG', scratch()));
afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
  process.exitCode = undefined;
});

/** Manifests with these assets, whose only images are those named: the catalog's are on the internet. */
function filesFor(assets, names = []) {
  vi.spyOn(AssetBuilder.prototype, 'images').mockImplementation(function () {
    return names.map((canonical) => ({ canonical, download: this.image(canonical) }));
  });
  const file = join(scratch(), 'cluster.yaml');
  writeFileSync(file, formatDocuments(manifests({ assets })));
  return [file];
}

test('one failure stops no other copy; the result is printed, and then all failures are listed', async () => {
  const [upstream, mirror] = await Promise.all([fakeRegistry(), fakeRegistry()]);
  const { digest } = upstream.addImage('good:1');
  const names = ['bad:1', 'good:1', 'worse:1'].map((name) => `${upstream.host}/${name}`);
  const filename = filesFor({ containerRegistry: mirror.host }, names);
  // Or the command would catch the signal that ends this process.
  vi.spyOn(process, 'on').mockReturnValue(process);
  const [stdout, stderr] = [process.stdout, process.stderr].map((each) =>
    vi.spyOn(each, 'write').mockReturnValue(true),
  );
  await expect(copyToMirrors([], { filename, output: 'json' })).rejects.toThrow(
    /^2 of \d+ assets could not be copied:\n.*bad:1: .* has no bad:1\n.*worse:1: .* has no worse:1$/,
  );
  const { images, files } = JSON.parse(stdout.mock.calls[0][0]);
  expect(images).toMatchObject([{ status: 'failed' }, { status: 'copied', digest }, { status: 'failed' }]);
  expect(new Set(files.map(({ status }) => status))).toEqual(new Set(['skipped']));
  expect(stderr.mock.calls.join('')).toContain('No file is copied: spec.assets.fileRepository is not set');
});

test('an image that is named by tag and digest takes its tag only if no other image wants it', async () => {
  const [upstream, mirror] = await Promise.all([fakeRegistry(), fakeRegistry()]);
  const [old, current, lone] = [
    upstream.addImage('app', ['old']),
    upstream.addImage('app:1'),
    upstream.addImage('app', ['x']),
  ];
  const names = ['app:1', `app:1@${old.digest}`, `app:2@${lone.digest}`].map((name) => `${upstream.host}/${name}`);
  const options = { files: filesFor({ containerRegistry: mirror.host }, names) };
  await copyAssets(options);
  const at = (reference) =>
    computeDigest(mirror.manifests.get(`${upstream.host.replace(':', '-')}-app ${reference}`).content);
  expect({ tag1: at('1'), byDigest: at(old.digest), tag2: at('2') }).toEqual({
    tag1: current.digest,
    byDigest: old.digest,
    tag2: lone.digest,
  });
  expect((await copyAssets(options)).images.map(({ status }) => status)).toEqual(['present', 'present', 'present']);
});

test('a proxy alone leaves nothing to copy, and the error says why', async () => {
  const files = filesFor({ containerProxy: 'proxy.test' });
  await expect(copyAssets({ files })).rejects.toThrow('containerProxy is a cache that fills itself');
});

test('a damaged secret ends the command before any file is copied', async () => {
  const options = { name: 'test.example.com', state: scratch() };
  await saveManifests(await readFiles(filesFor({ fileRepository: 's3://mirror' })), { ...options, mode: 'create' });
  const secrets = join(options.state, options.name, 'secrets');
  mkdirSync(secrets);
  writeFileSync(join(secrets, 'dockerconfig.json'), '{');
  const files = vi.spyOn(AssetBuilder.prototype, 'files').mockReturnValue([]);
  await expect(copyAssets(options)).rejects.toThrow('dockerconfig.json');
  expect(files).not.toHaveBeenCalled();
});

test("digests are resolved with the user's credentials, and a name that has one costs no request", async () => {
  const registry = await fakeRegistry();
  const { digest } = registry.addIndex('app:latest', [registry.addImage('app')]);
  registry.requirePassword('me', 'secret');
  const [short, pinned] = [`${registry.host}/app`, `${registry.host}/other@${computeDigest('x')}`];
  await expect(resolveDigests([short])).rejects.toThrow(/denied with no credentials.*docker login/);

  const auths = { [registry.host]: { username: 'me', password: 'secret' } };
  writeFileSync(join(process.env.DOCKER_CONFIG, 'config.json'), JSON.stringify({ auths }));
  expect(await resolveDigests([short, pinned])).toEqual({ [short]: digest, [pinned]: computeDigest('x') });
  await expect(resolveDigests([`${short}:a`, `${short}:b`])).rejects.toThrow(/has no app:a.*--copy.*\n.*app:b/);
});

test.for([true, false])('progress has bars only on a terminal (%s), within its width', (isTTY) => {
  vi.useFakeTimers();
  vi.stubEnv('TERM', 'xterm');
  const written = [];
  const progress = new CopyProgress({ isTTY, columns: 60, rows: 10, write: (text) => written.push(text) });
  progress.onCopy({ type: 'sending', canonical: 'registry.test/a/very/long/name:1', done: 2 ** 30, total: 2 ** 31 });
  vi.advanceTimersByTime(30_000);
  const last = written.at(-1);
  progress.stop();
  expect(last).toMatch(
    isTTY ? /^█{10}░{10} +1.0 GiB of 2.0 GiB {2}….*name:1\n$/ : /^Copying .*: 1.0 GiB of 2.0 GiB\n$/,
  );
  expect(written.join('').includes('\x1b')).toBe(isTTY);
  if (isTTY) expect(last).toHaveLength(60);
});
