import type { AddonRelease } from '../../api/formats/addon-document.js';
import { releaseKey, releaseTitle } from '../../api/formats/addon-status.js';
import type { ReleaseRecord } from './records.js';
import type { ReleaseStep } from './steps.js';

/** Decides which steps of one pass must wait for another release. */
export class ReleaseOrder {
  private readonly verdicts = new Map<string, Promise<string | undefined>>();

  constructor(
    private readonly wanted: AddonRelease[],
    private readonly records: ReleaseRecord[],
    private readonly whyNotServing: (release: AddonRelease) => Promise<string | undefined>,
    /** Whether a release has a step to take, or is taking one. */
    private readonly isUnsettled: (key: string) => boolean,
  ) {}

  /** The state of a release whose step must wait, or undefined if it may be taken. */
  async findWait(step: ReleaseStep): Promise<string | undefined> {
    if (step.action === 'install') return this.findUnmetNeed(step.release);
    return step.action === 'uninstall' ? this.findDependent(releaseKey(step.record)) : undefined;
  }

  /** A release waits for each need only once, so that a broken add-on holds up no upgrade or rollback. */
  private async findUnmetNeed(release: AddonRelease): Promise<string | undefined> {
    const met = this.records.find((record) => releaseKey(record) === releaseKey(release))?.needs ?? [];
    for (const needed of this.wanted) {
      const key = releaseKey(needed);
      if (!release.needs?.includes(key) || met.includes(key)) continue;
      const reason = this.isUnsettled(key) ? 'it is not installed yet' : await this.askOnce(needed);
      if (reason) return `waiting for ${releaseTitle(key)}: ${reason}`;
    }
    return undefined;
  }

  /** One that stays as it is has stopped needing this one, whatever its record says. */
  private findDependent(key: string): string | undefined {
    const dependent = this.records
      .filter(({ needs }) => needs.includes(key))
      .map(releaseKey)
      .find(this.isUnsettled);
    return dependent && `waiting to be uninstalled until ${releaseTitle(dependent)} no longer needs it`;
  }

  private askOnce(release: AddonRelease): Promise<string | undefined> {
    const verdict = this.verdicts.get(releaseKey(release)) ?? this.whyNotServing(release);
    this.verdicts.set(releaseKey(release), verdict);
    return verdict;
  }
}
