import type { ControlPlaneConfig } from '../../../api/formats/control-plane-config.js';
import { parseTaint } from '../../../api/settings/group.js';
import { listStubDomains, resolveCoreDnsResources } from '../../../api/settings/kube-dns.js';
import { deeplySorted, sortedByKey } from '../../../api/values/sorted.js';
import { resolveCoreDnsImage } from '../../../assets/catalog/images.js';
import { isEmpty, sameValue } from '../../../engine/values.js';
import type { KubeadmModelContext } from '../context.js';

/** Only what differs from kubeadm's, so that a field that says the default replaces no instance. */
export function buildCoreDns({ cluster, assets }: KubeadmModelContext): ControlPlaneConfig['coreDns'] {
  const { kubeDns: dns, controlPlaneTaints } = cluster;
  const { externalCoreFile = '', replicas = 0, tolerations = [], affinity, podAnnotations = {} } = dns;
  const resources = resolveCoreDnsResources(dns);
  const taints = [...new Set(controlPlaneTaints)].sort().map(parseTaint);
  const forwarding = {
    upstreams: unlessEmpty(dns.upstreamNameservers),
    stubDomains: unlessEmpty(Object.fromEntries(listStubDomains(dns))),
  };
  return {
    image: assets.image(resolveCoreDnsImage(cluster, assets.release)),
    tolerations: unlessEmpty([...taints, ...deeplySorted(tolerations)].map((each) => ({ ...each }))),
    affinity: affinity && deeplySorted(affinity),
    annotations: unlessEmpty(sortedByKey(podAnnotations)),
    resources: sameValue(resources, resolveCoreDnsResources({})) ? undefined : resources,
    replicas: replicas > 0 ? replicas : undefined,
    ...(externalCoreFile ? { corefile: externalCoreFile } : forwarding),
  };
}

function unlessEmpty<T>(value: T): T | undefined {
  return isEmpty(value) ? undefined : value;
}
