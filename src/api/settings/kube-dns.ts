import type { Cluster } from '../manifest.js';
import { parseQuantity } from '../values/quantity.js';

export type KubeDns = NonNullable<Cluster['spec']['kubeDNS']>;
export type NodeLocalDns = NonNullable<KubeDns['nodeLocalDNS']> & { localIP: string };

/** Undefined where it is off. */
export function resolveNodeLocalDns({ spec }: Cluster): NodeLocalDns | undefined {
  const fields = spec.kubeDNS?.nodeLocalDNS;
  return fields?.enabled ? { localIP: '169.254.20.10', ...fields } : undefined;
}

/** As in kOps, zero stands for the default. */
export function resolveAmount(given: string | number | undefined, fallback: string): string {
  return given === undefined || parseQuantity(given) === 0 ? fallback : String(given);
}

export function resolveCoreDnsResources({ cpuRequest, memoryRequest, memoryLimit }: KubeDns): {
  requests: { cpu: string; memory: string };
  limits: { memory: string };
} {
  return {
    requests: { cpu: resolveAmount(cpuRequest, '100m'), memory: resolveAmount(memoryRequest, '70Mi') },
    limits: { memory: resolveAmount(memoryLimit, '170Mi') },
  };
}

/** As a Corefile's zone: in lower case, without the last dot. */
export function normalizeDomain(domain: string): string {
  return domain.toLowerCase().replace(/\.$/, '');
}

/** Sorted, by zone. */
export function listStubDomains({ stubDomains = {} }: KubeDns): [zone: string, servers: string[]][] {
  return Object.entries(stubDomains)
    .map(([domain, servers]): [string, string[]] => [normalizeDomain(domain), servers])
    .sort(([a], [b]) => (a < b ? -1 : 1));
}
