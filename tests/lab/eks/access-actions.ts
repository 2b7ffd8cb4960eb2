import { randomUUID } from 'node:crypto';
import { ACCOUNT } from '../front/account.js';
import { AwsError, notModelled } from '../front/errors.js';
import { eksPage, findCluster, invalidParameter } from './clusters.js';

/** For how long EKS does not know a new role. */
const ROLE_LAG = 2000;

export async function CreateAccessEntry(cloud, request) {
  const { clusterName, principalArn, type = 'STANDARD', tags = {}, clientRequestToken } = request;
  const entries = findEntries(cloud, clusterName);
  if (!['STANDARD', 'EC2_LINUX'].includes(type)) throw notModelled(`access entries of type ${type}`);
  const identity = type === 'STANDARD' ? standardIdentity(request) : nodeIdentity(request);
  if (request.tags) checkTags(tags, invalidParameter);
  const { RoleName, RoleId } = await findRole(cloud, principalArn);
  const existing = entries.get(principalArn);
  if (existing && clientRequestToken && existing.clientRequestToken === clientRequestToken) return describe(existing);
  if (existing) {
    const message = 'The specified access entry resource is already in use on this cluster.';
    throw new AwsError('ResourceInUseException', message, 409);
  }
  const accessEntryArn = `arn:aws:eks:${cloud.region}:${ACCOUNT}:access-entry/${clusterName}/role/${ACCOUNT}/${RoleName}/${randomUUID()}`;
  const entry = { clusterName, principalArn, accessEntryArn, type, tags, ...identity };
  entries.set(principalArn, { ...entry, principalId: RoleId, clientRequestToken, createdAt: Date.now() });
  return describe(entries.get(principalArn));
}

export function DescribeAccessEntry(cloud, request) {
  return describe(findEntry(cloud, request));
}

export function ListAccessEntries(cloud, request) {
  if (request.associatedPolicyArn) throw notModelled('access policies');
  return eksPage(cloud, 'accessEntries', [...findEntries(cloud, request.clusterName).keys()].sort(), request);
}

export function DeleteAccessEntry(cloud, request) {
  findEntries(cloud, request.clusterName).delete(findEntry(cloud, request).principalArn);
}

export function ListTagsForResource(cloud, { resourceArn }) {
  return { tags: findTagged(cloud, resourceArn).tags };
}

export function TagResource(cloud, { resourceArn, tags }) {
  const entry = findTagged(cloud, resourceArn);
  checkTags(tags, badRequest);
  entry.tags = checkTags({ ...entry.tags, ...tags }, badRequest);
}

export function UntagResource(cloud, { resourceArn, tagKeys }) {
  const { tags } = findTagged(cloud, resourceArn);
  if (!tagKeys) throw badRequest('tagKeys must have at least one key');
  for (const key of tagKeys) delete tags[key];
}

function findEntries(cloud, clusterName) {
  const { authenticationMode, accessEntries } = findCluster(cloud, clusterName);
  if (authenticationMode !== 'CONFIG_MAP') return accessEntries;
  const message =
    "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.";
  throw new AwsError('InvalidRequestException', message);
}

function findEntry(cloud, { clusterName, principalArn }) {
  const entry = findEntries(cloud, clusterName).get(principalArn);
  if (!entry) throw new AwsError('ResourceNotFoundException', 'The specified principalArn could not be found.', 404);
  return entry;
}

function findTagged(cloud, arn) {
  if (!arn.includes(':access-entry/')) throw notModelled("the tags of EKS's other resources");
  const entries = [...cloud.eksClusters.values()].flatMap(({ accessEntries }) => [...accessEntries.values()]);
  const entry = entries.find(({ accessEntryArn }) => accessEntryArn === arn);
  if (!entry) throw new AwsError('NotFoundException', `The resource ${arn} was not found.`, 404);
  return entry;
}

/** The ARN must be whole, with the role's path. */
async function findRole(cloud, arn = '') {
  const { Role } = await cloud.moto.iam.getRole({ RoleName: arn.split('/').at(-1) }).catch((error) => {
    if (error.name !== 'NoSuchEntityException') throw error;
    return {};
  });
  if (Role?.Arn === arn && Date.now() >= Role.CreateDate.getTime() + ROLE_LAG) return Role;
  throw invalidParameter('The specified principalArn is invalid: invalid principal.');
}

function nodeIdentity({ username, kubernetesGroups = [] }) {
  if (username || kubernetesGroups.length > 0)
    throw invalidParameter('An access entry of type EC2_LINUX takes no username and no kubernetesGroups.');
  return { username: 'system:node:{{EC2PrivateDNSName}}', kubernetesGroups: ['system:nodes'] };
}

function standardIdentity({ principalArn, username, kubernetesGroups = [] }) {
  if (kubernetesGroups.some((group) => group.startsWith('system:')))
    throw invalidParameter('The name of a Kubernetes group cannot start with system:');
  const session = `arn:aws:sts::${ACCOUNT}:assumed-role/${principalArn.split('/').at(-1)}/{{SessionName}}`;
  return { username: username ?? session, kubernetesGroups };
}

function checkTags(tags, refuse) {
  const pairs = Object.entries(tags);
  if (pairs.length < 1 || pairs.length > 50) throw refuse('There must be between 1 and 50 tags');
  const [bad] = pairs.find(([key, value]) => /^aws:/i.test(key) || key.length > 128 || value.length > 256) ?? [];
  if (bad) throw refuse(`The tag ${bad} is reserved or too long`);
  return tags;
}

function badRequest(message) {
  return new AwsError('BadRequestException', message);
}

function describe({ clusterName, principalArn, accessEntryArn, type, username, kubernetesGroups, tags, createdAt }) {
  const times = { createdAt: createdAt / 1000, modifiedAt: createdAt / 1000 };
  return {
    accessEntry: { clusterName, principalArn, accessEntryArn, type, username, kubernetesGroups, tags, ...times },
  };
}
