import type { Finding } from '../finding.js';
import type { Cluster } from '../manifest.js';
import type { ResolvedGroup } from '../resolved/group.js';
import { parseSeconds } from '../values/duration.js';
import { kubeletError } from './kubelet-findings.js';

const DEFAULT_MIN_IMAGE_SECONDS = 120;

/** Settings with which kubelet would not start. Each error points at the manifest that sets the field. */
export function* checkKubelet(
  cluster: Cluster,
  { manifest: group, kubelet: settings }: ResolvedGroup,
): Generator<Finding> {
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
}
