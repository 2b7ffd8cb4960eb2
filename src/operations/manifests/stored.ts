import { isDeepStrictEqual } from 'node:util';
import { checkViability } from '../../api/checks/viability.js';
import { KwarmError } from '../../api/errors.js';
import type { Finding } from '../../api/finding.js';
import { type AnyManifest, CLUSTER_LABEL, isCluster, type Manifests, formatManifestTitle } from '../../api/manifest.js';
import { resolveClusterName, type Draft, mayHoldCluster, type LoadedManifests } from '../../api/reading/load.js';
import { formatSuggestion } from '../../api/reading/suggest.js';
import { isControlPlane } from '../../api/settings/group.js';
import { listClusterNames } from '../../state/cluster-state.js';
import { openStore } from '../../state/open-store.js';
import { type ClusterOptions, notify, openCluster } from '../options.js';
import { createWaitContext } from '../wait-context.js';
import {
  validateDraft,
  validateAsApplied,
  toDraft,
  parseStoredManifests,
  type StoredManifest,
  getStoredTitle,
} from './load.js';

/** Reading and changing the manifests in the state store. Nothing here touches the cluster's AWS resources. */

export interface SaveOptions extends ClusterOptions {
  /** `create` refuses what exists, `replace` what does not, and `either` nothing. */
  mode: 'create' | 'replace' | 'either';
  /** For an edit: the manifest as it was when the edit began. */
  basedOn?: StoredManifest;
}

export interface SaveResult {
  cluster: string;
  hasGroups: boolean;
  manifests: { title: string; outcome: 'created' | 'replaced' | 'unchanged' }[];
}

/** Stores all of a draft, or none of it. */
export async function saveManifests(draft: Draft, options: SaveOptions): Promise<SaveResult> {
  const name = resolveClusterName(draft, options.name);
  const state = await openCluster({ ...options, name });
  let before: StoredManifest[] = [];
  let notices: string[] = [];
  let hasGroups = false;
  const merge = (stored: StoredManifest[]): StoredManifest[] => {
    options.signal?.throwIfAborted();
    const merged = mergeDraft(draft, stored, options);
    [before, notices, hasGroups] = [stored, merged.notices, merged.groups.length > 0];
    return toStored(merged);
  };
  const isNew = mayHoldCluster(draft) && !(await state.find());
  if (isNew) await state.create(merge([]));
  else await state.update((record) => ({ ...record, manifests: merge(record.manifests) }));

  notify(options, notices);
  const manifests = draft.manifests.map((manifest) => {
    const old = before.find((each) => getStoredTitle(each) === formatManifestTitle(manifest));
    const same = isDeepStrictEqual(old, withClusterLabel(manifest, name));
    return {
      title: formatManifestTitle(manifest),
      outcome: !old ? 'created' : same ? 'unchanged' : 'replaced',
    } as const;
  });
  return { cluster: name, hasGroups, manifests };
}

export async function readManifests(options: ClusterOptions): Promise<Manifests> {
  const { cluster, groups, sshCredential } = validateDraft(
    toDraft((await (await openCluster(options)).read()).manifests),
  );
  return { cluster, groups, sshCredential };
}

export async function listClusters(options: ClusterOptions): Promise<string[]> {
  return listClusterNames(await openStore(options.state, createWaitContext(options)));
}

/** Without `confirmed`, only checks that the groups can go. Returns the cluster's name. */
export async function removeGroups(names: string[], confirmed: boolean, options: ClusterOptions): Promise<string> {
  const state = await openCluster(options);
  const without = (stored: StoredManifest[]): StoredManifest[] => {
    const manifests = validateDraft(toDraft(stored));
    const leaving = names.map((name) => findGroup(manifests, name));
    const rest = toStored({ ...manifests, groups: manifests.groups.filter((group) => !leaving.includes(group)) });
    if (leaving.some(isControlPlane)) validateAsApplied(toDraft(rest));
    return rest;
  };
  if (confirmed) await state.update((record) => ({ ...record, manifests: without(record.manifests) }));
  else without((await state.read()).manifests);
  return state.name;
}

export function findGroup({ cluster, groups }: Manifests, name: string): Manifests['groups'][number] {
  const group = groups.find(({ metadata }) => metadata.name === name);
  if (group) return group;
  const names = groups.map(({ metadata }) => metadata.name);
  const advice = names.length > 0 ? formatSuggestion(name, names) : 'it has none yet';
  throw new KwarmError(`Cluster ${cluster.metadata.name} has no instance group ${JSON.stringify(name)}; ${advice}`);
}

/** The draft, with the stored manifests that it does not replace. */
export function overlayDraft(draft: Draft, stored: StoredManifest[]): Draft {
  const titles = new Set(draft.manifests.map(formatManifestTitle));
  const kept = toDraft(stored.filter((each) => !titles.has(getStoredTitle(each))));
  return {
    manifests: [...kept.manifests, ...draft.manifests],
    findings: [...kept.findings, ...draft.findings],
    problems: draft.problems,
  };
}

export function toStored({ cluster, groups, sshCredential }: Manifests): StoredManifest[] {
  return [cluster, ...groups, ...(sshCredential ? [sshCredential] : [])].map((manifest) =>
    withClusterLabel(manifest, cluster.metadata.name),
  );
}

function mergeDraft(draft: Draft, stored: StoredManifest[], { mode, basedOn }: SaveOptions): LoadedManifests {
  const byTitle = new Map(stored.map((each) => [getStoredTitle(each), each]));
  if (basedOn && !isDeepStrictEqual(byTitle.get(getStoredTitle(basedOn)), basedOn)) {
    throw new KwarmError(
      `Someone else has changed ${getStoredTitle(basedOn)} since you opened it. Nothing was stored.`,
    );
  }
  const modeErrors = draft.manifests.flatMap((manifest) => {
    const exists = byTitle.has(formatManifestTitle(manifest));
    if (mode !== (exists ? 'create' : 'replace')) return [];
    const advice = exists
      ? 'exists already; change it with `kwarm replace -f`'
      : 'does not exist; add --force to create it';
    return [
      {
        severity: 'error' as const,
        manifest,
        path: ['metadata', 'name'],
        message: `${formatManifestTitle(manifest)} ${advice}`,
      },
    ];
  });
  const merged = overlayDraft({ ...draft, findings: [...draft.findings, ...modeErrors] }, stored);
  return validateDraft(merged, [
    (manifests, resolved) => excuseOldErrors(checkViability(manifests, resolved), draft, stored),
  ]);
}

/**
 * An error that another stored manifest already had is only a notice. Otherwise two invalid manifests would each block
 * the fix of the other.
 */
function excuseOldErrors(findings: Iterable<Finding>, draft: Draft, stored: StoredManifest[]): Finding[] {
  const before = parseStoredManifests(stored);
  const key = ({ manifest, path }: Finding): string => JSON.stringify([getStoredTitle({ ...manifest }), path]);
  const known = new Set(
    before ? [...checkViability(before)].filter(({ severity }) => severity === 'error').map(key) : [],
  );
  return [...findings].map((finding) =>
    known.has(key(finding)) && !draft.manifests.some((edited) => edited === finding.manifest)
      ? { ...finding, severity: 'notice' }
      : finding,
  );
}

function withClusterLabel(manifest: AnyManifest, cluster: string): AnyManifest {
  if (isCluster(manifest)) return manifest;
  const { metadata } = manifest;
  return { ...manifest, metadata: { ...metadata, labels: { ...metadata.labels, [CLUSTER_LABEL]: cluster } } };
}
