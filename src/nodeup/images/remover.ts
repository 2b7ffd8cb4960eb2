import { runtimeName } from '../../api/values/image-reference.js';
import { type Clock, MINUTE } from '../../clients/clock.js';
import { repositoryName } from '../../pool/content.js';
import type { Placement } from '../content/follower.js';
import type { Job } from '../content/job.js';
import type { ImageLedger } from './ledger.js';
import type { ImagePinner } from './pinner.js';
import type { WantedImage } from './wanted.js';

export interface ImageRemoverOptions {
  ledger: ImageLedger;
  pinner: ImagePinner;
  /** Those of the wanted images, the most needed first. */
  listJobs(): Job<WantedImage>[];
  clock: Clock;
}

/** How long an image that has left stays unused before it is removed. A rollout may still start pods of the old tag. */
const GRACE: Record<Placement, number> = { pool: 0, service: 60 * MINUTE };

/** Decides which images go, and when. Where a method gives a boolean, it says if it removed any. */
export class ImageRemover {
  constructor(private readonly options: ImageRemoverOptions) {}

  unpinDeparted(): Promise<void> {
    return this.options.pinner.unpinUnwanted((name) => this.isWanted(name));
  }

  /** Removes what has left and has had its grace. `missing` are the wanted images that could not be pulled. */
  async removeIdle(placement: Placement, missing: WantedImage[]): Promise<void> {
    const { ledger, pinner, clock } = this.options;
    const unreplaced = missing.map(({ name }) => repositoryName(name));
    for (const [id, { names, idleSince = Infinity }] of [...ledger.own]) {
      const isDue = clock.date().getTime() - idleSince >= GRACE[placement];
      // After a bad tag, the old one is what pods still run.
      if (isDue && !names.some((name) => unreplaced.includes(repositoryName(name))))
        await pinner.remove(id, (name) => this.isWanted(name));
    }
  }

  /** Removes what has left, without grace. */
  async removeDeparted(): Promise<boolean> {
    const { ledger, pinner } = this.options;
    const heldIds = new Set([...ledger.held.values()].map(({ id }) => id));
    let hasRemoved = false;
    for (const id of [...ledger.own.keys()].filter((each) => !heldIds.has(each))) {
      if (await pinner.remove(id, (name) => this.isWanted(name))) hasRemoved = true;
    }
    return hasRemoved;
  }

  /** The least needed first. */
  async removeOptional(limit: number): Promise<boolean> {
    const { ledger, pinner } = this.options;
    const optional = this.options.listJobs().filter(({ item }) => item.isOptional);
    const isRequired = (name: string): boolean => this.isWanted(name, ({ isOptional }) => !isOptional);
    let removed = 0;
    for (const { item } of optional.toReversed()) {
      const id = ledger.held.get(item.name)?.id;
      if (removed === limit || !id || !(await pinner.remove(id, isRequired))) continue;
      removed++;
      for (const job of optional.filter((each) => ledger.held.get(each.item.name)?.id === id)) {
        ledger.held.delete(job.item.name);
        job.makeDue();
      }
    }
    return removed > 0;
  }

  private isWanted(name: string, isIncluded: (image: WantedImage) => boolean = () => true): boolean {
    return this.options.listJobs().some(({ item }) => isIncluded(item) && runtimeName(item.name) === name);
  }
}
