import { KwarmError } from '../../../api/errors.js';
import { listMissingDrainPermissions } from '../../../kube/permissions.js';
import { indexByInstance } from '../../../kube/provider-id.js';
import { findHoldExpiry } from '../../../kube/scale-down.js';
import type { ValidationFailure } from '../../../kube/validation.js';
import { notify } from '../../options.js';
import type { ControlPlane } from '../control-plane.js';
import { explainRefusal, findEksApi } from './api.js';
import { releaseParked, releaseTrimmed } from './parked-instances.js';
import { createSharedTenancy } from './tenancy.js';

const INTERNAL_NOTICE =
  '--internal has no effect on EKS: the API has one name, which leads to its private endpoint from inside the VPC.';

const EXPIRED_HOLD =
  'is still kept from the autoscaler by a command that did not finish; run that again, or `kwarm rolling-update cluster --yes`';

/** A control plane that EKS runs. kwarm is a guest with the caller's rights, and has no controller there. */
export const eksControlPlane: ControlPlane = {
  costNotes: [
    "Only what kwarm makes is counted. EKS's own fee, the network and the cluster's other nodes are left out.",
  ],

  findApi({ cloud }, options) {
    if (options.internal) notify(options, [INTERNAL_NOTICE]);
    return findEksApi(cloud);
  },

  getTenancy: createSharedTenancy,

  async whyCannotDrain(kube, cloud, signal) {
    const missing = await listMissingDrainPermissions(kube, signal);
    return missing.length > 0 ? `a drain needs ${missing.join(', ')}; ${await explainRefusal(cloud, 403)}` : undefined;
  },

  findOtherDrainer(_cluster, apiError) {
    const remedy = 'Fix that. To terminate them without a drain, pass --cloudonly.';
    return Promise.reject(new KwarmError(`The nodes cannot be drained: ${apiError}\n${remedy}`));
  },

  // No controller ends a hold that has expired, and the node would never be scaled in.
  checkCluster({ cloud, nodes, serving }) {
    const now = cloud.clock.date().getTime();
    const byInstance = indexByInstance(nodes);
    const own = serving.flatMap((id) => byInstance.get(id) ?? []);
    const held = own.filter((node) => (findHoldExpiry(node) ?? Infinity) < now);
    return Promise.resolve(
      held.map(({ metadata }): ValidationFailure => ({ kind: 'Node', name: metadata.name, message: EXPIRED_HOLD })),
    );
  },

  releaseParked,
  releaseTrimmed,
};
