import { checkManifests, withRefusals } from '../checks/manifests.js';
import { KwarmError } from '../errors.js';
import { type Finding, followsFrom, type Problem } from '../finding.js';
import { type AnyManifest, byName, CLUSTER_LABEL, isCluster, isGroup, isSshCredential } from '../manifest.js';
import { type Manifests, formatManifestTitle } from '../manifest.js';
import { type AnyCluster, type ResolvedManifests, resolveManifests } from '../resolved/resolve.js';
import { parseDocuments, throwOnErrors, type Source } from './document.js';
import { checkSchema } from './schema-check.js';
import { fillZones } from './subnet-zones.js';

/**
 * The parsed contents of some files. Errors are collected here, to be reported together with those found across
 * objects.
 */
export interface Draft {
  manifests: AnyManifest[];
  findings: Finding[];
  problems: Problem[];
}

export interface LoadedManifests extends Manifests {
  /** Without what only AWS can say. */
  resolved: ResolvedManifests<AnyCluster>;
  notices: string[];
}

/** A check across objects that lives outside this folder. */
export type ManifestsCheck = (manifests: Manifests, resolved: ResolvedManifests<AnyCluster>) => Iterable<Finding>;

export function readDraft(sources: Source[]): Draft {
  const parsed = sources.map(parseDocuments);
  const draft = createDraft(parsed.flatMap(({ values }) => values));
  draft.problems = parsed.flatMap(({ problems }) => problems);
  if (draft.manifests.length === 0) {
    throwOnErrors(draft.findings, draft.problems);
    throw new KwarmError(
      `${sources.map(({ name }) => name).join(', ')}: no manifest found; expected a Cluster or an InstanceGroup`,
    );
  }
  return draft;
}

export function createDraft(values: Record<string, unknown>[]): Draft {
  const results = values.map((value) => checkSchema(fillZones(value)));
  const findings = results.flatMap((result) => result.findings);
  const manifests = results.flatMap(({ manifest }) => manifest ?? []);
  return { manifests, findings, problems: [] };
}

/** The name of the one cluster that the draft is about. */
export function resolveClusterName(draft: Draft, given?: string): string {
  const clusters = draft.manifests.filter(isCluster);
  const names = [
    ...new Set((clusters.length > 0 ? clusters : draft.manifests).flatMap((each) => getOwnerCluster(each) ?? [])),
  ];
  const [name = given, other] = names;
  if (given !== undefined && name !== given && other === undefined) {
    throw new KwarmError(
      `The manifests are for cluster ${name ?? ''}, but --name or KWARM_CLUSTER_NAME says ${given}. Make them agree.`,
    );
  }
  if (name !== undefined && other === undefined) return name;
  throwOnErrors(draft.findings, draft.problems);
  throw new KwarmError(
    other === undefined
      ? `The instance groups name no cluster. Give them the label ${CLUSTER_LABEL}, or pass --name.`
      : `The manifests are for several clusters (${names.join(', ')}). Give one cluster's at a time.`,
  );
}

/** Joins a draft into one cluster's manifests and checks them together. Throws every error at once. */
export function assembleManifests(draft: Draft, checks: ManifestsCheck[] = []): LoadedManifests {
  const cluster = draft.manifests.find(isCluster);
  if (!cluster) {
    throwOnErrors(draft.findings, draft.problems);
    throw new KwarmError('The manifests hold no Cluster. Pass its file too, with another -f.');
  }
  const name = resolveClusterName(draft);
  const groups = draft.manifests.filter(isGroup).sort(byName);
  const findings = [...draft.findings, ...draft.manifests.filter(isCluster).slice(1).map(duplicateError)];
  const [sshCredential, ...more] = draft.manifests.filter(isSshCredential);
  for (const manifest of more) {
    const message = 'is a second SSHCredential, and an instance takes one key pair; keep one';
    findings.push({ severity: 'error', manifest, path: ['metadata', 'name'], message });
  }
  for (const [index, manifest] of [...groups, ...(sshCredential ? [sshCredential] : [])].entries()) {
    const owner = getOwnerCluster(manifest) ?? name;
    if (owner !== name) {
      const message = `names the cluster ${owner}, but the Cluster is ${name}; make them agree`;
      findings.push({ severity: 'error', manifest, path: ['metadata', 'labels', CLUSTER_LABEL], message });
    } else if (isGroup(manifest) && groups[index - 1]?.metadata.name === manifest.metadata.name) {
      findings.push(duplicateError(manifest));
    }
  }
  const manifests = { cluster, groups, sshCredential };
  const resolved = resolveManifests(manifests);
  const across = [checkManifests, ...checks]
    .flatMap((check) => [...check(manifests, resolved)])
    .filter((finding) => !draft.findings.some((earlier) => followsFrom(finding, earlier)));
  const notices = throwOnErrors(withRefusals(manifests, [...findings, ...across]), draft.problems);
  return { ...manifests, resolved, notices };
}

export function isDraftValid({ findings, problems }: Draft): boolean {
  return problems.length === 0 && findings.every(({ severity }) => severity !== 'error');
}

/** A draft with errors may have lost its Cluster to them. */
export function mayHoldCluster(draft: Draft): boolean {
  return draft.manifests.some(isCluster) || !isDraftValid(draft);
}

function getOwnerCluster(manifest: AnyManifest): string | undefined {
  return isCluster(manifest) ? manifest.metadata.name : manifest.metadata.labels?.[CLUSTER_LABEL];
}

function duplicateError(manifest: AnyManifest): Finding {
  const message = `${formatManifestTitle(manifest)} is defined twice; remove or rename one`;
  return { severity: 'error', manifest, path: ['metadata', 'name'], message };
}
