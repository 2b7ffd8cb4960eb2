import { mkdir, readdir, rm } from 'node:fs/promises';
import { release } from 'node:os';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import type { PrepareContext } from '../../context.js';
import { stderrTail } from '../../host.js';
import { PermanentError, retryTask } from '../../retry.js';
import { installPackages } from '../../prepare/packages.js';

export const TOOLKIT_FILE = 'nvidia-container-toolkit';

const TOOLKIT_PACKAGES = /\/(libnvidia-container(1|-tools)|nvidia-container-toolkit(-base)?)_[^/]+\.deb$/;
const UNPACKED = '/var/lib/kwarm/nvidia-toolkit';
/** What the machine image lacked. It is recorded so that a partial installation is not mistaken for the image's own. */
const MISSING_PARTS_FILE = '/var/lib/kwarm/nvidia-lacked';

/** Installs whichever of the driver and the container toolkit the machine image lacks. */
export async function installGpu(context: PrepareContext<KubeadmNodeConfig>): Promise<void> {
  const { config, host, signal } = context;
  if (!config.nvidiaGPU) return;
  const missing = (await host.read(MISSING_PARTS_FILE))?.split(' ') ?? (await listMissingParts(context));
  if (missing.length === 0) return;
  if (!/^ID="?ubuntu"?$/m.test((await host.read('/etc/os-release')) ?? '')) {
    const parts = missing.join(' and no ');
    throw new PermanentError(`The machine image has no NVIDIA ${parts}, which kwarm installs only on Ubuntu`);
  }
  await host.write(MISSING_PARTS_FILE, missing.join(' '));
  if (missing.includes('driver')) {
    // DKMS builds for the running kernel, which a prebuilt module of the newest kernel would not fit.
    await installPackages(context, [`linux-headers-${release()}`, config.nvidiaGPU.driverPackage]);
    // The package bars nouveau only from the next boot.
    await host.succeeds('modprobe', ['--remove', 'nouveau'], signal);
  }
  if (missing.includes('toolkit')) await host.once(TOOLKIT_FILE, 'installed', () => installToolkit(context));
}

/** On every boot, since a stopped instance starts on other hardware. */
export async function validateGpu(context: PrepareContext<KubeadmNodeConfig>): Promise<void> {
  const { config, host, clock, log, signal } = context;
  if (!config.nvidiaGPU) return;
  // nvidia-container-cli loads the modules, and queries the driver as the runtime will.
  const probe = async () => {
    const info = await host.run('nvidia-container-cli', ['--load-kmods', 'info'], signal).catch((cause: unknown) => {
      throw new Error(stderrTail(cause), { cause });
    });
    const count = info.match(/^Device Index:/gm)?.length;
    if (!count) throw new Error('it finds no GPU');
    log.info(`The NVIDIA driver works; GPUs: ${count}`);
  };
  await retryTask(probe, { task: 'use the NVIDIA driver', attempts: 4, clock, log, signal });
  await startFabricManager(context, config.nvidiaGPU.driverPackage);
}

async function listMissingParts({ host, signal }: PrepareContext): Promise<string[]> {
  const hasDriver = await host.succeeds('modinfo', ['nvidia'], signal);
  const hasToolkit = host.has('nvidia-container-runtime') && host.has('nvidia-container-cli');
  return [...(hasDriver ? [] : ['driver']), ...(hasToolkit ? [] : ['toolkit'])];
}

async function installToolkit(context: PrepareContext<KubeadmNodeConfig>): Promise<void> {
  const { config, architecture, host, download, clock, log, signal } = context;
  const file = config.files[architecture].find(({ name }) => name === TOOLKIT_FILE);
  if (!file) throw new PermanentError('The node config lists no NVIDIA container toolkit');
  const folder = host.path(UNPACKED);
  const archive = `${folder}/toolkit.tar.gz`;
  await mkdir(folder, { recursive: true });
  await retryTask(() => download(file, archive, signal), { task: `download ${file.url}`, clock, log, signal });
  const entries = await host.run('tar', ['-xzvf', archive, '-C', folder, '--no-same-owner'], signal);
  const packages = entries
    .split('\n')
    .map((entry) => `${folder}/${entry}`)
    .filter((path) => TOOLKIT_PACKAGES.test(path));
  if (packages.length === 0) throw new PermanentError(`${file.url} holds none of the toolkit's packages`);
  await installPackages(context, packages);
  await rm(folder, { recursive: true });
}

/** GPUs behind an NVSwitch are listed without it, but CUDA does not start on them. */
async function startFabricManager(context: PrepareContext, driverPackage: string): Promise<void> {
  const { host, signal } = context;
  const switches = await readdir(host.path('/proc/driver/nvidia-nvswitch/devices')).catch(() => []);
  if (switches.length === 0) return;
  const branch = /-(\d{3,})/.exec(driverPackage)?.[1];
  const isOwnDriver = (await host.read(MISSING_PARTS_FILE))?.includes('driver');
  if (branch && isOwnDriver) await installPackages(context, [`nvidia-fabricmanager-${branch}`]);
  await host.run('systemctl', ['start', 'nvidia-fabricmanager.service'], signal).catch((cause: unknown) => {
    throw new Error(`Cannot start NVIDIA's Fabric Manager, which these GPUs need: ${stderrTail(cause)}`, { cause });
  });
}
