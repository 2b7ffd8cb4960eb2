import { hash } from 'node:crypto';
import pLimit from 'p-limit';
import { raceAbort } from '../../../api/abort.js';
import { locateArtifacts } from '../../../api/checks/artifacts.js';
import { errorMessage, KwarmError, rethrowIfFatal } from '../../../api/errors.js';
import type { ArtifactListing } from '../../../api/formats/artifact-listing.js';
import type { ContentArtifact, PublishedContent } from '../../../api/formats/warm-content.js';
import { listingKey } from '../../../api/names.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import type { ResolvedManifests } from '../../../api/resolved/resolve.js';
import { formatSelection, type Selection } from '../../../api/settings/warm-content.js';
import { parseSource, shortenHash } from '../../../api/values/artifact-source.js';
import type { S3Folder } from '../../../clients/aws/s3-folder.js';
import { withTimeout } from '../../../clients/clock.js';
import type { ArtifactFact, ListedArtifact } from '../../../model/context.js';
import { reportLookup } from '../../artifacts/findings.js';
import { type CommitChooser, listHttpsFile, listSource, type SourceAccess } from '../../artifacts/listing.js';
import { sumFileSizes } from '../../artifacts/listing.js';
import type { PinHistory } from './digests.js';
import type { ResolvedPins } from './record.js';

export interface ArtifactScope extends SourceAccess {
  configBase: S3Folder;
  publishedContent: Map<string, PublishedContent>;
  history: PinHistory;
  skipChecks: boolean;
}

export interface PinnedArtifacts {
  facts: Map<string, ArtifactFact>;
  resolved: Pick<ResolvedPins, 'artifacts' | 'rolledBackCommits'>;
  notices: string[];
}

interface Resolution {
  fact: ArtifactFact;
  notices: string[];
}

const CONCURRENT_SOURCES = 8;
/** For a source that has a version already, and can keep it. */
const REFRESH_TIMEOUT_MS = 30_000;
const TOO_LATE = 'it did not answer in time';

/** Resolves each distinct selection of the groups to a listing. All failures are reported together. */
export async function pinArtifacts(
  { cluster, groups }: ResolvedManifests,
  scope: ArtifactScope,
): Promise<PinnedArtifacts> {
  const located = groups.flatMap((group) => (group.warmPool ? locateArtifacts(cluster.manifest, group.manifest) : []));
  const distinct = new Map(located.map((each) => [formatSelection(each.artifact), each]));
  const onFailure = { signal: scope.signal, advice: ' (--skip-checks applies the rest)' };
  const results = await pLimit(CONCURRENT_SOURCES).map(distinct, async ([name, each]) => {
    const { found, findings } = await reportLookup(each, resolveSelection(each.artifact, scope), onFailure);
    return { name, fact: found?.fact ?? ({ kind: 'skipped' } as const), findings };
  });
  const notices = throwOnErrors(results.flatMap(({ findings }) => findings));
  const listed = results.flatMap(({ name, fact }) => (fact.kind === 'listed' ? [[name, fact] as const] : []));
  const rolledBack = listed.map(([name, fact]) => [name, listRolledBack(name, fact, scope.history)] as const);
  return {
    facts: new Map(results.map(({ name, fact }) => [name, fact])),
    resolved: {
      artifacts: Object.fromEntries(listed.map(([name, fact]) => [name, getPin(fact)])),
      rolledBackCommits: Object.fromEntries(rolledBack.filter(([, commits]) => commits.length > 0)),
    },
    notices,
  };
}

