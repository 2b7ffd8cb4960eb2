import { KwarmError, errorMessage } from '../../../api/errors.js';
import { ADDON_STATUS, ADDONS_KEY, listAddonProblems } from '../../../api/formats/addon-status.js';
import { findOwnControlPlane } from '../../../api/formats/applied-kind.js';
import { ETCD_KEYS } from '../../../api/formats/etcd-store.js';
import { systemClock } from '../../../clients/clock.js';
import { configMapsPath, objectPath } from '../../../kube/objects.js';
import { SOLE_TENANCY } from '../../../kube/tenancy.js';
import { checkPodAddresses, type ValidationFailure } from '../../../kube/validation.js';
import { createControllerDrainer } from '../../drain/controller-drainer.js';
import type { ControlPlane } from '../control-plane.js';
import { findKubeadmApi } from './api.js';

/** kwarm's own control plane. The CLI is its administrator, and a controller runs there. */
export const kubeadmControlPlane: ControlPlane = {
  costNotes: [],
  findApi: (cluster, { internal }) => findKubeadmApi(cluster, internal),
  getTenancy: () => SOLE_TENANCY,
  whyCannotDrain: () => Promise.resolve(undefined),

  async findOtherDrainer({ cloud, record }, apiError, { signal, reportProgress }) {
    const members = findOwnControlPlane(record.applied)?.members ?? [];
    const proofs = await Promise.all(members.map((member) => cloud.configBase.read(ETCD_KEYS.member(member))));
    // The control plane has never run.
    if (!proofs.some(Boolean)) return undefined;

    reportProgress('The Kubernetes API is unreachable from here, so the controller is asked to drain');
    const drainer = createControllerDrainer(cloud.configBase, systemClock);
    try {
      await drainer.listNodes(signal);
      return drainer;
    } catch (error) {
      signal.throwIfAborted();
      throw new KwarmError(
        [
          'This update takes nodes away, and they cannot be drained.',
          `  From here: ${apiError}`,
          `  Through the control plane: ${errorMessage(error)}. It may be down, or not rolled since kwarm 0.1.0.`,
          'Fix one of the two. To terminate the nodes without a drain, pass --cloudonly.',
        ].join('\n'),
      );
    }
  },

  async checkCluster({ cloud, kube, nodes, pods }, signal) {
    const { namespace, name } = ADDON_STATUS;
    const [published, status] = await Promise.all([
      cloud.configBase.read(ADDONS_KEY),
      kube.get(objectPath(configMapsPath(namespace), name), signal).catch(errorMessage),
    ]);
    if (typeof status === 'string') return [{ kind: 'API', name: cloud.clusterName, message: status }];
    const ofAddons = listAddonProblems(status?.data, published?.text);
    return [
      ...checkPodAddresses(nodes, pods),
      ...ofAddons.map((message): ValidationFailure => ({ kind: 'Addon', name, message })),
    ];
  },

  // The controller does both, and first drains an instance that is still a Node on its way back to the pool.
  releaseParked: () => Promise.resolve(),
  releaseTrimmed: () => Promise.resolve(),
};
