import { TAGS } from './names.js';
import type { ResolvedCluster } from './resolved/cluster.js';

/** Types and builders for the statements of IAM policies. */

export type Condition = Record<string, Record<string, string | string[]>>;

export interface Statement {
  Effect: 'Allow' | 'Deny';
  Action: string | string[];
  Resource?: string | string[];
  Principal?: Record<string, string>;
  Condition?: Condition;
}

/** Whose resources a statement speaks of. */
export interface PolicyScope {
  cluster: ResolvedCluster;
  facts: { account: string; clusterId: string };
}

export function permit(Action: string[], Resource: string | string[], Condition?: Condition): Statement {
  return { Effect: 'Allow', Action, Resource, Condition };
}

/** `names` are separated by white space. */
export function actions(service: string, names: string): string[] {
  return names.split(/\s+/).map((name) => `${service}:${name}`);
}

/** The ARN of something in the cluster's account and region, unless `place` gives others. */
export function buildArn(
  { cluster, facts }: PolicyScope,
  service: string,
  resource: string,
  place: { region?: string; account?: string } = {},
): string {
  const { region = cluster.region, account = facts.account } = place;
  return `arn:${cluster.partition.name}:${service}:${region}:${account}:${resource}`;
}

export function iamArn(context: PolicyScope, resource: string): string {
  return buildArn(context, 'iam', resource, { region: '' });
}

/** A condition that matches the cluster's own resources, if they also have the tags in `more`. */
export function clusterTagCondition({ facts }: PolicyScope, more: Record<string, string> = {}): Condition {
  const tags = Object.entries({ [TAGS.clusterId]: facts.clusterId, ...more });
  return { StringEquals: Object.fromEntries(tags.map(([key, value]) => [`aws:ResourceTag/${key}`, value])) };
}
