import { containerdRoot } from '../../api/settings/containerd.js';
import { findMount, KUBELET_ROOT } from '../../api/settings/mounts.js';
import { ctr } from '../containerd/ctr.js';
import type { PrepareContext } from '../context.js';
import { PIN_LABEL } from '../images/store.js';
import { mountVolumes } from '../prepare/mounts.js';
import { waitForContainerd, waitForNodeadm } from './nodeadm.js';

/** A volume hides what the machine image and nodeadm have put in its folder. These bring back what a node needs. */

const KUBECONFIG = `${KUBELET_ROOT}/kubeconfig`;
const KUBECONFIG_COPY = '/run/kwarm/kubeconfig';
const PAUSE = { name: 'localhost/kubernetes/pause:latest', archive: '/etc/eks/pause.tar' };

/** Mounts the volumes, and carries kubelet's kubeconfig over to the one that hides it. */
export async function mountOverImage(context: PrepareContext): Promise<void> {
  const { config, host } = context;
  if (findMount(config.volumeMounts ?? [], KUBECONFIG) && !host.exists(KUBECONFIG_COPY)) {
    await waitForNodeadm(context);
    const original = await host.read(KUBECONFIG);
    if (original === undefined) throw new Error(`nodeadm has not written ${KUBECONFIG}`);
    // On file, so that an agent that restarts after the mount still has it.
    await host.write(KUBECONFIG_COPY, original);
  }
  await mountVolumes(context);
  const copy = await host.read(KUBECONFIG_COPY);
  if (copy !== undefined) await host.update(KUBECONFIG, copy);
}

/** No registry has the baked-in pause image, so where containerd keeps its images elsewhere, it is imported again. */
export async function restorePause(context: PrepareContext): Promise<void> {
  const { config, host, log, signal } = context;
  const root = containerdRoot(config.containerd);
  // Beside the images, so that it is erased with them.
  const marker = `${root}/kwarm-has-pause`;
  const isHidden = root !== containerdRoot({}) || findMount(config.volumeMounts ?? [], root) !== undefined;
  if (!isHidden || host.exists(marker)) return;
  await waitForContainerd(context);
  await ctr(host, config.containerd, ['images', 'import', PAUSE.archive], signal);
  await ctr(host, config.containerd, ['images', 'label', PAUSE.name, `${PIN_LABEL}=pinned`], signal);
  await host.flush([root], signal);
  await host.write(marker, '');
  log.info(`Imported ${PAUSE.name} into ${root}`);
}
