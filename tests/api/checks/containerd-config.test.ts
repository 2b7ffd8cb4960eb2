import { expect, test } from 'vitest';
import { listManifestErrors, load, manifests } from '../../manifests.js';
import { planManifests } from '../../model/plans.js';

const CRI = 'plugins."io.containerd.grpc.v1.cri"';
const IMAGES = 'plugins."io.containerd.cri.v1.images"';
const RUNTIME = 'plugins."io.containerd.cri.v1.runtime"';
const TRANSFER = 'plugins."io.containerd.transfer.v1.local".max_concurrent_downloads';
const CHUNK_SIZE = `${IMAGES}.concurrent_layer_fetch_buffer`;
const INLINE_MIRROR = { [`${CRI}.registry.mirrors."docker.io".endpoint`]: ['https://m.io'] };
const registryMirrors = { 'docker.io': ['https://m.io'] };
const adding = (configAdditions, more = {}) => ({ configAdditions, ...more });
const OLD = { version: '1.7.24' };
const override = (text, more = {}) => ({
  configOverride: text,
  configAdditions: { [`${CRI}.image_pull_with_sync_fs`]: true, [`${CRI}.max_concurrent_downloads`]: 0 },
  ...more,
});

test.each([
  [adding({ [`${RUNTIME}.enable_cdi`]: 'true', [`${CRI}.enable_cdi`]: true }), []],
  [adding({ [`${RUNTIME}.enable_cdi`]: false, [`${CRI}.enable_cdi`]: true }), [/another spelling/]],
  [adding({ 'debug.level': 'warn' }, { logLevel: 'debug' }), [/overrides containerd.logLevel/]],
  [adding({ [`${RUNTIME}.enable_selinux`]: false }, { selinuxEnabled: true }), [/overrides containerd.selinuxEnabled/]],
  [adding({ [`${IMAGES}.pinned_images.sandbox`]: 'a.io/pause' }), [/use containerd.sandboxImage/]],
  [adding({ 'plugins.cri.enable_cdi': true }), [/is ignored: it needs the plugin's full name/]],
  [adding({ version: 3 }), [/kwarm writes the format/]],
  [adding({ [`${IMAGES}.use_local_image_pull`]: true }, OLD), [/no effect on the pulls of containerd 1.7.24/]],
  [adding({ [`${RUNTIME}.cni.bin_dirs`]: ['/a', '/b'] }, OLD), [/takes only the first/]],
  [adding({ [`${CRI}.registry.configs."a.io".tls.ca_file`]: '/a' }), [/use containerd.registryCAs/]],
  [adding({ [TRANSFER]: 8, [`${CRI}.image_pull_with_sync_fs`]: false }), [/tunes the transfer service/]],
  [adding({ [TRANSFER]: 8, [`${IMAGES}.use_local_image_pull`]: 'false' }), [/selects the transfer service/]],
  [adding({ [`${CRI}.max_concurrent_downloads`]: 8 }), [/shared by all images/]],
  [adding({ [`${CRI}.max_concurrent_downloads`]: 8 }, OLD), []],
  [adding({ [`${CRI}.max_concurrent_downloads`]: 32 }), []],
  [adding({ [CHUNK_SIZE]: 8388608 }), []],
  [adding({ [CHUNK_SIZE]: 8388608, [`${CRI}.max_concurrent_downloads`]: 0 }), [/until max_concurrent_downloads/]],
  [adding({ [CHUNK_SIZE]: 8388608 }, { version: '2.2.7' }), [/is unsafe in containerd 2.2.7/]],
  [adding({ [CHUNK_SIZE]: 0 }, { version: '2.2.7' }), []],
  [adding(INLINE_MIRROR, { registryMirrors }), [/registryMirrors: has no effect beside registry.mirrors/]],
  [adding({ [`${IMAGES}.registry.config_path`]: '/a' }, { registryMirrors }), [/does not list/]],
  [adding({ [`${IMAGES}.registry.config_path`]: '/a:/etc/containerd/certs.d/' }, { registryMirrors }), []],
  [{ configOverride: 'version = 2' }, [/does not set image_pull_with_sync_fs/, /at three/]],
  [override('version = 3', { selinuxEnabled: true, registryMirrors }), []],
  [override('version = 3', { sandboxImage: 'pause' }), [/sandboxImage: is not written/]],
  [override(`version = 2\n${CRI}.sandbox_image = "docker.io/library/pause"`, { sandboxImage: 'pause' }), []],
  [override(`${CRI}.enable_cdi = true`, OLD), [/lacks the line version = 2/]],
  [override(`version = 2\n${RUNTIME}.enable_cdi = true`, OLD), [/has tables of format 3/]],
  [override(`version = 3\n${CRI}.enable_cdi = true`), [/ignores most keys/]],
  [override(`version = 3\n${CRI}.registry = { config_path = "/a", mirrors.a.endpoint = [] }`), [/ignores most keys/]],
  [override(`version = 3\n${CRI}.stream_server_port = "0"`), []],
  [
    override(`version = 2\n${CRI}.containerd.runtimes.a.b = 1\n${RUNTIME}.containerd.runtimes.c.d = 1`),
    [/drops the former/],
  ],
  [{ skipInstall: true, logLevel: 'warn', configOverride: 'version = 2' }, [/configOverride: is ignored/]],
])('containerd %j gets the notices %s', (containerd, patterns) => {
  const { notices } = load(manifests({}, { containerd }));
  expect(notices.filter((text) => text.includes('spec.containerd'))).toEqual(
    patterns.map((each) => expect.stringMatching(each)),
  );
});

test.each([
  [override('version = 3', OLD), /configOverride: is in format 3, and containerd 1.7.24 reads up to 2/],
  [override('version = 4', { version: '2.2.1' }), /reads up to 3/],
  [adding({ 'plugins.io.containerd.grpc.v1.cri.enable_cdi': true }, OLD), /configAdditions.*full name in quotes/],
  [adding({ [`${CRI}.cni`]: 'a', [`${RUNTIME}.cni.conf_dir`]: '/a' }), /makes it a table/],
  [adding({ ...INLINE_MIRROR, [`${IMAGES}.registry.config_path`]: '/a' }), /configAdditions.*turns CRI off/],
])('containerd %j is refused', (containerd, pattern) => {
  expect(listManifestErrors(manifests({}, { containerd }))).toEqual([expect.stringMatching(pattern)]);
});

test('a file asset in place of the mirrors gets a notice', () => {
  const fileAssets = [{ path: '/etc/containerd/certs.d/docker.io/hosts.toml', content: '' }];
  const { notices } = load(manifests({ containerd: { registryMirrors } }, { fileAssets }));
  expect(notices).toContainEqual(expect.stringContaining('is replaced by the file asset'));
});

test('a group\'s addition wins over the cluster\'s in either spelling, and "true" is a boolean', () => {
  const [older, newer] = [`${CRI}.enable_cdi`, `${RUNTIME}.enable_cdi`];
  for (const [shared, own] of [
    [older, newer],
    [newer, older],
  ]) {
    const plan = planManifests(
      manifests({ containerd: adding({ [shared]: false }) }, { containerd: adding({ [own]: 'true' }) }),
    );
    expect(plan.nodeConfig('nodes').containerd.configAdditions).toEqual({ [own]: true });
  }
});
