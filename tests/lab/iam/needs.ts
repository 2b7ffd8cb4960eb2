import { readTags } from '../ec2/tags.js';
import { ACCOUNT } from '../front/account.js';

const S3_PERMISSIONS = {
  HeadObject: 'GetObject',
  HeadBucket: 'ListBucket',
  ListObjects: 'ListBucket',
  ListBuckets: 'ListAllMyBuckets',
  ListObjectVersions: 'ListBucketVersions',
  ListMultipartUploads: 'ListBucketMultipartUploads',
  ListParts: 'ListMultipartUploadParts',
  CopyObject: 'PutObject',
  CreateMultipartUpload: 'PutObject',
  UploadPart: 'PutObject',
  CompleteMultipartUpload: 'PutObject',
};

const EC2_TYPES = { i: 'instance', vol: 'volume', rtb: 'route-table', sg: 'security-group', lt: 'launch-template' };

/** The `{ action, resource, context }` that IAM is asked about for a call, one for each resource that it touches. */
export async function neededPermissions(cloud, call) {
  const { service, action } = call;
  if (service === 's3') return s3Needs(call);
  const find = { autoscaling: autoScalingResources, ec2: ec2Resources, ecr: ecrResources }[service];
  const unscoped = !find || (service !== 'ecr' && action.startsWith('Describe'));
  const resources = unscoped ? [] : await find(cloud, call);
  return (resources.length > 0 ? resources : [{ resource: '*' }]).map((need) => ({
    action: `${service}:${action}`,
    ...need,
  }));
}

function s3Needs({ action, params: { Bucket, Key, Keys, Prefix, CopySource }, request }) {
  const need = (name, ...path) => ({
    action: `s3:${name}`,
    resource: `arn:aws:s3:::${path.filter(Boolean).join('/') || '*'}`,
    context: { 's3:prefix': Prefix },
  });
  if (Keys) return Keys.map((key) => need('DeleteObject', Bucket, key));
  const needs = [need(S3_PERMISSIONS[action] ?? action, Bucket, Key)];
  if (CopySource) needs.push(need('GetObject', CopySource));
  if (request.headers['if-match']) needs.push(need('GetObject', Bucket, Key));
  return needs;
}

function autoScalingResources(cloud, { params }) {
  const names = params.Tags?.map((tag) => tag.ResourceId) ?? [
    params.AutoScalingGroupName ?? cloud.instances.get(params.InstanceId)?.groupName,
  ];
  return names
    .flatMap((name) => cloud.groups.get(name)?.config ?? [])
    .map(({ AutoScalingGroupARN, Tags }) => ({
      resource: AutoScalingGroupARN,
      context: { ...tagKeys(['aws:ResourceTag', 'autoscaling:ResourceTag'], Tags), ...requestTags(params.Tags) },
    }));
}

async function ec2Resources(cloud, { action, params }) {
  const arn = (path) => `arn:aws:ec2:${cloud.region}:${ACCOUNT}:${path}`;
  if (action === 'CreateVolume') {
    const tags = params.TagSpecifications?.flatMap(({ Tags }) => Tags);
    const need = { resource: arn('volume/*'), context: requestTags(tags) };
    const tagging = { ...need, action: 'ec2:CreateTags', context: { ...need.context, 'ec2:CreateAction': action } };
    return tags ? [need, tagging] : [need];
  }
  const { RouteTableId, InstanceId, InstanceIds, VolumeId, GroupId, Resources } = params;
  // A route's target is not a resource of the call.
  const ids = [RouteTableId ?? [InstanceId, InstanceIds, VolumeId, GroupId, Resources]].flat(2).filter(Boolean);
  return Promise.all(
    ids.map(async (id) => {
      const [prefix] = id.split('-');
      const resource = arn(`${EC2_TYPES[prefix] ?? prefix}/${id}`);
      const context = {
        ...tagKeys(['aws:ResourceTag', 'ec2:ResourceTag'], await readTags(cloud, id)),
        ...requestTags(params.Tags),
      };
      if (prefix === 'i') context['ec2:InstanceID'] = id;
      return { resource, context };
    }),
  );
}

function ecrResources(cloud, { region, params: { repositoryName, registryId = ACCOUNT } }) {
  return repositoryName ? [{ resource: `arn:aws:ecr:${region}:${registryId}:repository/${repositoryName}` }] : [];
}

function requestTags(tags = []) {
  return { ...tagKeys(['aws:RequestTag'], tags), 'aws:TagKeys': tags.map(({ Key }) => Key) };
}

function tagKeys(prefixes, tags) {
  return Object.fromEntries(prefixes.flatMap((prefix) => tags.map(({ Key, Value }) => [`${prefix}/${Key}`, Value])));
}
