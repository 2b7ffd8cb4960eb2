import type { ResolvedCluster } from '../resolved/cluster.js';
import { eksChecks } from './eks/checks.js';
import type { KindChecks } from './kind-checks.js';
import { kubeadmChecks } from './kubeadm/checks.js';

const CHECKS: Record<ResolvedCluster['kind'], KindChecks> = { kubeadm: kubeadmChecks, eks: eksChecks };

export function getKindChecks(kind: ResolvedCluster['kind']): KindChecks {
  return CHECKS[kind];
}
