import { buildGateDropIn } from '../../api/formats/gates.js';
import { listPhaseHooks } from '../../api/formats/hook-phases.js';
import type { EksNodeConfig } from '../../api/formats/node-config.js';
import { IGZIP_SCRIPT, installIgzip } from '../containerd/igzip.js';
import type { PrepareContext } from '../context.js';
import { BIN } from '../host.js';
import { textFiles } from '../prepare/config-files.js';
import type { NodePrograms } from '../prepare/node-programs.js';
import { installPackages } from '../prepare/packages.js';
import { readPoolTarget } from '../prepare/pool-target.js';
import { releaseContainerd, waitForContainerd } from './nodeadm.js';
import { mountOverImage, restorePause } from './volumes.js';

/** The machine image's own containerd and kubelet, as nodeadm configures them. */
export const nodeadmPrograms: NodePrograms<EksNodeConfig> = {
  kernel: { modules: [], sysctls: [] },
  install: mountOverImage,

  configure(context) {
    const { config } = context;
    // systemd starts what kubelet wants even when it skips kubelet itself.
    const gates = listPhaseHooks(config, 'with-kubelet').map(({ name }) => buildGateDropIn(name, 'kubelet'));
    return Promise.resolve({
      files: textFiles(Object.fromEntries(gates), () => 0o644),
      units: [],
      setUpHost: () => installPackages(context, config.packages ?? []),
      restart: () => releaseContainerd(context),
      finish: () => addIgzip(context),
    });
  },

  start: releaseContainerd,
  waitForContainerd,
  ensureUsable: restorePause,
};

/**
 * The image's default repositories lack igzip, so nothing waits for it, and a cold launch does not spend its CPU on the
 * attempt. Until it is there, the script uses the image's pigz.
 */
async function addIgzip(context: PrepareContext): Promise<void> {
  const { host } = context;
  if (host.exists(`${BIN}/igzip`)) return;
  // First, or it would take the script for the program.
  if (await readPoolTarget(context)) void installIgzip(context);
  await host.write(`${BIN}/igzip`, IGZIP_SCRIPT, 0o755);
}
