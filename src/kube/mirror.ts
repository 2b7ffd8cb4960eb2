import pLimit from 'p-limit';
import { raceAbort } from '../api/abort.js';
import { hasStatus, type Kube, type Path, type Snapshot } from './client.js';
import { type Metadata, namespacedName, NODES, PODS, VOLUME_ATTACHMENTS } from './objects.js';
import { trimAttachment, trimNode, trimPod } from './trim.js';

/** A list of up to this many objects comes sooner than a bookmark, which takes about a second. */
const SMALL_LIST = 100;
/** A watch may go to an API server whose cache is behind, or end before a long backlog has come. */
const WATCHES_PER_READ = 2;
/** After so many reads in a row that no watch could answer, as without the right to watch, it lists for a while. */
const MAX_MISSES = 3;
const LISTS_BEFORE_RETRY = 10;

/**
 * A client that reads the lists which grow with the cluster in full only once, and after that only their changes. What
 * it gives is trimmed and shared between reads, and as recent as a new list would be.
 */
export function withMirrors(kube: Kube): Kube {
  const mirrors = new Map<string, { read(signal: AbortSignal): Promise<Snapshot<unknown>> }>([
    [NODES, new Mirror(kube, NODES, trimNode)],
    [PODS, new Mirror(kube, PODS, trimPod)],
    [VOLUME_ATTACHMENTS, new Mirror(kube, VOLUME_ATTACHMENTS, trimAttachment)],
  ]);
  const snapshot = <T>(path: Path<T[]>, signal: AbortSignal, trim?: (object: T) => T): Promise<Snapshot<T>> =>
    (mirrors.get(path)?.read(signal) as Promise<Snapshot<T>> | undefined) ?? kube.snapshot(path, signal, trim);
  return { ...kube, snapshot, list: async (path, signal) => (await snapshot(path, signal)).items };
}

/**
 * A copy of one list. Evictions and terminations are decided on it, and a watch can stall in silence. So each read asks
 * for the list's present version, and ends only once the copy has provably reached it. Failing that, it lists again.
 */
class Mirror<T extends { metadata: Metadata }> {
  private objects = new Map<string, T>();
  /** The copy has every change up to this version. */
  private version?: string;
  private misses = 0;
  /** How many reads are yet to list before one tries a watch again. */
  private listsLeft = 0;
  private reads = 0;
  /** How many reads had been asked for when the last successful update began. */
  private readsServed = 0;
  private readonly serialize = pLimit(1);

  constructor(
    private readonly kube: Kube,
    private readonly path: Path<T[]>,
    private readonly trim: (object: T) => T,
  ) {}

  /** Reads that queue up behind one update share the next. */
  read(signal: AbortSignal): Promise<Snapshot<T>> {
    const place = ++this.reads;
    const turn = this.serialize(async () => {
      signal.throwIfAborted();
      if (place > this.readsServed) {
        const { reads } = this;
        if (!(await this.catchUp(signal))) await this.list(signal);
        this.readsServed = reads;
      }
      const sorted = [...this.objects].sort(([a], [b]) => (a < b ? -1 : 1));
      return { items: sorted.map(([, object]) => object), resourceVersion: this.version };
    });
    return raceAbort(turn, signal);
  }

  private async list(signal: AbortSignal): Promise<void> {
    const { items, resourceVersion } = await this.kube.snapshot(this.path, signal, this.trim);
    this.objects = new Map(items.map((object) => [namespacedName(object), object]));
    this.version = resourceVersion;
  }

  /** Whether the copy has been brought up to date. */
  private async catchUp(signal: AbortSignal): Promise<boolean> {
    if (this.objects.size <= SMALL_LIST) return false;
    if (this.listsLeft > 0) {
      this.listsLeft -= 1;
      return false;
    }
    const wanted = await this.kube.readVersion(this.path, signal);
    // An etcd that has gone back in time has another history.
    if (!isAtLeast(wanted, this.version)) return false;
    try {
      for (let watches = 0; watches < WATCHES_PER_READ && !isAtLeast(this.version, wanted); watches++) {
        // An API server's cache learns of a version in which this kind did not change only when a list asks for it.
        if (watches > 0) await this.kube.readVersion(this.path, signal);
        await this.replay(wanted, signal);
      }
    } catch (error) {
      signal.throwIfAborted();
      // The server keeps changes for only a minute or so.
      if (hasStatus(error, 410)) return false;
    }
    const isCurrent = isAtLeast(this.version, wanted);
    this.misses = isCurrent ? 0 : this.misses + 1;
    if (this.misses >= MAX_MISSES) this.listsLeft = LISTS_BEFORE_RETRY;
    return isCurrent;
  }

  /** A watch gives its events in order and without gaps, so each vouches for all before it. */
  private async replay(until: string | undefined, signal: AbortSignal): Promise<void> {
    for await (const event of this.kube.replay(this.path, signal, this.version ?? '')) {
      if (event.type === 'DELETED') this.objects.delete(namespacedName(event.object));
      else if (event.type !== 'BOOKMARK') this.objects.set(namespacedName(event.object), this.trim(event.object));
      this.version = event.object.metadata.resourceVersion;
      if (isAtLeast(this.version, until)) return;
    }
  }
}

/** The versions of Kubernetes's own kinds are etcd's revisions. Anything else proves nothing. */
function isAtLeast(version = '', other = ''): boolean {
  return [version, other].every((each) => /^\d+$/.test(each)) && BigInt(version) >= BigInt(other);
}
