import { fieldError, type Finding } from '../../../api/finding.js';
import { getAppliedKind } from '../../../api/formats/applied-kind.js';
import type { ImmutableFields } from '../../../api/formats/cluster-record.js';
import { throwOnErrors } from '../../../api/reading/document.js';
import type { ResolvedCluster } from '../../../api/resolved/cluster.js';
import { getPlanner } from '../planners.js';

/** No AWS resource would refuse these changes. The harm would show when the next instance starts. */
export function validateImmutableFields(
  cluster: ResolvedCluster,
  applied: ImmutableFields | undefined,
  wanted: ImmutableFields,
): void {
  if (applied) throwOnErrors([...checkImmutableFields(cluster, applied, wanted)]);
}

function* checkImmutableFields(
  cluster: ResolvedCluster,
  applied: ImmutableFields,
  wanted: ImmutableFields,
): Generator<Finding> {
  const { manifest } = cluster;
  if (getAppliedKind(applied) !== cluster.kind) {
    const message = `the cluster was made ${manifest.spec.eks ? 'without' : 'with'} this field, and who runs its control plane cannot change; put the Cluster back, and give the new one another name`;
    yield fieldError(manifest, 'eks', message);
    return;
  }
  if (applied.configBase !== wanted.configBase) {
    const message = `the cluster was made with ${applied.configBase}, which cannot change; set it to that`;
    yield fieldError(manifest, 'configBase', message);
  }
  yield* getPlanner(cluster).checkCommitments(manifest, applied, wanted);
}
