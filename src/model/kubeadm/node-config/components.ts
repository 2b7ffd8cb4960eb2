import type { Component, Flags, Mount, Resources } from '../../../api/formats/control-plane-config.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import type { SchemaNode } from '../../../api/schema/schema-node.js';
import type { Server } from '../../../api/settings/components.js';
import { schemas } from '../../../api/validators.generated.js';
import { isMapping } from '../../../api/values/mapping.js';
import { parseQuantity } from '../../../api/values/quantity.js';
import { sortedByKey } from '../../../api/values/sorted.js';

const CLUSTER_FIELDS = schemas.Cluster.properties?.spec?.properties;

const KUBEADM_CPU = { kubeAPIServer: 0.25, kubeControllerManager: 0.2, kubeScheduler: 0.1, kubeProxy: 0 };

/** kubelet's probes send no credentials. */
const HEALTH_PATHS = ['/healthz', '/livez', '/readyz'];

/** kOps takes 0 for unset here, where Kubernetes would lift the limit. */
const UNSET_AT_ZERO = ['max-requests-inflight', 'max-mutating-requests-inflight', 'delete-collection-workers'];

/**
 * Undefined if the manifest sets nothing. `overrides` wins over the manifest's flags, and removes one with undefined.
 */
export function buildComponent(
  cluster: KubeadmCluster,
  server: Server,
  overrides: Partial<Flags> = {},
  mounts: Mount[] = [],
): Component | undefined {
  const given = Object.fromEntries(listFlags(cluster.components[server], CLUSTER_FIELDS?.[server]));
  const flags = Object.entries({ ...given, ...overrides }).flatMap(([name, value]): [string, string | string[]][] =>
    value === undefined ? [] : [[name, value]],
  );
  const component = {
    flags: flags.length > 0 ? sortedByKey(Object.fromEntries(flags)) : undefined,
    resources: buildResources(cluster, server),
    mounts: mounts.length > 0 ? mounts : undefined,
  };
  return Object.values(component).some(Boolean) ? component : undefined;
}

export function buildResources({ components }: KubeadmCluster, component: Server | 'kubeProxy'): Resources | undefined {
  const { cpuRequest, cpuLimit, memoryRequest, memoryLimit } = components[component];
  // kubelet would not run a pod whose limit is below the request that kubeadm gives it.
  const lowered = cpuLimit !== undefined && parseQuantity(cpuLimit) < KUBEADM_CPU[component] ? cpuLimit : undefined;
  const requests = amounts({ cpu: cpuRequest ?? lowered, memory: memoryRequest });
  const limits = amounts({ cpu: cpuLimit, memory: memoryLimit });
  return (requests ?? limits) && { requests, limits };
}

function amounts(values: Record<string, string | number | undefined>): Record<string, string> | undefined {
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  return given.length > 0 ? Object.fromEntries(given.map(([name, value]) => [name, String(value)])) : undefined;
}

/** The schema names each field's flag. */
function* listFlags(settings: unknown, { properties = {} }: SchemaNode = {}): Generator<[string, string]> {
  if (!isMapping(settings)) return;
  for (const [name, field] of Object.entries(properties)) {
    const { flag } = field;
    if (flag === undefined) {
      yield* listFlags(settings[name], field);
      continue;
    }
    const text = formatFlagValue(settings[name], field);
    if (text === '' || (text === '0' && UNSET_AT_ZERO.includes(flag))) continue;
    const isOpenPaths = flag === 'authorization-always-allow-paths';
    yield [flag, isOpenPaths ? [...new Set([...HEALTH_PATHS, ...text.split(',')])].join() : text];
  }
}

function formatFlagValue(value: unknown, { isDecimal }: SchemaNode): string {
  if (Array.isArray(value)) return value.join();
  if (isMapping(value)) {
    const pairs = Object.entries(sortedByKey(value)).map(([key, on]) => `${key}=${String(on)}`);
    return pairs.join();
  }
  if (typeof value === 'string') return isDecimal ? String(parseQuantity(value)) : value;
  return typeof value === 'number' || typeof value === 'boolean' ? String(value) : '';
}
