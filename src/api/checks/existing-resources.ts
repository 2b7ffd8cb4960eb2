import { fieldError, type Finding, fieldNotice } from '../finding.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import { type GroupRole, getGroupRole, isBastion } from '../settings/group.js';

/** Security groups and instance profiles of the user's, which kwarm uses and never changes. */

const SECURITY_GROUPS = { byDefault: 5, atMost: 16 };

const POLICY_KEYS: Record<GroupRole, string[]> = {
  ControlPlane: ['master', 'control-plane'],
  Node: ['node'],
  Bastion: ['bastion'],
};

export function* checkSecurityGroups(group: InstanceGroup): Generator<Finding> {
  const { securityGroupOverride: override, additionalSecurityGroups = [] } = group.spec;
  const count = new Set([override, ...additionalSecurityGroups]).size;
  if (count > SECURITY_GROUPS.atMost) {
    yield fieldError(
      group,
      'additionalSecurityGroups',
      `makes ${count} groups, and AWS allows ${SECURITY_GROUPS.atMost} at most; remove some`,
    );
  } else if (count > SECURITY_GROUPS.byDefault) {
    yield fieldNotice(
      group,
      'additionalSecurityGroups',
      `makes ${count} groups, and launches fail unless the account's quota of ${SECURITY_GROUPS.byDefault} has been raised`,
    );
  }
}

export function* checkProfile({ spec }: Cluster, group: InstanceGroup): Generator<Finding> {
  if (!group.spec.iam?.profile) return;
  const policyKeys = POLICY_KEYS[getGroupRole(group)];
  const unapplied = [
    ...(['additionalPolicies', 'externalPolicies'] as const).filter((field) =>
      policyKeys.some((key) => key in (spec[field] ?? {})),
    ),
    ...(spec.iam?.permissionsBoundary ? ['iam.permissionsBoundary'] : []),
  ];
  const messages = [
    ...(isBastion(group) ? [] : [`its role needs what \`kwarm get policy ${group.metadata.name}\` prints`]),
    ...(unapplied.length > 0 ? [`kwarm does not apply the Cluster's ${unapplied.join(' or ')} to it`] : []),
  ];
  if (messages.length > 0) yield fieldNotice(group, 'iam.profile', messages.join('; '));
}
