import { listAddons } from '../../../addons/list.js';
import { ADDONS_KEY } from '../../../api/formats/addon-status.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import type { Role } from '../../../api/settings/group.js';
import { permit, type Statement } from '../../../api/statements.js';
import type { ModelContext } from '../../context.js';
import { configArn, s3Arn } from '../../iam/policy.js';

/** What a role needs for the add-ons that are on. */
export function addonPermissions(context: ModelContext<KubeadmCluster>, role: Role): Statement[] {
  return listAddons(context.cluster).flatMap((addon) => addon.permissions?.(context)[role] ?? []);
}

/** What the controller needs in order to install them. */
export function chartPermission(context: ModelContext<KubeadmCluster>): Statement {
  const { addons, assets } = context.cluster;
  // With a file mirror every chart comes from there, and the role may read that already.
  const charts = assets.fileRepository
    ? []
    : addons.helmCharts.map(({ url }) => url).filter((url) => url.startsWith('s3://'));
  const chartArns = [...new Set(charts)].sort().map((url) => s3Arn(context, url));
  return permit(['s3:GetObject'], [configArn(context, ADDONS_KEY), ...chartArns]);
}
