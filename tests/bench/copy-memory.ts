/**
 * The peak memory of the built CLI's `get assets --copy`, with large layers and files all in flight together.
 * Run it as root, once the lab has been installed: `npx tsx tests/bench/copy-memory.ts`. The last line is JSON.
 * It gives itself a network with nothing but loopback, where it serves every upstream host.
 */
import { createCipheriv, createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:https';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { execa } from 'execa';
import { stringify } from 'yaml';
import { startDaemon } from '../lab/hub/daemon.js';
import { manifests } from '../manifests.js';

const MIB = 2 ** 20;
const LAYERS_MIB = [1536, 64, 64, 64, 64, 64];
const FILES_MIB = { '/amd64/kubeadm': 384, '/amd64/kubectl': 64 };
const IMAGE = 'images.bench.test/model:1';
const OCI = 'application/vnd.oci.image';
const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'kwarm-lab');

if (process.argv[2] === '--inside') {
  const folder = await mkdtemp(join(tmpdir(), 'kwarm-bench-'));
  await measure(folder).finally(() => rm(folder, { recursive: true }));
} else {
  const again = [process.execPath, ...process.execArgv, process.argv[1], '--inside'];
  await execa('unshare', ['--net', '--mount', '--pid', '--kill-child', ...again], { stdio: 'inherit' });
}

async function measure(folder) {
  await execa('ip', ['link', 'set', 'lo', 'up']);
  const [registry, moto] = await Promise.all([startRegistry(folder), startS3(folder)]);
  const assets = { containerRegistry: new URL(registry.url).host, fileRepository: 's3://mirror', checksums: {} };
  const manifest = join(folder, 'cluster.yaml');
  const kwarm = async (...flags) => {
    const documents = manifests({ assets }, { warmPool: { enableLifecycleHook: true, additionalImages: [IMAGE] } });
    await writeFile(manifest, documents.map((document) => stringify(document)).join('---\n'));
    const peak = `data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;
    const env = {
      HOME: folder,
      AWS_ENDPOINT_URL: moto.url,
      AWS_ACCESS_KEY_ID: 'bench',
      AWS_SECRET_ACCESS_KEY: 'bench',
    };
    const args = ['--import', peak, 'bin/kwarm.js', 'get', 'assets', '-f', manifest, '-o', 'json', ...flags];
    const trust = { NODE_EXTRA_CA_CERTS: join(folder, 'cert.pem'), AWS_EC2_METADATA_DISABLED: 'true' };
    const { stdout, stderr } = await execa(process.execPath, args, { env: { ...env, ...trust }, extendEnv: false });
    return { ...JSON.parse(stdout), peakMiB: Math.round(Number(stderr.split('\n').at(-1)) / 1024) };
  };

  const { images, files } = await kwarm();
  const contents = new Map();
  for (const { canonical } of images) addImage(contents, canonical);
  for (const { canonical } of files) {
    const [, size = 1] = Object.entries(FILES_MIB).find(([end]) => canonical.endsWith(end)) ?? [];
    const content = buildContent(() => noise(canonical, size));
    contents.set(canonical.replace('https://', ''), content);
    assets.checksums[canonical] = content.digest.replace('sha256:', '');
  }
  const upstream = await serveUpstream(contents, folder);

  const copied = await kwarm('--copy');
  const sentMiB = Math.round([...copied.images, ...copied.files].reduce((sum, { bytes }) => sum + bytes, 0) / MIB);
  console.log(JSON.stringify({ peakMiB: copied.peakMiB, sentMiB, node: process.version }));
  await Promise.all([registry.stop(), moto.stop(), once(upstream.close(), 'close')]);
}

async function startRegistry(folder) {
  const config = join(folder, 'registry.yaml');
  await writeFile(config, stringify({ version: '0.1', storage: { filesystem: { rootdirectory: folder } } }));
  return startDaemon(join(folder, 'registry.log'), (port) => ({
    file: join(cache, 'bookworm/usr/bin/docker-registry'),
    args: ['serve', config],
    env: { REGISTRY_HTTP_ADDR: `127.0.0.1:${port}` },
  }));
}

async function startS3(folder) {
  const moto = await startDaemon(join(folder, 'moto.log'), (port) => ({
    file: join(cache, 'moto/bin/moto_server'),
    args: ['--host', '127.0.0.1', '--port', String(port)],
    env: { TMPDIR: folder },
  }));
  await (await fetch(`${moto.url}/mirror`, { method: 'PUT' })).text();
  return moto;
}

/** Serves each of `contents` at its `host/path`, over TLS. */
async function serveUpstream(contents, folder) {
  const hosts = [...new Set([...contents.keys()].map((address) => address.split('/')[0]))];
  const [key, cert, hostsFile] = ['key.pem', 'cert.pem', 'hosts'].map((name) => join(folder, name));
  await writeFile(hostsFile, `127.0.0.1 localhost ${hosts.join(' ')}\n`);
  await execa('mount', ['--bind', hostsFile, '/etc/hosts']);
  await execa('openssl', [
    ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-subj', '/CN=bench'],
    ...['-keyout', key, '-out', cert, '-addext', `subjectAltName=${hosts.map((host) => `DNS:${host}`).join(',')}`],
  ]);
  const server = createServer({ key: await readFile(key), cert: await readFile(cert) }, async (request, response) => {
    const { size, digest, chunks } = contents.get(request.headers.host + request.url);
    response.writeHead(200, { 'content-length': size, 'docker-content-digest': digest });
    await pipeline(chunks(), response).catch(() => undefined);
  });
  await once(server.listen(443, '127.0.0.1'), 'listening');
  return server;
}

function addImage(contents, name) {
  const [, host, path, tag] = /^([^/]+)\/(.+):(.+)$/.exec(name);
  const add = (kind, mediaType, chunks) => {
    const content = buildContent(chunks);
    contents.set(`${host}/v2/${path}/${kind}/${content.digest}`, content);
    if (kind === 'manifests') contents.set(`${host}/v2/${path}/${kind}/${tag}`, content);
    return { mediaType, digest: content.digest, size: content.size };
  };
  const json = (value) => () => [Buffer.from(JSON.stringify(value))];
  const config = add('blobs', `${OCI}.config.v1+json`, json({ os: 'linux', architecture: 'amd64' }));
  const layers = (name === IMAGE ? LAYERS_MIB : [1]).map((size, index) =>
    add('blobs', `${OCI}.layer.v1.tar`, () => noise(`${name} ${index}`, size)),
  );
  const mediaType = `${OCI}.manifest.v1+json`;
  add('manifests', mediaType, json({ schemaVersion: 2, mediaType, config, layers }));
}

function buildContent(chunks) {
  const hash = createHash('sha256');
  let size = 0;
  for (const chunk of chunks()) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { chunks, size, digest: `sha256:${hash.digest('hex')}` };
}

function* noise(seed, mebibytes) {
  const cipher = createCipheriv('aes-256-ctr', createHash('sha256').update(seed).digest(), Buffer.alloc(16));
  for (let count = 0; count < mebibytes; count++) yield cipher.update(Buffer.alloc(MIB));
}
