import { errorMessage } from '../../api/errors.js';
import { withEmptyCache } from '../../aws/cloud.js';
import { SECOND, systemClock, withTimeout } from '../../clients/clock.js';
import type { Kube } from '../../kube/client.js';
import { NODES, withFieldSelector } from '../../kube/objects.js';
import type { AccessOptions } from '../access/api-access.js';
import { createAdminClient, type KubernetesApi } from '../access/kubernetes-api.js';
import type { NodeAccess, RollContext, RollSession } from '../roll/context.js';
import { getDrainer } from '../roll/retrying-kube.js';

const PROBE_TIMEOUT_MS = 10 * SECOND;

/**
 * Tries the API, and then whatever else the control plane offers. It is `none` only under `--cloudonly`, and where no
 * instance can be a Node.
 */
export async function findNodeAccess(roll: RollContext, options: AccessOptions): Promise<NodeAccess> {
  const { cloud, controlPlane, state, settings, signal } = roll;
  if (settings.cloudOnly) return { via: 'none' };
  const cluster = { name: state.name, state, record: await state.read(), cloud: withEmptyCache(cloud) };
  let apiError: string | undefined;
  try {
    const kube = await probeApi(await controlPlane.findApi(cluster, options), signal);
    apiError = await controlPlane.whyCannotDrain(kube, cloud, signal);
    if (apiError === undefined) return { via: 'api', kube };
  } catch (error) {
    signal.throwIfAborted();
    apiError = errorMessage(error);
  }
  const drainer = await controlPlane.findOtherDrainer(cluster, apiError, roll);
  return drainer ? { via: 'controller', drainer } : { via: 'none' };
}

/** The ids of those instances that have joined as Nodes. */
export async function filterJoined(roll: RollSession, ids: string[]): Promise<string[]> {
  const joined = new Set((await getDrainer(roll)?.listNodes(roll.signal))?.map(({ id }) => id));
  return ids.filter((id) => joined.has(id));
}

/** An endpoint that is closed to this machine does not refuse, but stays silent. */
async function probeApi(api: KubernetesApi, signal: AbortSignal): Promise<Kube> {
  const kube = createAdminClient(api);
  const silence = `cannot reach the API at ${api.server}: no answer in ${PROBE_TIMEOUT_MS / SECOND} s`;
  const error = new Error([silence, api.hint].filter(Boolean).join('; '));
  const none = withFieldSelector(NODES, 'metadata.name=none');
  await withTimeout({ clock: systemClock, signal }, PROBE_TIMEOUT_MS, error, (limit) => kube.list(none, limit));
  return kube;
}
