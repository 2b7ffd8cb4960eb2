import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import type { Host } from '../host.js';
import { findSourceLinks, linkSources, unlinkSources } from './source-links.js';
import { ArtifactStore, type View } from './store.js';
import type { ViewUseCheck } from './view-use.js';

/** What the agent remembers of one path. The disk has the last word. */
export interface PathRecord {
  /** The id of the view at the path. */
  current?: string;
  /** Each is recorded once its versions are whole, and before its folder is made. Times are since 1970. */
  views: (View & { shownAt: number; hiddenAt?: number })[];
}

export interface ArtifactPathOptions {
  host: Host;
  isViewInUse: ViewUseCheck;
  /** Writes the record to disk. */
  save(): Promise<void>;
  clock: Clock;
  log: Log;
  /** The agent's own. Each of these changes is short, and is better finished than cancelled. */
  signal: AbortSignal;
}

export interface Retention {
  /** How long a view stays after it was last shown or used, in milliseconds. */
  grace: number;
  /** The content has this path, so its current view stays. */
  isWanted: boolean;
  /** Versions to keep although no view has them. */
  versions: string[];
}

/** The views of one path over time: which is shown, and when the others go. The caller makes one change at a time. */
export class ArtifactPath {
  readonly store: ArtifactStore;
  /** By id: when each view that is no longer wanted was first noticed, or last seen in use. */
  private readonly idleSince = new Map<string, number>();

  constructor(
    path: string,
    private readonly record: PathRecord,
    private readonly options: ArtifactPathOptions,
  ) {
    this.store = new ArtifactStore(options.host, path);
  }

  /** What is whole at the path. */
  get held(): View['artifacts'] {
    return this.record.views.find(({ id }) => id === this.record.current)?.artifacts ?? [];
  }

  isWhole(version: string): boolean {
    return this.record.views.some(({ artifacts }) => artifacts.some((each) => each.version === version));
  }

  /** Whether the path shows exactly these. It first corrects the record, since a stop empties an instance store. */
  async holds(artifacts: View['artifacts']): Promise<boolean> {
    await this.reconcile();
    const { current } = this.record;
    if (!current || !isDeepStrictEqual(this.held, artifacts)) return false;
    await linkSources(this.options.host, artifacts, this.store.locateView(current));
    return true;
  }

  /** Shows these versions, which must be whole, in place of the earlier ones. */
  async show(artifacts: View['artifacts']): Promise<void> {
    const { record, store, options } = this;
    const { host, clock, signal } = options;
    // A container may have begun before the first view, and waited for it.
    const view = { id: randomUUID(), artifacts, shownAt: record.current ? clock.date().getTime() : 0 };
    record.views.push(view);
    await options.save();
    await store.buildView(view, signal);
    await store.show(view.id);
    await store.flush(signal);
    await linkSources(host, artifacts, store.locateView(view.id));
    await this.reconcile();
  }

  /** Frees the path. Containers keep what they have mounted. */
  async hide(): Promise<void> {
    await this.store.hide();
    await this.reconcile();
  }

  /** Removes the views that nothing uses, and the versions that no view has. It says if there were any. */
  async collect({ grace, isWanted, versions }: Retention): Promise<boolean> {
    const { record, store, options } = this;
    await this.reconcile();
    const count = record.views.length;
    for (const view of [...record.views]) {
      if (isWanted && view.id === record.current) this.idleSince.delete(view.id);
      else if (await this.isIdle(view, grace)) await this.remove(view);
    }
    const unused = (await store.listVersions()).filter((each) => !this.isWhole(each) && !versions.includes(each));
    for (const version of unused) await store.removeVersion(version, options.signal);
    return record.views.length < count || unused.length > 0;
  }

  /** Removes the store if nothing of the agent's is left in it, and says if that was so. */
  async removeIfEmpty(): Promise<boolean> {
    if (this.record.views.length > 0 || (await this.store.listVersions()).length > 0) return false;
    await this.store.removeIfEmpty();
    return true;
  }

  private async reconcile(): Promise<void> {
    const { record, store, options } = this;
    const current = await store.readCurrent();
    for (const view of record.views.filter(({ id }) => !store.hasView(id))) await this.forget(view);
    for (const view of record.views) if (view.id !== current) view.hiddenAt ??= options.clock.date().getTime();
    record.current = record.views.find(({ id }) => id === current)?.id;
    await options.save();
  }

  private async isIdle(view: PathRecord['views'][number], grace: number): Promise<boolean> {
    const { record, store, options } = this;
    const { id, artifacts, shownAt: from, hiddenAt: until = Infinity } = view;
    const now = options.clock.now();
    if (!this.idleSince.has(id)) this.idleSince.set(id, now);
    if (now - (this.idleSince.get(id) ?? now) < grace) return false;
    const links = await findSourceLinks(options.host, artifacts, store.locateView(id));
    if (id === record.current) links.push(store.path);
    if (!(await options.isViewInUse({ id, path: store.path, shown: { from, until }, links }, options.signal)))
      return true;
    this.idleSince.set(id, now);
    return false;
  }

  /** The links go first, so that no pod finds a part of it. */
  private async remove(view: View): Promise<void> {
    const { store, options } = this;
    const { host, log, signal } = options;
    const folder = store.locateView(view.id);
    if (view.id === this.record.current) await this.hide();
    await unlinkSources(host, view.artifacts, folder);
    await host.flush(['/var/lib/kwarm'], signal);
    await store.flush(signal);
    if (!(await store.removeView(view))) log.warn(`${folder} stays, since it has files that kwarm did not put there`);
    await this.forget(view);
    await options.save();
    log.info(`Removed an old version of ${store.path}`);
  }

  private async forget({ id, artifacts }: View): Promise<void> {
    await unlinkSources(this.options.host, artifacts, this.store.locateView(id));
    this.record.views = this.record.views.filter((view) => view.id !== id);
    this.idleSince.delete(id);
  }
}
