import { parse } from 'smol-toml';
import { expect, test } from 'vitest';
import { resolveContainerdPaths, buildContainerdSetup } from '../../../src/nodeup/containerd/config.js';
import { PermanentError } from '../../../src/nodeup/retry.js';
import { CONFIG } from '../fakes.js';

const FILE = '/etc/containerd/config.toml';
const [OLD, IMAGES, RUNTIME] = [
  'io.containerd.grpc.v1.cri',
  'io.containerd.cri.v1.images',
  'io.containerd.cri.v1.runtime',
];
const CRI = `plugins."${OLD}"`;
const withCri = (cri: object) => ({ version: 2, plugins: { [OLD]: cri } });
const files = (containerd, installed = {}, more = {}) =>
  buildContainerdSetup(
    { containerd: { ...CONFIG.containerd, ...containerd }, ...more },
    { version: '1.7.24', ...installed },
  ).files;
const render = (configAdditions?, version = '1.7.24', more = {}) =>
  parse(files({ configAdditions }, { version }, more)[FILE]);

test('containerd flushes each layer, and uses systemd cgroups, the sandbox image and certs.d', () => {
  expect(render()).toMatchObject(
    withCri({
      image_pull_with_sync_fs: true,
      sandbox_image: 'registry.k8s.io/pause:3.10.1',
      registry: { config_path: '/etc/containerd/certs.d' },
      containerd: { runtimes: { runc: { runtime_type: 'io.containerd.runc.v2', options: { SystemdCgroup: true } } } },
    }),
  );
});

test('additions replace single keys and leave their neighbours', () => {
  const runc = `${CRI}.containerd.runtimes.runc`;
  const config = render({
    [`${runc}.options.SystemdCgroup`]: false,
    [`${runc}.pod_annotations`]: ['a'],
    oom_score: -9,
  });
  const expected = { runtime_type: 'io.containerd.runc.v2', pod_annotations: ['a'], options: { SystemdCgroup: false } };
  expect(config).toMatchObject({ oom_score: -9, ...withCri({ containerd: { runtimes: { runc: expected } } }) });
});

test('inline mirrors take the place of certs.d', () => {
  const config = render({ [`${CRI}.registry.mirrors."docker.io".endpoint`]: ['https://mirror.example.com'] });
  expect(JSON.stringify(config)).toContain('"mirrors":{"docker.io":');
  expect(JSON.stringify(config)).not.toContain('config_path');
});

test.each(['two words', 'plugins', 'version.major', ''])('the addition %j is refused for good', (key) => {
  expect(() => render({ [key]: 1 })).toThrow(PermanentError);
});

test('the agent follows a moved root and socket', () => {
  const configAdditions = { root: '/data', 'grpc.address': '/run/c.sock' };
  expect(resolveContainerdPaths({ ...CONFIG.containerd, configAdditions })).toEqual({
    root: '/data',
    socket: '/run/c.sock',
  });
});

test('an override is written as it is, or with the additions over it, and the agent follows its socket', () => {
  const configOverride = '# Mine\nversion = 3\n[grpc]\naddress = "/run/mine.sock"\n';
  const settings = { ...CONFIG.containerd, configOverride };
  const text = (more) => files({ configOverride, ...more }, { version: '2.1.4' })[FILE];
  expect(text({})).toBe(configOverride);
  expect(parse(text({ configAdditions: { root: '/a' } }))).toEqual({
    version: 3,
    root: '/a',
    grpc: { address: '/run/mine.sock' },
  });
  expect(resolveContainerdPaths(settings).socket).toBe('/run/mine.sock');
});

test('the agent follows the socket of an override in format 4', () => {
  const configOverride = 'version = 4\n[plugins."io.containerd.server.v1.grpc"]\naddress = "/run/mine.sock"\n';
  expect(resolveContainerdPaths({ ...CONFIG.containerd, configOverride }).socket).toBe('/run/mine.sock');
});

test("with skipInstall the machine image's file stays, or gets the additions in its own format", () => {
  const installed = { version: '2.3.4', configText: `# Theirs\nversion = 2\n[${CRI}]\nsandbox_image = "a"\n` };
  expect(files({ skipInstall: true }, installed)).toEqual({});
  const configAdditions = { [`plugins."${RUNTIME}".enable_cdi`]: true };
  const written = files({ skipInstall: true, configAdditions }, installed);
  expect(Object.keys(written)).toEqual([FILE]);
  expect(parse(written[FILE])).toEqual(withCri({ sandbox_image: 'a', enable_cdi: true }));
});

