import type { AwsTask } from '../context.js';
import { modelGroup } from '../group/instance-group.js';
import { modelAddons } from './addons/addons.js';
import type { KubeadmModelContext } from './context.js';
import { modelFoundation } from './foundation.js';
import { modelServiceAccounts } from './iam/service-accounts.js';
import { modelInfrastructure } from './infrastructure.js';

/** What should exist on AWS. The engine adds every task that these depend on. */
export function modelKubeadmCluster(context: KubeadmModelContext): AwsTask[] {
  const trailing = { ...context, ...context.trailing };
  const infrastructure = modelInfrastructure(context);
  const lingering = context.facts.lingeringRoles.map((role) => infrastructure.identities[role]);
  const serviceAccounts = modelServiceAccounts(context, infrastructure);
  return [
    ...lingering.flatMap(({ profile, policies }) => [profile, ...policies]),
    ...serviceAccounts,
    ...modelAddons(trailing, infrastructure, serviceAccounts),
    ...context.groups.flatMap((group) => {
      const groupContext = group.role === 'ControlPlane' ? context : trailing;
      return modelGroup(groupContext, modelFoundation(groupContext, infrastructure, group), group);
    }),
  ];
}
