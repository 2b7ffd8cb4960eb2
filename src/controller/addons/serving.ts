import { errorMessage } from '../../api/errors.js';
import type { AddonRelease } from '../../api/formats/addon-document.js';
import { hasStatus, type Kube, type Path } from '../../kube/client.js';
import type { Metadata } from '../../kube/objects.js';
import { OWNER } from './release-manifest.js';

interface Deployment {
  metadata: Metadata;
  spec: { replicas?: number };
  status?: { availableReplicas?: number };
}

/** Admission gave a verdict. A webhook that cannot be reached makes a 500, and a kind that is not served yet a 404. */
const VERDICTS = [400, 403, 409, 422];

/** Why others cannot rely on an installed release yet, or undefined once they can. */
export async function whyNotServing(
  kube: Pick<Kube, 'list' | 'create'>,
  { name, namespace, probe }: AddonRelease,
  signal: AbortSignal,
): Promise<string | undefined> {
  const deployments: Path<Deployment[]> = `/apis/apps/v1/namespaces/${namespace}/deployments`;
  const idle = (await kube.list(deployments, signal)).find(
    ({ metadata, spec, status }) =>
      metadata.annotations?.[OWNER.name] === name && spec.replicas !== 0 && !status?.availableReplicas,
  );
  if (idle) return `Deployment ${idle.metadata.name} has no available pod`;
  try {
    // A ready pod does not show that the API server can reach it, or trusts its certificate.
    if (probe) await kube.create(`${probe.path}?dryRun=All`, probe.object, signal);
    return undefined;
  } catch (error) {
    signal.throwIfAborted();
    return hasStatus(error, ...VERDICTS) ? undefined : `its webhook does not answer: ${errorMessage(error)}`;
  }
}
