import type { KubeadmCluster } from '../api/resolved/kubeadm/cluster.js';
import { SYSTEM_NAMESPACE } from '../api/settings/addons.js';
import { type Addon, namedBy, type ReleaseContext, type ReleaseSettings } from './addon.js';
import { CERT_MANAGER, requireCertManager } from './cert-manager.js';
import { gitHubChart } from './charts.js';
import { controlPlaneTolerations, imageValues, SAFE_TO_EVICT, spreadConstraints } from './values.js';

const NAME = 'metrics-server';
const LABELS = { 'app.kubernetes.io/name': NAME };

export function metricsServer({ manifest }: KubeadmCluster): Addon | undefined {
  const spec = manifest.spec.metricsServer;
  if (!spec?.enabled) return undefined;
  // 0.9 needs Kubernetes 1.34.
  const { image = 'registry.k8s.io/metrics-server/metrics-server:v0.8.1', insecure = true } = spec;
  return {
    name: NAME,
    chart: gitHubChart('kubernetes-sigs/metrics-server', 'metrics-server-helm-chart-3.13.1/metrics-server-3.13.1.tgz'),
    images: [{ name: image, ...namedBy(['metricsServer', 'image'], spec.image) }],
    needs: insecure ? [] : [CERT_MANAGER],
    guests: [{ namespace: SYSTEM_NAMESPACE, labels: LABELS }],
    configure: (context) => configure(context, image, insecure),
    check: () => (insecure ? [] : requireCertManager(manifest, 'metricsServer.insecure')),
  };
}

/** It always verifies kubelets, whose certificates are from the cluster's authority and name their addresses. */
function configure(context: ReleaseContext, image: string, insecure: boolean): ReleaseSettings {
  const values = {
    image: imageValues(context, image),
    replicas: 2,
    // While it has no pod, no namespace can be deleted, so it must not depend on a worker. It has no disruption
    // budget, which would stop the drain of a cluster's only node.
    tolerations: controlPlaneTolerations(context),
    topologySpreadConstraints: spreadConstraints(LABELS),
    podAnnotations: SAFE_TO_EVICT,
    apiService: { insecureSkipTLSVerify: insecure },
    tls: insecure ? undefined : { type: 'cert-manager', clusterDomain: context.cluster.ranges.dnsDomain },
  };
  return { values, kustomization: insecure ? { patches: [buildBundlePatch()] } : undefined };
}

/**
 * Helm would leave the bundle that cert-manager injected under `insecure: false`, and the API server refuses an
 * APIService that both has one and skips verification.
 */
function buildBundlePatch(): object {
  const change = { op: 'add', path: '/spec/caBundle', value: '' };
  return { target: { kind: 'APIService' }, patch: JSON.stringify([change]) };
}
