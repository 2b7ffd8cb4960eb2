import type { Role } from '../../api/settings/group.js';
import type { Statement } from '../../api/statements.js';
import type { ModelContext } from '../../model/context.js';
import { fillsEcrCaches } from '../../model/iam/permissions.js';
import { iamRoleName } from '../../model/names.js';

/** `more` is what the kind of control plane adds to the role's policy. */
export function ecrCacheNotices(modelContext: ModelContext, role: Role, more: Statement[]): string[] {
  if (fillsEcrCaches(modelContext, role, more)) return [];
  return [
    `The manifests name more ECR repositories than the policy of ${iamRoleName(modelContext.cluster, role)} can list. If some are in a pull-through cache, allow ecr:CreateRepository and ecr:BatchImportUpstreamImage on them through externalPolicies.`,
  ];
}
