import { AUTOSCALED } from '../../api/names.js';
import { isNodeGroup, type NodeGroup } from '../../api/resolved/group.js';
import { UNKNOWN } from '../../engine/values.js';
import { modelAgentLaunch } from '../agent-launch.js';
import { modelConfigBase } from '../config-base.js';
import type { AwsTask } from '../context.js';
import type { Foundation } from '../foundation.js';
import { modelGroup } from '../group/instance-group.js';
import { modelIdentity } from '../iam/identity.js';
import { modelSshKey } from '../ssh-key.js';
import { modelProfileEntries, modelRoleEntry } from './access-entries.js';
import type { EksModelContext } from './context.js';
import { buildEksNodeConfig } from './node-config.js';
import { listManagedPolicies, nodePermissions } from './permissions.js';
import { buildNodeadmParts } from './user-data.js';

/** What should exist on AWS: only what the groups need. The engine adds every task that these depend on. */
export function modelEksCluster(context: EksModelContext): AwsTask[] {
  const { cluster, groups, facts } = context;
  const configBase = modelConfigBase(context);
  const sshKey = modelSshKey(context);
  const { role, profile, policies } = modelIdentity(
    context,
    'Node',
    nodePermissions(context),
    listManagedPolicies(context),
  );
  const roleAccess = [...policies, modelRoleEntry(context, role)];
  const profileEntries = modelProfileEntries(context);

  const modelFoundation = (group: NodeGroup): Foundation => {
    const { parts, dropIns } = buildNodeadmParts(context, group);
    return {
      subnets: group.subnets.map(({ name }) => name),
      securityGroups: [cluster.described?.securityGroup ?? UNKNOWN],
      profile,
      sshKey,
      targetGroups: [],
      tags: {},
      autoscalerTags: { ...AUTOSCALED, [`k8s.io/cluster-autoscaler/${cluster.eksName}`]: 'owned' },
      after: group.customProfile ? profileEntries : roleAccess,
      bootstrap: modelAgentLaunch(context, group, {
        agent: 'eks-agent',
        configBase,
        policies,
        dropIns,
        buildConfig: () => buildEksNodeConfig(context, group),
      }),
      userDataParts: parts,
    };
  };

  return [
    // It holds the lock and the copy of the state, so it outlives the last group.
    ...(configBase.bucket ? [configBase.bucket] : []),
    ...(facts.isRoleInUse ? [profile, ...roleAccess] : []),
    ...profileEntries,
    ...groups.filter(isNodeGroup).flatMap((group) => modelGroup(context, modelFoundation(group), group)),
  ];
}
