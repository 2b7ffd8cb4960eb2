import { fieldError, type Finding } from '../../finding.js';
import type { Cluster, Manifests } from '../../manifest.js';
import { resolveClusterRanges } from '../../settings/cluster-ranges.js';
import { SERVERS } from '../../settings/components.js';
import { parseRange } from '../../values/cidr.js';
import { parseSeconds } from '../../values/duration.js';
import { parseQuantity } from '../../values/quantity.js';
import { checkAdmission } from './admission.js';
import { checkApiFiles } from './api-files.js';
import { checkApiServer } from './api-server.js';

/** Settings that stop a component from starting, which would otherwise show only when the control plane is replaced. */
export function* checkComponents({ cluster, groups }: Manifests): Generator<Finding> {
  for (const component of [...SERVERS, 'kubeProxy'] as const) {
    const settings = cluster.spec[component] ?? {};
    for (const kind of ['cpu', 'memory'] as const) {
      const [request, limit] = [settings[`${kind}Request`], settings[`${kind}Limit`]];
      if (request !== undefined && limit !== undefined && parseQuantity(request) > parseQuantity(limit))
        yield fieldError(cluster, [component, `${kind}Request`], `is above ${kind}Limit (${limit}); lower it`);
    }
    for (const name of Object.keys(settings.featureGates ?? {}).filter((each) => !/^[A-Z][A-Za-z0-9]*$/.test(each)))
      yield fieldError(cluster, [component, 'featureGates', name], "must be a feature gate's name, such as WatchList");
  }
  yield* checkElections(cluster);
  yield* checkControllerManager(cluster);
  yield* checkApiServer(cluster);
  yield* checkAdmission(cluster);
  yield* checkApiFiles({ cluster, groups });
}

function* checkElections(cluster: Cluster): Generator<Finding> {
  for (const component of ['kubeControllerManager', 'kubeScheduler'] as const) {
    const {
      leaderElectLeaseDuration: lease = '15s',
      leaderElectRenewDeadlineDuration: renew = '10s',
      leaderElectRetryPeriod: retry = '2s',
    } = cluster.spec[component]?.leaderElection ?? {};
    if (
      parseSeconds(lease) > parseSeconds(renew) &&
      parseSeconds(renew) > 1.2 * parseSeconds(retry) &&
      parseSeconds(retry) > 0
    )
      continue;
    const message = `the lease (${lease}) must outlast the renew deadline (${renew}), and that 1.2 times a retry period above 0 (${retry})`;
    yield fieldError(cluster, [component, 'leaderElection'], message);
  }
}

function* checkControllerManager(cluster: Cluster): Generator<Finding> {
  const {
    nodeCIDRMaskSize: mask,
    controllers = [],
    attachDetachReconcileSyncPeriod = '1m',
  } = cluster.spec.kubeControllerManager ?? {};
  const at = (field: string) => ['kubeControllerManager', field];
  const { podCIDR } = resolveClusterRanges(cluster);
  const bits = parseRange(podCIDR)?.bits;
  if (mask !== undefined && bits !== undefined && (mask <= bits || mask > bits + 16))
    yield fieldError(
      cluster,
      at('nodeCIDRMaskSize'),
      `must be ${bits + 1} to ${bits + 16} to divide ${podCIDR} among nodes`,
    );
  if (controllers.length > 0 && !controllers.includes('*'))
    yield fieldError(cluster, at('controllers'), 'would turn off every controller that it does not name; add "*"');
  if (parseSeconds(attachDetachReconcileSyncPeriod) < 1)
    yield fieldError(cluster, at('attachDetachReconcileSyncPeriod'), 'must be at least 1s');
}
