import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { raceAbort } from '../../api/abort.js';
import type { ContentArtifact } from '../../api/formats/warm-content.js';
import { isWithin } from '../../api/settings/mounts.js';
import { MINUTE } from '../../clients/clock.js';
import { DiskFullError } from '../content/disk-guard.js';
import type { Placement } from '../content/follower.js';
import { findLatestError, Job, type JobItem, settleJobs } from '../content/job.js';
import { openStateFile, type StateFile } from '../content/state-file.js';
import type { ContentStatus } from '../lifecycle/reporter.js';
import { downloadVersion, type DownloadOptions } from './download.js';
import { ArtifactPath, type ArtifactPathOptions, type PathRecord } from './path.js';
import type { View } from './store.js';

export interface ArtifactKeeperOptions extends Omit<ArtifactPathOptions, 'save'>, DownloadOptions {
  /** Settles once what a Node needs to be Ready has had the network to itself. */
  waitForTurn(): Promise<unknown>;
  onChange(): void;
}

/** The artifacts of one path. Only a Hub cache has several, and they change together. */
interface WantedPath extends JobItem {
  path: string;
  artifacts: View['artifacts'];
}

const STATE = '/var/lib/kwarm/artifacts.json';
/** In service, a container may be on its way to mounting a view that has just been replaced. */
const GRACE: Record<Placement, number> = { pool: 0, service: MINUTE };
/** Each round may download a large file again. */
const MAX_PAUSE = 60 * MINUTE;

/** Keeps the wanted artifacts at their paths, each path by a job of its own, and removes what has left. */
export class ArtifactKeeper {
  private jobs = new Map<string, Job<WantedPath>>();
  /** Wanted or not. */
  private readonly paths = new Map<string, ArtifactPath>();
  /** One fetch can fill the network and the disk, and each has its own memory. */
  private readonly fetchInTurn = pLimit(1);
  private readonly changeInTurn = pLimit(1);
  /** What is being fetched, even if its job has been cancelled. */
  private fetching: WantedPath | undefined;
  private placement: Placement = 'service';

  static async open(options: ArtifactKeeperOptions): Promise<ArtifactKeeper> {
    return new ArtifactKeeper(options, await openStateFile(options, STATE, {}));
  }

  private constructor(
    private readonly options: ArtifactKeeperOptions,
    private readonly state: StateFile<Record<string, PathRecord>>,
  ) {
    for (const path of Object.keys(state.value)) this.openPath(path);
  }

  get isDone(): boolean {
    return [...this.jobs.values()].every(({ isDone }) => isDone);
  }

  want(all: ContentArtifact[], placement: Placement): void {
    const earlier = this.jobs;
    this.placement = placement;
    this.jobs = new Map();
    for (const path of new Set(all.map((each) => each.path))) {
      const item = { path, artifacts: selectArtifacts(all, path) };
      const job = earlier.get(path);
      this.jobs.set(path, job && isDeepStrictEqual(job.item, item) ? job : this.createJob(item));
    }
    for (const [path, job] of earlier) if (this.jobs.get(path) !== job) job.cancel();
    for (const job of this.jobs.values()) job.startIfDue();
  }

  settle(): Promise<void> {
    return settleJobs(() => [...this.jobs.values()]);
  }

  /** What has left may have files that a fetch under way can use, so it waits for that. */
  async tidy(): Promise<void> {
    if ([...this.jobs.values()].every(({ isDone, failure }) => isDone || failure))
      await this.collect(GRACE[this.placement], 'keep');
  }

  /** Removes what is unused without grace, and unfinished fetches. It says if there was any. */
  shed(): Promise<boolean> {
    return this.collect(0, 'remove');
  }

  describe(): Pick<ContentStatus, 'artifacts' | 'reason'> {
    const artifacts = [...this.paths.values()].flatMap(({ held }) => held);
    return { artifacts: artifacts.length > 0 ? artifacts : undefined, reason: findLatestError(this.jobs.values()) };
  }

  /** Where all the versions on this instance are. */
  listStoreFolders(): string[] {
    return [...this.paths.values()].map(({ store }) => store.folder);
  }

  /** The folders to read ahead. What is outdated is left out, since its fetch needs the disk. */
  listReadAhead(all: ContentArtifact[]): string[] {
    return all.flatMap((artifact) => {
      const path = this.paths.get(artifact.path);
      const isHeld = path?.held.some(({ version }) => version === artifact.version);
      return path && isHeld && artifact.readAhead ? path.store.locateSource(artifact.source) : [];
    });
  }

