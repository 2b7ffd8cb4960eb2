import type { ResolvedCluster } from '../../api/resolved/cluster.js';
import { eksPlanner } from './eks/planner.js';
import { kubeadmPlanner } from './kubeadm/planner.js';
import type { Planner } from './planner.js';

const PLANNERS: Record<ResolvedCluster['kind'], Planner> = { eks: eksPlanner, kubeadm: kubeadmPlanner };

export function getPlanner<C extends ResolvedCluster>({ kind }: C): Planner<C> {
  return PLANNERS[kind] as Planner<C>;
}