test("with skipInstall and no file, the image's containerd gets kwarm's, and keeps its unit", () => {
  expect(files({ skipInstall: true }, { version: '2.1.4' })).toEqual({ [FILE]: files({}, { version: '2.1.4' })[FILE] });
});

test.each([
  ['1.7.24', 2, [OLD]],
  ['2.0.7', 3, [RUNTIME, IMAGES]],
  ['2.2.1', 3, [RUNTIME, IMAGES]],
  ['2.3.4', 4, [RUNTIME, IMAGES]],
])('containerd %s gets format %i, with every runtime in one table', (version, format, tables) => {
  const additions = {
    version: 3,
    [`plugins."${RUNTIME}".containerd.runtimes.new.runtime_type`]: 'a',
    [`${CRI}.containerd.runtimes.old.runtime_type`]: 'b',
  };
  const config = render(additions, version, { nvidiaGPU: {} });
  expect({ format: config.version, tables: Object.keys(config.plugins) }).toEqual({ format, tables });
  expect(config.plugins[tables[0]].containerd.runtimes).toMatchObject({
    runc: { options: { SystemdCgroup: true } },
    nvidia: { options: { SystemdCgroup: true, BinaryName: '/usr/bin/nvidia-container-runtime' } },
    new: { runtime_type: 'a' },
    old: { runtime_type: 'b' },
  });
});

test.each([
  [`${CRI}.sandbox_image`, `plugins."${IMAGES}".pinned_images.sandbox`],
  [`${CRI}.containerd.snapshotter`, `plugins."${IMAGES}".snapshotter`],
  [`${CRI}.registry.mirrors.*.endpoint`, `plugins."${IMAGES}".registry.mirrors."*".endpoint`],
  [`${CRI}.containerd.runtimes.runc.sandbox_mode`, `plugins."${RUNTIME}".containerd.runtimes.runc.sandboxer`],
  [`${CRI}.cni.bin_dir`, `plugins."${RUNTIME}".cni.bin_dirs`],
  ['grpc.address', 'plugins."io.containerd.server.v1.grpc".address'],
  ['metrics.address', 'plugins."io.containerd.server.v1.metrics".address'],
])('%s and %s give one file', (older, newer) => {
  for (const version of ['1.7.24', '2.0.7', '2.1.4', '2.3.4']) {
    expect(render({ [older]: 'x' }, version)).toEqual(render({ [newer]: 'x' }, version));
    expect(JSON.stringify(render({ [older]: 'x' }, version))).toContain('"x"');
  }
});

test("the CNI folder has each release's key, and never both", () => {
  const cni = (version) => render({ [`${CRI}.cni.bin_dir`]: '/a' }, version).plugins[RUNTIME].cni;
  expect({ before21: cni('2.0.7'), from21: cni('2.1.0') }).toEqual({
    before21: { bin_dir: '/a' },
    from21: { bin_dirs: ['/a'] },
  });
});

test('values get the type that containerd wants', () => {
  const config = render({
    [`${CRI}.containerd.discard_unpacked_layers`]: 'true',
    [`${CRI}.enable_cdi`]: 'false',
    [`${CRI}.max_concurrent_downloads`]: '8',
    [`${CRI}.stream_server_port`]: 0,
    [`${CRI}.registry.configs."a.io".auth.password`]: 'true',
  });
  expect(config).toMatchObject(
    withCri({
      containerd: { discard_unpacked_layers: true },
      enable_cdi: false,
      max_concurrent_downloads: 8,
      stream_server_port: '0',
      registry: { configs: { 'a.io': { auth: { password: 'true' } } } },
    }),
  );
});

test("a value's type follows its table, where the same name means another type elsewhere", () => {
  const OTLP = 'io.containerd.tracing.processor.v1.otlp';
  const config = render({
    'proxy_plugins.soci.exports.enable_remote_snapshot_annotations': 'true',
    [`plugins."${OTLP}".endpoint`]: 'http://localhost:4318',
    [`${CRI}.registry.mirrors."a.io".endpoint`]: 'https://b.io',
    [`${CRI}.registry.headers.X-Team`]: 'ml',
    'plugins."io.containerd.gc.v1.scheduler".deletion_threshold': '5',
  });
  expect(config).toMatchObject({
    proxy_plugins: { soci: { exports: { enable_remote_snapshot_annotations: 'true' } } },
    plugins: {
      [OTLP]: { endpoint: 'http://localhost:4318' },
      'io.containerd.gc.v1.scheduler': { deletion_threshold: 5 },
    },
  });
  expect(config).toMatchObject(
    withCri({ registry: { mirrors: { 'a.io': { endpoint: ['https://b.io'] } }, headers: { 'X-Team': ['ml'] } } }),
  );
});

