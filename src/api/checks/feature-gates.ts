import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { Manifest, Manifests } from '../manifest.js';
import { suggest } from '../reading/suggest.js';
import { parseMinorVersion } from '../settings/cluster.js';
import { ADDED, isPermanentlyOn, LOCKED_OFF, LOCKED_ON, REMOVED } from '../settings/feature-gate-history.js';
import { isBastion } from '../settings/group.js';

type Gates = Record<string, boolean | string>;

const KNOWN = [...new Set([ADDED, LOCKED_ON, LOCKED_OFF, REMOVED].flatMap((history) => [...history.keys()]))];

/** Gates that this release's kubelet would exit on, which would show only as nodes are replaced. */
export function* checkKubeletGates(version: string, { cluster, groups }: Manifests): Generator<Finding> {
  for (const manifest of [cluster, ...groups.filter((each) => !isBastion(each))])
    yield* checkGates(version, manifest, 'kubelet', manifest.spec.kubelet?.featureGates);
}

export function* checkGates(
  version: string,
  manifest: Manifest,
  section: string,
  gates: Gates = {},
): Generator<Finding> {
  const release = `Kubernetes ${version}`;
  const outcome = `${section === 'masterKubelet' ? 'kubelet' : section} would not start`;
  for (const [name, value] of Object.entries(gates)) {
    const path = [section, 'featureGates', name];
    const [locks, state] = String(value) === 'true' ? [LOCKED_OFF, 'off'] : [LOCKED_ON, 'on'];
    const added = ADDED.get(name) ?? 0;
    if (isPermanentlyOn(name, value)) {
      yield fieldNotice(manifest, path, 'is ignored: the feature is always on, and Kubernetes no longer has its gate');
    } else if (hasReached(version, REMOVED.get(name))) {
      yield fieldError(
        manifest,
        path,
        `${release} no longer has this feature gate, and ${outcome}; remove it, as the release has settled the matter`,
      );
    } else if (hasReached(version, locks.get(name))) {
      yield fieldError(manifest, path, `${release} has this feature gate locked ${state}, and ${outcome}; remove it`);
    } else if (added > parseMinorVersion(version)) {
      // A patch release sometimes gains a gate, so this is not certain.
      yield fieldNotice(manifest, path, `came with Kubernetes 1.${added}; if ${release} lacks it, ${outcome}`);
    } else if (!KNOWN.includes(name)) {
      const likely = suggest(name, KNOWN);
      const remedy = likely ? `did you mean "${likely}"?` : 'check its name';
      yield fieldNotice(
        manifest,
        path,
        `kwarm does not know this gate, and if ${release} lacks it, ${outcome}; ${remedy}`,
      );
    }
  }
}

/** A pre-release may not have its minor release's changes yet. */
export function hasReached(version: string, minor = Infinity): boolean {
  return parseMinorVersion(version) - Number(version.includes('-')) >= minor;
}
