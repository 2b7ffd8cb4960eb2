import type { Finding } from '../finding.js';
import type { Cluster } from '../manifest.js';
import type { ResolvedGroup } from '../resolved/group.js';
import { isThresholdOff, thresholdAmount } from '../values/quantity.js';
import { findKubeletSetting, kubeletError, kubeletNotice } from './kubelet-findings.js';

/**
 * Eviction thresholds that kubelet rejects or ignores, and those that never trigger because another is reached first.
 */
export function* checkEviction(
  cluster: Cluster,
  { manifest: group, kubelet: settings }: ResolvedGroup,
): Generator<Finding> {
  const { evictionHard: hard, evictionSoft: soft = {}, imageGCHighThresholdPercent: high } = settings;
  const toError = (names: string[], message: string): Finding => kubeletError(cluster, group, names, message);
  const toNotice = (names: string[], message: string): Finding => kubeletNotice(cluster, group, names, message);

  for (const field of ['evictionHard', 'evictionSoft'] as const) {
    for (const [signal, value] of Object.entries(settings[field] ?? {})) {
      const at = [`${field}.${signal}`];
      const amount = thresholdAmount(value, 100);
      if (isThresholdOff(value)) continue;
      if (value.endsWith('%') ? amount > 100 : amount === 0)
        yield toError(at, `kubelet does not start with ${signal}<${value}; to turn the signal off, write ${signal}<0%`);
      else if (signal.startsWith('containerfs.'))
        yield toNotice(at, `kubelet ignores ${signal}; set the signal of nodefs or imagefs`);
    }
  }
  for (const [signal, value] of Object.entries(soft)) {
    if (!settings.evictionSoftGracePeriod?.[signal])
      yield toError(
        [`evictionSoft.${signal}`],
        `${signal} needs a period in evictionSoftGracePeriod, such as ${signal}=30s`,
      );
    if (!isBelow(value, hard[signal])) continue;
    const message = `the soft threshold of ${signal} (${value}) never triggers, as the hard one (${hard[signal] ?? ''}) comes first; make the soft one larger`;
    yield toNotice([`evictionSoft.${signal}`], message);
  }

  // Other volumes may give images a filesystem of their own.
  if (group.spec.volumeMounts?.length) return;
  const [nodefs = '', imagefs = ''] = [hard['nodefs.available'], hard['imagefs.available']];
  if (isBelow(nodefs, imagefs) && !findKubeletSetting(cluster, group, ['evictionHard.imagefs.available'])) {
    const message = `images are on the same disk, so the default imagefs.available<${imagefs} comes first; add imagefs.available<${nodefs}`;
    yield toNotice(['evictionHard.nodefs.available'], message);
  }
  const signal = isBelow(nodefs, imagefs) ? 'imagefs.available' : 'nodefs.available';
  if (high < 100 && isBelow(`${100 - high}%`, hard[signal])) {
    const message = `the disk is under pressure below ${hard[signal] ?? ''} free (${signal}), before unused images are collected at ${high}% use; lower that threshold, or imageGCHighThresholdPercent`;
    yield toNotice([`evictionHard.${signal}`, 'imageGCHighThresholdPercent'], message);
  }
}

/** False if either threshold is disabled, or if comparing them would need the machine's capacity. */
function isBelow(threshold: string, other = '0%'): boolean {
  if (isThresholdOff(threshold) || isThresholdOff(other) || threshold.endsWith('%') !== other.endsWith('%'))
    return false;
  return thresholdAmount(threshold, 100) < thresholdAmount(other, 100);
}
