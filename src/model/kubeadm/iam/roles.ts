import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import type { GroupRole, Role } from '../../../api/settings/group.js';
import type { Statement } from '../../../api/statements.js';
import type { ModelContext } from '../../context.js';
import { denyPrivateObjects } from '../../iam/denials.js';
import { instancePermissions } from '../../iam/permissions.js';
import { chartPermission, inlineAddonPermissions } from './addon-permissions.js';
import { controlPlanePermissions } from './control-plane-permissions.js';
import { controllerPermissions } from './controller-permissions.js';

/** A role's inline policy. */
export function rolePermissions(context: ModelContext<KubeadmCluster>, role: GroupRole): Statement[] {
  // A bastion runs nothing of kwarm's.
  if (role === 'Bastion') return [denyPrivateObjects(context, 'other')];
  return instancePermissions(context, role, kubeadmPermissions(context, role));
}

/** What a role needs beyond the agent's own permissions. */
export function kubeadmPermissions(context: ModelContext<KubeadmCluster>, role: Role): Statement[] {
  const own = role === 'Node' ? [] : [controlPlanePermissions, controllerPermissions, chartPermission];
  return [...own.flatMap((each) => each(context)), ...inlineAddonPermissions(context, role)];
}
