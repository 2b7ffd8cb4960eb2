import gte from 'semver/functions/gte.js';
import { holdsContainerd } from '../../../api/formats/gates.js';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import { SECOND, settlesWithin } from '../../../clients/clock.js';
import { type ContainerdSetup, buildContainerdSetup } from '../../containerd/config.js';
import { IGZIP_SCRIPT, IGZIP_WRAPPER, installIgzip } from '../../containerd/igzip.js';
import { readInstalledContainerd } from '../../containerd/installed.js';
import { guardPullMemory } from '../../containerd/memory-guard.js';
import { validateRuntimes } from '../../containerd/runtime-check.js';
import type { PrepareContext } from '../../context.js';
import { PROVIDER_PROGRAM, providerFiles } from '../../images/credential-provider.js';
import { textFiles } from '../../prepare/config-files.js';
import { mountVolumes } from '../../prepare/mounts.js';
import type { NodePrograms } from '../../prepare/node-programs.js';
import { installPackages } from '../../prepare/packages.js';
import { readPoolTarget } from '../../prepare/pool-target.js';
import { CONTAINERD, restartContainerd, systemctl } from '../../prepare/services.js';
import { KUBELET_FILES } from '../kubelet/kubelet.js';
import { installGpu, TOOLKIT_FILE, validateGpu } from './gpu.js';
import { restartNetworkd } from './host-network.js';
import { installPrograms } from './install.js';
import { KERNEL_DEFAULTS, listRequiredPackages, systemFiles } from './system.js';
import { stopPolicyRoutes, vpcInterfaceFiles } from './vpc-interfaces.js';

/** How long an instance that is bound for the pool holds its pulls back for igzip. No other waits at all. */
const IGZIP_WAIT = 15 * SECOND;

/** The makers' own releases, as the node config lists them, with kwarm's units and configuration. */
export const upstreamPrograms: NodePrograms<KubeadmNodeConfig> = {
  kernel: KERNEL_DEFAULTS,

  async install(machine) {
    await mountVolumes(machine);
    const files = machine.config.files[machine.architecture].filter(({ name }) => name !== TOOLKIT_FILE);
    await installPrograms(machine, files);
  },

  async configure(machine) {
    const { config, command } = machine;
    const installed = await readInstalledContainerd(machine);
    let containerd: ContainerdSetup = installed ? buildContainerdSetup(config, installed) : { files: {}, entries: [] };
    const usesIgzip = !config.containerd.skipInstall && installed !== undefined && gte(installed.version, '2.0.0');
    const files = {
      ...containerd.files,
      ...(usesIgzip && { [IGZIP_WRAPPER]: IGZIP_SCRIPT }),
      ...KUBELET_FILES,
      ...providerFiles(config, command),
      ...systemFiles(machine),
      ...(await vpcInterfaceFiles(machine)),
    };
    let igzip: Promise<void> | undefined;
    return {
      files: textFiles(files, fileMode),
      units: [CONTAINERD],
      async setUpHost() {
        await stopPolicyRoutes(machine);
        await restartNetworkd(machine);
        await installPackages(machine, listRequiredPackages(machine));
        await installGpu(machine);
      },
      async restart() {
        if (usesIgzip) igzip = installIgzip(machine);
        if (!installed) containerd = (await configureLateContainerd(machine)) ?? containerd;
        await restartContainerd(machine);
      },
      async finish() {
        await validateRuntimes(machine, containerd.entries);
        // Enabled, it starts on a later boot while the agent loads. That is too soon if something must come first.
        await systemctl(machine, holdsContainerd(config) ? 'disable' : 'enable', '--no-reload', CONTAINERD);
        if (igzip && (await readPoolTarget(machine))) await settlesWithin(machine, IGZIP_WAIT, igzip);
        void guardPullMemory(machine);
      },
    };
  },

  async start(machine) {
    await systemctl(machine, 'start', CONTAINERD);
    void guardPullMemory(machine);
  },

  // Both ways to start it have waited.
  waitForContainerd: () => Promise.resolve(),
  ensureUsable: validateGpu,
};

/** With `skipInstall`, a package or an early hook may bring containerd, and its version decides the file's format. */
async function configureLateContainerd(
  machine: PrepareContext<KubeadmNodeConfig>,
): Promise<ContainerdSetup | undefined> {
  const installed = await readInstalledContainerd(machine);
  const setup = installed && buildContainerdSetup(machine.config, installed);
  for (const [path, text] of Object.entries(setup?.files ?? {})) await machine.host.write(path, text, fileMode(path));
  return setup;
}

function fileMode(path: string): number {
  // config.toml may hold a registry's password.
  if (path.endsWith('/config.toml')) return 0o600;
  return path === PROVIDER_PROGRAM || path === IGZIP_WRAPPER ? 0o755 : 0o644;
}
