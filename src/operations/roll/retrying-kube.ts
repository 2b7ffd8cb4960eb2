import { retryWhile } from '../../clients/retry.js';
import { hasStatus, type Kube, KubeError } from '../../kube/client.js';
import { createApiDrainer, type Drainer } from '../../kube/drainer.js';
import { getTenancy, type RollSession } from './context.js';

const RETRY_SECONDS = 45;
/** The API server returns 429 when it throttles, and 500 while etcd elects a leader. */
const TRANSIENT = [429, 500, 502, 503, 504];

/**
 * The roll's client, which retries while the API does not answer: the load balancer keeps routing to a member for a
 * while after it has gone. `create` is not retried, since a drain repeats its own evictions and an Event may be lost.
 */
export function getRetryingKube({ access, cloud, signal }: RollSession): Kube | undefined {
  if (access.via !== 'api') return undefined;
  const { kube } = access;
  const isRetried = (error: Error): boolean => {
    const isTransient = !signal.aborted && (!(error instanceof KubeError) || hasStatus(error, ...TRANSIENT));
    if (isTransient) cloud.onDelay?.(`Retrying a call to Kubernetes: ${error.message}`);
    return isTransient;
  };
  const retrying = <T>(call: () => Promise<T>): Promise<T> => retryWhile(cloud, RETRY_SECONDS, isRetried, call);
  return {
    ...kube,
    get: (...args) => retrying(() => kube.get(...args)),
    list: (...args) => retrying(() => kube.list(...args)),
    patch: (...args) => retrying(() => kube.patch(...args)),
    setCondition: (...args) => retrying(() => kube.setCondition(...args)),
    delete: (...args) => retrying(() => kube.delete(...args)),
  };
}

export function getDrainer(roll: RollSession): Drainer | undefined {
  if (roll.access.via === 'controller') return roll.access.drainer;
  const kube = getRetryingKube(roll);
  return kube && createApiDrainer(kube, roll.cloud.clock, getTenancy(roll));
}
