import { type Finding, isWithinField } from '../finding.js';
import type { Manifests } from '../manifest.js';
import { getClusterKind, type ResolvedManifests } from '../resolved/resolve.js';
import { checkArtifactList } from './artifacts.js';
import { checkAssets } from './assets.js';
import { checkContainerd } from './containerd.js';
import { checkGroup } from './group.js';
import { checkAdditionalPolicies } from './iam.js';
import { getKindChecks } from './kinds.js';
import { checkTags } from './labels.js';
import { checkMachine } from './machine.js';
import { checkPlanSize } from './plan-size.js';
import { checkSshCredential } from './ssh.js';
import { checkImageList, checkWorkloadSelectors } from './warm-pool.js';
import { checkWarmUpList } from './warm-ups.js';

/** Runs the checks that the schema cannot express. */
export function* checkManifests(manifests: Manifests, resolved: ResolvedManifests): Generator<Finding> {
  const { cluster, groups } = manifests;
  const kindChecks = getKindChecks(resolved.cluster.kind);
  yield* checkAssets(cluster);
  yield* checkAdditionalPolicies(cluster);
  yield* checkMachine(manifests);
  yield* checkPlanSize(manifests);
  yield* checkSshCredential(manifests);
  for (const manifest of [cluster, ...groups]) {
    yield* checkTags(manifest);
    yield* checkImageList(manifest);
    yield* checkWorkloadSelectors(manifest);
    yield* checkArtifactList(manifest);
    yield* checkWarmUpList(manifest);
    yield* checkContainerd(manifest);
  }
  for (const group of resolved.groups) {
    yield* checkGroup(resolved.cluster, group);
    if (group.manifest.spec.image) yield* kindChecks.checkImageName(group, group.image);
  }
  yield* kindChecks.checkManifests(manifests, resolved);
}

/** Whether the manifests hold every group that a plan needs. */
export function checkCompleteness(manifests: Manifests): Iterable<Finding> {
  return getKindChecks(getClusterKind(manifests.cluster)).checkCompleteness(manifests);
}

/** Adds an error for each field that the kind of control plane does not take, in place of all else found in that field. */
export function withRefusals(manifests: Manifests, found: Finding[]): Finding[] {
  const refusals = [...getKindChecks(getClusterKind(manifests.cluster)).refuseFields(manifests, found)];
  return [...refusals, ...found.filter((finding) => !refusals.some((refusal) => isWithinField(finding, refusal)))];
}
