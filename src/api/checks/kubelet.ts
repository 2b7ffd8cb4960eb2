import type { Finding } from '../finding.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import { nodeMaskSize, podAddressesPerNode } from '../settings/cluster-ranges.js';
import { resolveNetworkPlugin } from '../settings/cluster.js';
import { parseSeconds } from '../values/duration.js';
import { kubeletError, kubeletNotice } from './kubelet-findings.js';
import { resolveKubeadmGroup } from '../resolved/kubeadm/group.js';

const DEFAULT_MIN_IMAGE_SECONDS = 120;

/** Settings with which kubelet would not start. Each error points at the manifest that sets the field. */
export function* checkKubelet(cluster: Cluster, group: InstanceGroup): Generator<Finding> {
  const settings = resolveKubeadmGroup(cluster, group).kubelet;
  const toError = (names: string[], message: string): Finding => kubeletError(cluster, group, names, message);

  const { imageGCHighThresholdPercent: high, imageGCLowThresholdPercent: low } = settings;
  if (low >= high) {
    const fields = ['imageGCLowThresholdPercent', 'imageGCHighThresholdPercent'];
    yield toError(fields, `the low threshold (${low}) must be below the high one (${high}); set both`);
  }
  const { imageMaximumGCAge: maxAge = '0s', imageMinimumGCAge: minAge = '0s' } = settings;
  // To kubelet, a minimum of 0s means its default.
  const minSeconds = parseSeconds(minAge) || DEFAULT_MIN_IMAGE_SECONDS;
  if (parseSeconds(maxAge) > 0 && parseSeconds(maxAge) <= minSeconds) {
    const message = `imageMaximumGCAge (${maxAge}) must be longer than imageMinimumGCAge (${minSeconds}s)`;
    yield toError(['imageMaximumGCAge', 'imageMinimumGCAge'], message);
  }
  if (settings.serializeImagePulls && (settings.maxParallelImagePulls ?? 1) > 1) {
    yield toError(['maxParallelImagePulls'], 'cannot be above 1 with serializeImagePulls; remove one');
  }
  const { shutdownGracePeriod: whole = '', shutdownGracePeriodCriticalPods: critical = '' } = settings;
  if (parseSeconds(critical) > parseSeconds(whole)) {
    yield toError(
      ['shutdownGracePeriodCriticalPods'],
      `is part of shutdownGracePeriod (${whole}), so cannot be longer`,
    );
  }
  for (const [field, period] of Object.entries({
    shutdownGracePeriod: whole,
    shutdownGracePeriodCriticalPods: critical,
  })) {
    if (parseSeconds(period) > 0 && parseSeconds(period) < 1) yield toError([field], 'must be 0s, or at least 1s');
  }
  const addresses = podAddressesPerNode(cluster);
  if ((settings.maxPods ?? 0) <= addresses) return;
  yield resolveNetworkPlugin(cluster) === 'kubenet'
    ? toError(['maxPods'], `kubenet has addresses for ${addresses} pods on a node; lower it`)
    : kubeletNotice(
        cluster,
        group,
        ['maxPods'],
        `Cilium has addresses for ${addresses} pods in a node's /${nodeMaskSize(cluster)}, and any more would be scheduled and never start; lower it`,
      );
}
