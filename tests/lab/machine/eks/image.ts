import { cp, mkdir, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { build } from 'esbuild';
import { execa } from 'execa';
import { archive, placeEntries } from '../../content/archive.js';
import { containerdFor, kubernetesFor, nodejsIn } from '../../content/files.js';
import { imageFor } from '../../content/images.js';
import { copies, installed } from '../../content/programs.js';
import { folders } from '../../hub/settings.js';
import { enable } from '../image.js';
import { PAUSE_IMAGE } from './programs/daemon-files.js';

/** Off the PATH, since the real image has no Node.js. */
const NODEJS = 'usr/lib/lab';

/** The EKS-optimised image for a minor release: a layer over the lab's own, and what containerd holds at first. */
export async function buildEksImage(version, baseLayer) {
  const folder = await mkdtemp(join(folders.run, 'eks-image-'));
  const [layer, containerdRoot] = ['layer', 'containerd'].map((name) => join(folder, name));
  await cp(new URL('disk', import.meta.url), layer, { recursive: true });
  await mkdir(join(layer, 'etc/eks/nodeadm.d'), { recursive: true });
  await Promise.all([
    installPrograms(layer, version),
    bakePauseImage(containerdRoot, join(layer, 'etc/eks/pause.tar')),
  ]);
  for (const unit of ['nodeadm-config.service', 'nodeadm-run.service'])
    await enable(join(layer, 'etc/systemd/system'), unit, 'multi-user.target');
  return { layers: [layer, baseLayer], containerdRoot };
}

/** One of `programs/` as a single script for that Node.js. */
export async function bundleProgram(name, node = `/${NODEJS}/bin/node`) {
  const entryPoints = [fileURLToPath(new URL(`programs/${name}.ts`, import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, platform: 'node', write: false });
  return `#!${node}\n${outputFiles[0].text}`;
}

async function installPrograms(layer, version) {
  const kubelet = installed(kubernetesFor(`/v${version}.`), 'kubelet');
  const containerd = ['containerd', 'containerd-shim-runc-v2', 'ctr'].map((name) => join(containerdFor('2.'), name));
  const printVersion = async (program) => ({ text: `${(await execa(program, ['--version'])).stdout}\n` });
  const standIn = async (name) => ({ text: await bundleProgram(name) });
  const { LAB_NODEADM } = process.env;
  await placeEntries(layer, {
    ...(await nodejsIn(NODEJS)),
    ...copies('usr/bin', [kubelet, ...containerd]),
    ...copies('usr/sbin', [installed('bookworm/usr/sbin/runc')]),
    'usr/bin/nodeadm': LAB_NODEADM ? { copy: LAB_NODEADM } : await standIn('nodeadm'),
    'usr/bin/aws': await standIn('aws'),
    'etc/eks/image-credential-provider/ecr-credential-provider': await standIn('ecr-credential-provider'),
    'etc/eks/kubelet-version.txt': await printVersion(kubelet),
    'etc/eks/containerd-version.txt': await printVersion(containerd[0]),
    'opt/cni/bin': { folder: true },
  });
}

async function bakePauseImage(root, tar) {
  const { architecture, config, layers } = await imageFor('registry.k8s.io/pause');
  const rootfs = { type: 'layers', diff_ids: [`sha256:${layers[0].tarSha256}`] };
  const { file } = await archive({
    'manifest.json': {
      text: JSON.stringify([{ Config: 'config.json', RepoTags: [PAUSE_IMAGE], Layers: ['layer.tar.gz'] }]),
    },
    'config.json': { text: JSON.stringify({ architecture, os: 'linux', config, rootfs }) },
    'layer.tar.gz': { copy: layers[0].file },
  });
  await writeFile(tar, gunzipSync(await readFile(file)));
  const script = fileURLToPath(new URL('bake.sh', import.meta.url));
  await execa('unshare', ['--mount', 'bash', script, containerdFor('2.'), root, tar, PAUSE_IMAGE], { timeout: 60_000 });
}