/** A source that has a published version never fails, so that a broken one blocks no unrelated update. */
async function resolveSelection(selection: Selection, scope: ArtifactScope): Promise<Resolution> {
  const name = formatSelection(selection);
  const published = [...scope.publishedContent.values()]
    .flatMap(({ artifacts = [] }) => artifacts)
    .find((each) => formatSelection(each) === name);
  const isFixed = parseSource(selection.source).kind === 'https';
  if (published && isFixed) return { fact: toFact(listHttpsFile(selection, published.bytes).listing), notices: [] };

  const list = (signal = scope.signal ?? new AbortController().signal): Promise<Resolution> =>
    raceAbort(listAnew(selection, { ...scope, signal }), signal);
  try {
    return await (published ? withTimeout(scope, REFRESH_TIMEOUT_MS, new Error(TOO_LATE), list) : list());
  } catch (error) {
    rethrowIfFatal(scope, error);
    const reason = errorMessage(error);
    const kept = published && (await readPublishedListing(published, scope.configBase));
    if (kept)
      return { fact: kept, notices: [`stays at ${shortenHash(getPin(kept))}, as it cannot be resolved: ${reason}`] };
    if (!scope.skipChecks) throw new KwarmError(reason, { cause: error });
    if (isFixed) return { fact: toFact(listHttpsFile(selection).listing), notices: [reason] };
    return { fact: { kind: 'skipped' }, notices: [`is left out, and its path keeps what it has: ${reason}`] };
  }
}

async function listAnew(selection: Selection, scope: ArtifactScope): Promise<Resolution> {
  rejectOwnObjects(selection, scope.configBase);
  const name = formatSelection(selection);
  const [applied, restored] = [scope.history.applied[name], scope.history.restored?.[name]];
  const remarks: string[] = [];
  const chooseCommit: CommitChooser = async (resolve) => {
    if (restored) return restored;
    const commit = await resolve();
    if (!applied || !scope.history.rolledBack[name]?.includes(commit)) return commit;
    remarks.push(
      `stays at ${shortenHash(applied)}, as ${shortenHash(commit)} was rolled back; updates follow its next commit`,
    );
    return applied;
  };
  const { listing, notices } = await listSource(selection, scope, chooseCommit);
  const fact = toFact(listing);
  if (listing.origin.kind === 's3' && restored && restored !== getPin(fact))
    remarks.push(
      'its objects have changed since that revision, which a rollback cannot undo; nodes get the present ones',
    );
  return { fact, notices: [...notices, ...remarks] };
}

/** Such a source would give the cluster's keys to every pod that mounts it, and would change with each update. */
function rejectOwnObjects({ source }: Selection, { url }: S3Folder): void {
  if (source.endsWith('/') && `${url}/`.startsWith(source))
    throw new KwarmError(`it holds the cluster's configBase, ${url}; name a folder beside that`);
}

/** Undefined where it is lost or damaged. */
async function readPublishedListing(
  published: ContentArtifact,
  configBase: S3Folder,
): Promise<ListedArtifact | undefined> {
  const { version, commit, files, bytes } = published;
  const { text = '' } = (await configBase.read(listingKey(version))) ?? {};
  if (hash('sha256', text) !== version) return undefined;
  return { kind: 'listed', listing: text, summary: { version, commit, files, bytes } };
}

function toFact(listing: ArtifactListing): ListedArtifact {
  const { origin, files } = listing;
  const text = JSON.stringify(listing);
  const commit = origin.kind === 'hub' ? origin.commit : undefined;
  const summary = { version: hash('sha256', text), commit, files: files.length, bytes: sumFileSizes(listing) };
  return { kind: 'listed', listing: text, summary };
}

function getPin({ summary }: ListedArtifact): string {
  return summary.commit ?? summary.version;
}

/** The commits that updates do not return to. They are forgotten once the revision has moved on. */
function listRolledBack(name: string, { summary: { commit } }: ListedArtifact, history: PinHistory): string[] {
  const [applied = commit, earlier = []] = [history.applied[name], history.rolledBack[name]];
  if (commit === undefined || applied === undefined) return [];
  if (history.restored?.[name] === undefined) return commit === applied ? earlier : [];
  return [...new Set([...earlier, applied])].filter((each) => each !== commit);
}
