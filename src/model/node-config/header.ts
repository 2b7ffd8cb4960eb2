import type { NodeConfig } from '../../api/formats/node-config.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import type { ModelContext } from '../context.js';

type Header = Pick<
  NodeConfig,
  'ClusterName' | 'EnableLifecycleHook' | 'clusterId' | 'region' | 'configBase' | 'instanceGroup' | 'autoScalingGroup'
>;

/** Whose node config it is. */
export function buildHeader({ cluster, facts }: ModelContext, group: ResolvedGroup): Header {
  return {
    ClusterName: cluster.name,
    EnableLifecycleHook: group.warmPool?.enableLifecycleHook || undefined,
    clusterId: facts.clusterId,
    region: cluster.region,
    configBase: facts.configBase,
    instanceGroup: group.name,
    autoScalingGroup: group.autoScalingGroup,
  };
}
