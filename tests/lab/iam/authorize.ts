import { ACCOUNT } from '../front/account.js';
import { AwsError } from '../front/errors.js';
import { neededPermissions } from './needs.js';
import { allows } from './policy.js';

/** Refuses an instance's call unless its role's policies allow every permission that the call needs. */
export async function authorize(cloud, call) {
  const { caller, action } = call;
  if (action === 'AssumeRoleWithWebIdentity') return;
  // Moto knows whether an object is public.
  if (caller.anonymous && !/^(Get|Head)Object$/.test(action)) throw new AwsError('AccessDenied', 'Access Denied', 403);
  if (!caller.role || action === 'GetCallerIdentity') return;
  for (const need of await neededPermissions(cloud, call)) await demand(cloud, call, need);
}

/** S3 says that a key is missing only to those who may list its bucket. */
export async function hideMissingKey(cloud, call) {
  if (!call.caller.role || !/^(Get|Head)Object$/.test(call.action)) return;
  await demand(cloud, call, { action: 's3:ListBucket', resource: `arn:aws:s3:::${call.params.Bucket}` });
}

async function demand(cloud, { caller, service, region, model }, { action, resource, context }) {
  const request = {
    action,
    resource,
    context: {
      'aws:userid': caller.userId,
      'aws:PrincipalArn': caller.roleArn,
      'aws:PrincipalAccount': ACCOUNT,
      'aws:ResourceAccount': ACCOUNT,
      'aws:RequestedRegion': region,
      // AWS's own endpoints speak TLS.
      'aws:SecureTransport': 'true',
      'ec2:SourceInstanceARN':
        caller.instanceId && `arn:aws:ec2:${cloud.region}:${ACCOUNT}:instance/${caller.instanceId}`,
      ...context,
    },
  };
  const { policies = [], boundary } = (await cloud.roles.permissions(caller.role)) ?? {};
  if (allows(policies, request) && (!boundary || allows([boundary], request))) return;
  const message = `User: ${caller.arn} is not authorized to perform: ${action} on resource: ${resource}`;
  if (service === 'ec2') throw new AwsError('UnauthorizedOperation', message, 403);
  throw model || service === 's3'
    ? new AwsError('AccessDenied', message, 403)
    : new AwsError('AccessDeniedException', message, service === 'eks' ? 403 : 400);
}
