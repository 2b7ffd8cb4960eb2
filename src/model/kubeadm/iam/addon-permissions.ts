import { listAddons } from '../../../addons/list.js';
import { ADDONS_KEY } from '../../../api/formats/addon-status.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import type { Role } from '../../../api/settings/group.js';
import { permit, type Statement } from '../../../api/statements.js';
import { iamManagedPolicy } from '../../../aws/iam/managed-policy.js';
import { task } from '../../../engine/task.js';
import type { AwsTask, ModelContext } from '../../context.js';
import { compactStatements } from '../../iam/compact.js';
import { buildPolicy, configArn, s3Arn } from '../../iam/policy.js';
import { buildTags } from '../../tags.js';

/** The part of a role's inline policy that is for add-ons. */
export function inlineAddonPermissions(context: ModelContext<KubeadmCluster>, role: Role): Statement[] {
  return listAddons(context.cluster).flatMap((addon) =>
    addon.hasInlinePolicy ? (addon.permissions?.(context)[role] ?? []) : [],
  );
}

/** What the other add-ons need of a role, by the add-on's name. */
export function listAddonPolicies(context: ModelContext<KubeadmCluster>, role: Role): Map<string, Statement[]> {
  return new Map(
    listAddons(context.cluster).flatMap((addon) => {
      const statements = addon.hasInlinePolicy ? [] : (addon.permissions?.(context)[role] ?? []);
      return statements.length > 0 ? [[addon.name, compactStatements(statements)] as const] : [];
    }),
  );
}

/** A managed policy has a limit of its own, and so takes no room from the role's inline policies or the user's. */
export function modelAddonPolicies(context: ModelContext<KubeadmCluster>, role: Role, roleTask: AwsTask): AwsTask[] {
  return [...listAddonPolicies(context, role)].map(([addon, statements]) => {
    const name = `${addon}.${roleTask.name}`;
    const fields = { PolicyDocument: buildPolicy(statements), Tags: buildTags(context, name) };
    return task(iamManagedPolicy, name, (read) => ({ Role: read.link(roleTask), ...fields }));
  });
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
