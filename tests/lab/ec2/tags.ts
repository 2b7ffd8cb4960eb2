import { AwsError } from '../front/errors.js';

/** The resources that the front holds in place of moto, by the prefix of their ids. */
export function ownResources({ instances, volumes, templates }) {
  return {
    i: { type: 'instance', byId: instances, missing: 'InvalidInstanceID.NotFound' },
    vol: { type: 'volume', byId: volumes, missing: 'InvalidVolume.NotFound' },
    lt: { type: 'launch-template', byId: templates, missing: 'InvalidLaunchTemplateId.NotFound' },
  };
}

export function isOwn(cloud, id) {
  return id.split('-')[0] in ownResources(cloud);
}

export function findOwn(cloud, prefix, id) {
  const { type, byId, missing } = ownResources(cloud)[prefix];
  if (!byId.has(id)) throw new AwsError(missing, `The ${type} ID '${id}' does not exist`);
  return byId.get(id);
}

export async function readTags(cloud, id) {
  if (isOwn(cloud, id)) return findOwn(cloud, id.split('-')[0], id).Tags;
  return (await cloud.moto.ec2.describeTags({ Filters: [{ Name: 'resource-id', Values: [id] }] })).Tags;
}

export function withTags(tags, added) {
  const all = new Map([...tags, ...added].map(({ Key, Value = '' }) => [Key, Value]));
  return [...all].map(([Key, Value]) => ({ Key, Value }));
}

export function checkTags(tags) {
  if (tags.length > 50) throw new AwsError('TagLimitExceeded', 'A resource may have at most 50 tags');
  const bad = tags.find(({ Key, Value = '' }) => Key.startsWith('aws:') || Key.length > 128 || Value.length > 256);
  if (bad) throw new AwsError('InvalidParameterValue', `The tag ${bad.Key} is reserved or too long`);
  return tags;
}

export function specifiedTags({ TagSpecifications = [] }, type) {
  const tags = TagSpecifications.filter(({ ResourceType }) => ResourceType === type).flatMap(({ Tags = [] }) => Tags);
  return withTags([], checkTags(tags));
}
