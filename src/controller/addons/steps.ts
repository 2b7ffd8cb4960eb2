import type { AddonRelease } from '../../api/formats/addon-document.js';
import { hashAddonDocument, INSTALLED, releaseKey } from '../../api/formats/addon-status.js';
import type { ReleaseRecord } from './records.js';

/** The next thing to do about one release. */
export type ReleaseStep =
  | { action: 'install'; release: AddonRelease }
  | { action: 'uninstall' | 'recover'; record: ReleaseRecord }
  | { action: 'leave'; state: string };

/**
 * Compares what is wanted with Helm's records. It assumes that no Helm process is working on one of kwarm's releases.
 */
export function planReleaseSteps(wanted: AddonRelease[], records: ReleaseRecord[]): Map<string, ReleaseStep> {
  const unclaimed = new Map(
    records.filter(({ status }) => status !== 'uninstalled').map((each) => [releaseKey(each), each]),
  );
  const steps = new Map<string, ReleaseStep>();
  for (const release of wanted) {
    steps.set(releaseKey(release), planReleaseStep(release, unclaimed.get(releaseKey(release))));
    unclaimed.delete(releaseKey(release));
  }
  for (const [key, record] of unclaimed) {
    if (!record.fingerprint) continue;
    const state = 'no longer in the manifests, but pods depend on it; put it back, or run `helm uninstall` yourself';
    steps.set(key, record.essential ? { action: 'leave', state } : { action: 'uninstall', record });
  }
  return steps;
}

/** Leaves out the chart's address, so that a move to a mirror upgrades nothing. It fits in a label. */
export function getReleaseFingerprint({ chart, values, kustomization, objects, essential }: AddonRelease): string {
  return hashAddonDocument(JSON.stringify([chart?.sha256, values, kustomization, objects, essential])).slice(0, 32);
}

function planReleaseStep(release: AddonRelease, record: ReleaseRecord | undefined): ReleaseStep {
  if (!record) return { action: 'install', release };
  if (!record.fingerprint) {
    return { action: 'leave', state: 'someone else installed a release of this name; uninstall that, or rename yours' };
  }
  if (record.status === 'uninstalling') return { action: 'uninstall', record };
  if (record.status.startsWith('pending-')) return { action: 'recover', record };
  const current = record.status === 'deployed' && record.fingerprint === getReleaseFingerprint(release);
  return current ? { action: 'leave', state: INSTALLED } : { action: 'install', release };
}