  private createJob(item: WantedPath): Job<WantedPath> {
    return new Job(item, {
      ...this.options,
      task: `fetch ${listSources(item)}`,
      attempt: (job, signal) => this.ensure(job, signal),
      getRecheckInterval: () => 0,
      maxPause: MAX_PAUSE,
    });
  }

  private async ensure(job: Job<WantedPath>, signal: AbortSignal): Promise<void> {
    const { item } = job;
    const isHeld = await this.changeInTurn(async () => {
      await this.clearWay(item.path);
      return this.openPath(item.path).holds(item.artifacts);
    });
    if (isHeld) return;
    this.options.onChange();
    await raceAbort(this.options.waitForTurn(), signal);
    await this.fetchInTurn(async () => {
      signal.throwIfAborted();
      this.fetching = item;
      await this.fetch(job, signal).finally(() => (this.fetching = undefined));
    });
  }

  private async fetch({ item, failure }: Job<WantedPath>, signal: AbortSignal): Promise<void> {
    const { options } = this;
    // In turn, so that a removal which began before `fetching` was set is over.
    const path = await this.changeInTurn(() => this.openPath(item.path));
    await path.store.checkPath();
    for (const { source, version } of item.artifacts.filter((each) => !path.isWhole(each.version))) {
      const download = {
        source,
        version,
        store: path.store,
        stores: [...this.paths.values()].map(({ store }) => store),
        lastError: failure?.cause instanceof DiskFullError ? failure.cause : undefined,
        removeUnwanted: () => this.collect(0, 'keep'),
      };
      await downloadVersion(options, download, signal).catch((error: unknown) => {
        // A full disk is no one repository's fault.
        if (item.artifacts.length > 1 && error instanceof Error && !(error instanceof DiskFullError))
          error.message = `${source}: ${error.message}`;
        throw error;
      });
    }
    await this.changeInTurn(() => {
      signal.throwIfAborted();
      return path.show(item.artifacts);
    });
    options.log.info(`${item.path} now holds ${listSources(item)}`);
  }

  /** A path that has left may lie above or below this one. Above, its link would lead into an old view. */
  private async clearWay(wanted: string): Promise<void> {
    for (const [name, path] of this.paths) {
      if (this.jobs.has(name) || !(isWithin(wanted, name) || isWithin(name, wanted))) continue;
      await path.hide();
      await this.collectPath(path, 0, 'keep');
    }
  }

  private collect(grace: number, unfinished: 'keep' | 'remove'): Promise<boolean> {
    return this.changeInTurn(async () => {
      let hasRemoved = false;
      for (const path of [...this.paths.values()])
        if (await this.collectPath(path, grace, unfinished)) hasRemoved = true;
      return hasRemoved;
    });
  }

  private async collectPath(path: ArtifactPath, grace: number, unfinished: 'keep' | 'remove'): Promise<boolean> {
    const name = path.store.path;
    const wanted = this.jobs.get(name)?.item;
    const fetching = this.fetching?.path === name ? this.fetching : undefined;
    const kept = [...(fetching?.artifacts ?? []), ...((unfinished === 'keep' && wanted?.artifacts) || [])];
    const isWanted = Boolean(wanted ?? fetching);
    const hasRemoved = await path.collect({ grace, isWanted, versions: kept.map(({ version }) => version) });
    if (!isWanted && (await path.removeIfEmpty())) {
      this.paths.delete(name);
      Reflect.deleteProperty(this.state.value, name);
      await this.state.save();
    }
    return hasRemoved;
  }

  private openPath(name: string): ArtifactPath {
    const record = (this.state.value[name] ??= { views: [] });
    const path =
      this.paths.get(name) ?? new ArtifactPath(name, record, { ...this.options, save: () => this.state.save() });
    this.paths.set(name, path);
    return path;
  }
}

/** In an order of their own, so that another order in the manifest changes nothing. */
function selectArtifacts(all: ContentArtifact[], path: string): View['artifacts'] {
  return all
    .flatMap(({ source, version, path: own }) => (own === path ? { source, path, version } : []))
    .sort((a, b) => (a.source < b.source ? -1 : 1));
}

function listSources({ artifacts }: WantedPath): string {
  return artifacts.map(({ source }) => source).join(' and ');
}