test('from 2.1 pulls are local and unlimited, even without flushing', () => {
  const images = (version, additions?) => render(additions, version).plugins[IMAGES];
  const local = { use_local_image_pull: true, max_concurrent_downloads: 0 };
  expect(images('2.1.0')).toMatchObject({ ...local, image_pull_with_sync_fs: true });
  expect(images('2.2.7', { [`${CRI}.image_pull_with_sync_fs`]: false })).toMatchObject(local);
  expect(images('2.0.7')).not.toHaveProperty('max_concurrent_downloads');
});

test.each([
  ['2.2.7', 8, 32, {}, [0, 0]],
  ['2.3.0', 2, 2, {}, [0, 0]],
  ['2.3.0', 2, 4, {}, [16, 8388608]],
  ['2.3.4', 16, 64, {}, [32, 8388608]],
  ['2.3.4', 192, 2048, {}, [64, 8388608]],
  ['2.3.4', 8, 32, { concurrent_layer_fetch_buffer: '0' }, [0, 0]],
  ['2.3.4', 2, 2, { concurrent_layer_fetch_buffer: 1024 }, [16, 1024]],
  ['2.3.4', 8, 32, { max_concurrent_downloads: 100 }, [100, 8388608]],
])(
  'containerd %s on %i CPUs and %i GiB, given %j, gets the downloads and chunk size %j',
  (version, cpus, gibibytes, own, expected) => {
    const configAdditions = Object.fromEntries(Object.entries(own).map(([key, value]) => [`${CRI}.${key}`, value]));
    const config = { containerd: { ...CONFIG.containerd, configAdditions } };
    const setup = buildContainerdSetup(config, { version }, { cpus, memoryBytes: gibibytes * 2 ** 30 });
    const images = parse(setup.files[FILE]).plugins[IMAGES];
    expect([images.max_concurrent_downloads, images.concurrent_layer_fetch_buffer]).toEqual(expected);
  },
);

test('the transfer service, where it is asked for, gets no setting that would turn it off again', () => {
  const { plugins } = render({ [`plugins."${IMAGES}".use_local_image_pull`]: false }, '2.3.4');
  expect(Object.keys(plugins[IMAGES]).sort()).toEqual(['pinned_images', 'registry', 'use_local_image_pull']);
  expect(plugins['io.containerd.transfer.v1.local']).toEqual({ max_concurrent_downloads: 0 });
});

test.each([
  ['rancher/pause', 'docker.io/rancher/pause:latest'],
  [`a.io/pause:3@sha256:${'a'.repeat(64)}`, `a.io/pause@sha256:${'a'.repeat(64)}`],
])('the sandbox image %s is written as %s', (sandboxImage, sandbox_image) => {
  expect(parse(files({ sandboxImage })[FILE])).toMatchObject(withCri({ sandbox_image }));
});

test('an override is pointed at the mirrors, and one in format 1 gets short names', () => {
  const text = files({ configOverride: 'oom_score = 1' }, {}, { registryMirrors: { 'a.io': ['https://b.io'] } })[FILE];
  expect(parse(text)).toEqual({
    oom_score: 1,
    plugins: { cri: { registry: { config_path: '/etc/containerd/certs.d' } } },
  });
});

test("a registry's inline TLS settings take the place of certs.d only where containerd reads them", () => {
  const text = (version) => JSON.stringify(render({ [`${CRI}.registry.configs."a.io".tls.ca_file`]: '/a' }, version));
  expect([text('1.7.24'), text('2.1.4')].map((each) => each.includes('config_path'))).toEqual([false, true]);
});

test('any key and value stay text', () => {
  const value = '"\n[grpc]\naddress = \'\\ \u001b';
  const config = render({ 'constructor.a': value, '__proto__.b': value });
  expect({ constructorKey: config.constructor, grpc: config.grpc, inherited: {}.b }).toEqual({
    constructorKey: { a: value },
    grpc: undefined,
    inherited: undefined,
  });
});
