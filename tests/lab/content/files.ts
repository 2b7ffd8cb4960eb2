import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { archive, sha256Of } from './archive.js';
import { copies, filesIn, installed, librariesIn } from './programs.js';

/** The release files that the lab can make, by the last part of their address. Each has upstream's layout. */
const RELEASES = [
  [/^(kubelet|kubeadm|kubectl)$/, (name, canonical) => program(installed(kubernetesFor(canonical), name))],
  [/^runc\./, () => program(installed('bookworm/usr/sbin/runc'))],
  [/^containerd-/, containerd],
  [/^cni-plugins-/, () => archive(copies('.', filesIn(installed('bookworm/usr/lib/cni'))))],
  [/^node-v/, nodejs],
  [/^helm-v/, () => archive(copies('linux-amd64', [installed('tools/bin/helm')]))],
  [/^cluster-autoscaler-[\d.]+\.tgz$/, autoscalerChart],
];

/** Versions that a manifest must name, since a node gets these whatever it asks for. Any containerd 2 gives sid's. */
export const VERSIONS = { kubernetes: '1.34.3', previousKubernetes: '1.33.4', containerd: '1.7.24' };

/** The folder of the programs for a file's address or an image's name. Only 1.33 gets another release. */
export function kubernetesFor(canonical) {
  return /[/:]v1\.33\./.test(canonical) ? 'kubernetes_previous/bin' : 'kubernetes/bin';
}

const hashes = new Map();

/** The lab's build of the file at this upstream address, `{ file, sha256 }`, if it has one. */
export async function fileFor(canonical) {
  if (/arm64/.test(canonical)) return undefined;
  const name = canonical.split('/').at(-1);
  return RELEASES.find(([pattern]) => pattern.test(name))?.[1](name, canonical);
}

/** A Helm chart's `.tgz`, from its files' texts. */
export function chartFile(name, version, files) {
  const all = { 'Chart.yaml': JSON.stringify({ apiVersion: 'v2', name, version }), ...files };
  return archive(Object.fromEntries(Object.entries(all).map(([path, text]) => [`${name}/${path}`, { text }])));
}

/** From the source in `LAB_AUTOSCALER_CHART`, or else the lab's stand-in. */
function autoscalerChart() {
  const folder = process.env.LAB_AUTOSCALER_CHART || fileURLToPath(new URL('../autoscaler/chart', import.meta.url));
  const files = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile());
  return archive(Object.fromEntries(files.map((path) => [`cluster-autoscaler/${path}`, { copy: join(folder, path) }])));
}

async function program(file) {
  if (!hashes.has(file)) hashes.set(file, sha256Of(file));
  return { file, sha256: await hashes.get(file) };
}

/** The folder of containerd's programs for a version. `LAB_CONTAINERD` stands in for the lab's own 2.x. */
export function containerdFor(version) {
  if (!version.startsWith('2.')) return installed('trixie/usr/bin');
  return process.env.LAB_CONTAINERD || installed('sid/usr/bin');
}

/** The release that a node really gets when it asks for this version. */
export async function containerdVersion(version) {
  const { stdout } = await execa(join(containerdFor(version), 'containerd'), ['--version']);
  return / v?(\d+\.\d+\.\d+)/.exec(stdout)[1];
}

function containerd(archiveName) {
  const folder = containerdFor(archiveName.replace('containerd-', ''));
  const programs = ['containerd', 'containerd-shim-runc-v2', 'ctr'].map((name) => join(folder, name));
  return archive(copies('bin', programs));
}

async function nodejs(name) {
  return archive(await nodejsIn(name.replace('.tar.gz', '')));
}

/** Archive entries for Node.js in a folder. Unlike upstream's, it is linked against libraries, which it finds in `../lib`. */
export async function nodejsIn(top) {
  const node = installed('nodejs/bin/node');
  const libraries = librariesIn((await execa('ldd', [node])).stdout).filter((path) =>
    path.startsWith(installed('nodejs')),
  );
  return { ...copies(`${top}/bin`, [node]), ...copies(`${top}/lib`, libraries) };
}
