import type { ImmutableFields, KubeadmFields } from './cluster-record.js';

/** Apart from the record's schema, so that no command loads TypeBox. */

/** Undefined unless kwarm runs the control plane itself, and has applied it. */
export function findOwnControlPlane(applied?: ImmutableFields): KubeadmFields | undefined {
  return applied?.kind === 'eks' ? undefined : applied;
}

/** Who runs the control plane of a cluster that has been applied. */
export function getAppliedKind({ kind = 'kubeadm' }: ImmutableFields): NonNullable<ImmutableFields['kind']> {
  return kind;
}
