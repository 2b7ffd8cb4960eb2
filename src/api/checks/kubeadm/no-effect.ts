import { type Finding, fieldNotice } from '../../finding.js';
import type { Cluster, InstanceGroup, Manifests } from '../../manifest.js';
import { resolveCilium } from '../../settings/addons.js';
import { ADMISSION_LISTS } from '../../settings/components.js';
import { isWorker } from '../../settings/group.js';
import { resolveWarmPool } from '../../settings/warm-pool.js';
import { checkAlias } from '../no-effect.js';

/** The settings of the control plane and the add-ons that have no effect, or that leave a pool with none. */
export function* checkIdleSettings({ cluster, groups }: Manifests): Generator<Finding> {
  const { kubeScheduler = {}, masterKubelet = {} } = cluster.spec;
  yield* checkSwitches(cluster);
  yield* checkAlias(cluster, 'kubeScheduler', kubeScheduler, ['qps', 'kubeAPIQPS']);
  yield* checkAlias(cluster, 'kubeScheduler', kubeScheduler, ['burst', 'kubeAPIBurst']);
  yield* checkAlias(cluster, 'masterKubelet', masterKubelet, ['eventQPS', 'eventRecordQPS']);
  yield* checkAlwaysPull(cluster, groups);
}

function* checkSwitches(cluster: Cluster): Generator<Finding> {
  const { kubeAPIServer: api = {}, clusterAutoscaler: autoscaler = {} } = cluster.spec;
  const cilium = resolveCilium(cluster) ?? {};
  const ignored = (section: string, fields: object, pattern: RegExp, need: string): Finding[] =>
    Object.keys(fields)
      .filter((field) => pattern.test(field))
      .map((field) => fieldNotice(cluster, `${section}.${field}`, `is ignored without ${need}`));

  if (autoscaler.enabled === undefined && Object.keys(autoscaler).length > 0)
    yield fieldNotice(cluster, 'clusterAutoscaler', 'is ignored without enabled: true');
  if (autoscaler.createPriorityExpanderConfig === false)
    yield* ignored('clusterAutoscaler', autoscaler, /^customPriority/, 'createPriorityExpanderConfig');
  if (!api.auditLogPath) yield* ignored('kubeAPIServer', api, /^auditLog/, 'auditLogPath');
  if (!api.auditWebhookConfigFile) yield* ignored('kubeAPIServer', api, /^auditWebhook/, 'auditWebhookConfigFile');
  if (!cilium.enablePrometheusMetrics)
    yield* ignored('networking.cilium', cilium, /^(metrics|agentPrometheusPort)$/, 'enablePrometheusMetrics: true');
}

function* checkAlwaysPull(cluster: Cluster, groups: InstanceGroup[]): Generator<Finding> {
  if (!groups.some((group) => isWorker(group) && resolveWarmPool(cluster, group))) return;
  for (const field of ADMISSION_LISTS) {
    const index = cluster.spec.kubeAPIServer?.[field]?.indexOf('AlwaysPullImages') ?? -1;
    const message =
      'AlwaysPullImages defeats the warm pool: each pod waits for the registry although its image is on the node, and does not start while the registry is down; remove it, unless tenants must not share images';
    if (index >= 0) yield fieldNotice(cluster, ['kubeAPIServer', field, index], message);
  }
}
