import { KEY_ANNOTATION } from '../../api/formats/join.js';
import { TAGS } from '../../api/names.js';
import { isReady, type Node } from '../../kube/objects.js';
import type { NodeInstance } from '../../kube/registration.js';
import { isPendingOrInService, isStandbyOrDetached, isWarm } from '../../pool/instance.js';
import type { LaunchTemplate } from '../../pool/launch-template.js';
import type { LifecycleState } from '../../pool/lifecycle.js';
import { type JoinDeniedError, retryLaterError, forbiddenError } from './denial.js';

/** Who may join. Each function throws a `JoinDeniedError`. */

export interface JoinPolicy {
  clusterId: string;
  account: string;
  workerRole: string;
}

/** What EC2 and Auto Scaling say of an instance. */
export interface InstanceFacts {
  instance?: NodeInstance & { address?: string; dnsName?: string; tags: Record<string, string> };
  group?: { name: string; state: LifecycleState; tags: Record<string, string>; launchTemplate?: LaunchTemplate };
}

export interface Worker extends NodeInstance {
  /** For its serving certificate. */
  names: string[];
  nodeConfigKey: string;
  launchTemplate?: LaunchTemplate;
  /** What its group would launch now. */
  groupTemplate?: LaunchTemplate;
  /** On standby or detached, an instance may renew its certificates but not join. This is the answer if it tries. */
  joinDenial?: JoinDeniedError;
}

/** Gives the caller's role. Only EC2 may assume a worker's, and it names each session after the instance. */
export function validateCaller(arn: string, name: string, { account }: JoinPolicy): string {
  const [, itsAccount, role, id] = /^arn:[\w-]+:sts::(\d+):assumed-role\/([^/]+)\/(i-[0-9a-f]+)$/.exec(arn) ?? [];
  if (itsAccount !== account || !role) throw forbiddenError(`${arn} is not an instance in account ${account}`);
  if (name !== id) throw forbiddenError(`instance ${id ?? ''} asked for the name ${name}, and may have only its own`);
  return role;
}

/** An instance has the role that its template's tag names, or else the cluster's. */
export function validateCallerRole(
  role: string,
  { instance }: InstanceFacts,
  { clusterId, workerRole }: JoinPolicy,
): void {
  // `validateInstance` rejects an instance without the cluster's id, and gives a clearer reason.
  if (instance?.tags[TAGS.clusterId] !== clusterId) return;
  const expected = instance.tags[TAGS.iamRole] ?? workerRole;
  if (role !== expected)
    throw forbiddenError(`the caller has the role ${role}, and ${instance.id} must have ${expected}`);
}

export function validateInstance(id: string, { instance, group }: InstanceFacts, { clusterId }: JoinPolicy): Worker {
  if (!instance) throw retryLaterError(`EC2 does not show ${id} yet`);
  const { tags, address, dnsName, zone, type } = instance;
  const owner = tags[TAGS.clusterId];
  if (!group && (owner !== clusterId || tags[TAGS.role] !== 'node'))
    throw forbiddenError(`${id} is in no Auto Scaling group`);
  // A detached instance looks like one that Auto Scaling's reads have not caught up with.
  const joinDenial = group
    ? validateGroupMembership(id, group, clusterId)
    : retryLaterError(`Auto Scaling does not show ${id} in a group yet, or it has been detached`);

  const nodeConfigKey = tags[TAGS.nodeConfig];
  if (!address || !owner) throw retryLaterError(`EC2 does not show the address and tags of ${id} yet`);
  if (owner !== clusterId || !nodeConfigKey)
    throw forbiddenError(`${id} was not launched from a template of this cluster's`);
  const names = [id, address, ...(dnsName ? [dnsName] : [])];
  const [launchTemplate, groupTemplate] = [findTaggedTemplate(tags), group?.launchTemplate];
  return { id, zone, type, names, nodeConfigKey, launchTemplate, groupTemplate, joinDenial };
}

/** Throws where the instance may do nothing, and returns the denial of a join where it may only renew. */
function validateGroupMembership(
  id: string,
  group: NonNullable<InstanceFacts['group']>,
  clusterId: string,
): JoinDeniedError | undefined {
  if (group.tags[TAGS.clusterId] !== clusterId || group.tags[TAGS.role] !== 'node') {
    throw forbiddenError(`${id} is in ${group.name}, which is not one of this cluster's worker groups`);
  }
  const { name, poolState } = group.state;
  if (isPendingOrInService(group)) return undefined;
  if (poolState && poolState !== 'Running')
    throw retryLaterError(`Auto Scaling still shows ${id} in the warm pool, as ${name}`);
  if (isWarm(group)) throw forbiddenError(`${id} is in the warm pool, as ${name}`);
  const denial = forbiddenError(`${id} is not entering service: it is ${name}`);
  if (isStandbyOrDetached(group)) return denial;
  throw denial;
}

/** EC2 sets these tags, and nobody can change one that starts with `aws:`. */
function findTaggedTemplate(tags: Record<string, string>): LaunchTemplate | undefined {
  const { 'aws:ec2launchtemplate:id': id, 'aws:ec2launchtemplate:version': version } = tags;
  return id && version ? { id, version } : undefined;
}

/**
 * Whether this is the key that the Node already has. Another key may take over only a Node that is not Ready, so
 * that a pod which gets hold of its instance's credentials cannot become the node.
 */
export function validateNodeKey(
  { id, joinDenial }: Worker,
  node: Node | undefined,
  fingerprint: string,
): 'known' | 'new' {
  if (node?.metadata.annotations?.[KEY_ANNOTATION] === fingerprint) return 'known';
  if (node && isReady(node)) throw forbiddenError(`node ${id} is Ready, and joined with another key`);
  if (joinDenial) throw joinDenial;
  return 'new';
}
