import { errorMessage } from '../../../api/errors.js';
import type { RolledBackPins } from '../../../api/formats/pins.js';
import { type DigestOptions, resolveDigests } from '../../assets/image-digests.js';
import type { ResolvedPins } from './record.js';

/** For a tag that has a digest already, and can keep it. */
const REFRESH_TIMEOUT_MS = 10_000;

type Digests = Record<string, string>;

export interface PinHistory {
  /** Those of the latest revision. */
  applied: Digests;
  rolledBack: RolledBackPins;
  /** Those of the revision that a rollback goes to. */
  restored?: Digests;
}

export interface PinnedDigests {
  resolved: Pick<ResolvedPins, 'digests' | 'rolledBackDigests'>;
  notices: string[];
}

interface DigestChoice {
  name: string;
  digest: string;
  rolledBack: string[];
  notice?: string;
}

/** The digest to pull for each tag of `pinDigests`: the tag's current one, unless a rollback says otherwise. */
export async function pinDigests(names: string[], history: PinHistory, options: DigestOptions): Promise<PinnedDigests> {
  const { applied, restored = {} } = history;
  const distinct = [...new Set(names)];
  const unknown = distinct.filter((name) => !(name in applied || name in restored));
  const [fresh, choices] = await Promise.all([
    unknown.length > 0 ? resolveDigests(unknown, options) : {},
    Promise.all(distinct.map((name) => refreshDigest(name, history, options))).then((all) => all.flat()),
  ]);
  return {
    resolved: {
      digests: { ...fresh, ...Object.fromEntries(choices.map(({ name, digest }) => [name, digest])) },
      rolledBackDigests: Object.fromEntries(
        choices.filter(({ rolledBack }) => rolledBack.length > 0).map(({ name, rolledBack }) => [name, rolledBack]),
      ),
    },
    notices: choices.flatMap(({ notice }) => notice ?? []),
  };
}

/** For a tag that has been resolved before. It never fails, so a broken registry blocks no unrelated update. */
async function refreshDigest(name: string, history: PinHistory, options: DigestOptions): Promise<DigestChoice[]> {
  const [applied, restored] = [history.applied[name], history.restored?.[name]];
  const rolledBack = history.rolledBack[name] ?? [];
  if (restored !== undefined) {
    const left = new Set([...rolledBack, applied ?? restored]);
    return [{ name, digest: restored, rolledBack: [...left].filter((digest) => digest !== restored) }];
  }
  if (applied === undefined) return [];

  const kept = (reason: string): DigestChoice[] => [
    { name, digest: applied, rolledBack, notice: `${name} stays at ${applied}. ${reason}` },
  ];
  const timeout = AbortSignal.timeout(REFRESH_TIMEOUT_MS);
  const signal = AbortSignal.any(options.signal ? [options.signal, timeout] : [timeout]);
  try {
    const { [name]: digest = applied } = await resolveDigests([name], { ...options, signal });
    if (!rolledBack.includes(digest)) return [{ name, digest, rolledBack: [] }];
    return kept(`The tag stands for ${digest}, which was rolled back; updates follow it once it moves again.`);
  } catch (error) {
    options.signal?.throwIfAborted();
    return kept(timeout.aborted ? 'Its registry did not answer in time.' : errorMessage(error));
  }
}
