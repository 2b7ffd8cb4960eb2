import { buildArn, permit, type Statement } from '../../api/statements.js';
import { formatPolicy } from '../../aws/iam/iam-resource.js';
import type { ModelContext } from '../context.js';

/** Policy documents, and statements about S3. */

/** IAM's limit on all of a role's inline policies together, as `policySize` counts. */
export const MAX_INLINE_CHARACTERS = 10_240;

/** `Statement` may be a user's, with any of IAM's keys. */
export function buildPolicy(Statement: unknown[]): string {
  return formatPolicy({ Version: '2012-10-17', Statement });
}

/** IAM does not count white space. */
export function policySize(document: string): number {
  return document.replace(/\s/g, '').length;
}

/** `url` may end in a wildcard. */
export function s3Arn(context: ModelContext, url: string): string {
  return buildArn(context, 's3', url.replace(/^s3:\/\//, ''), { region: '', account: '' });
}

/** The ARN of a key under `configBase`. */
export function configArn(context: ModelContext, key: string): string {
  return s3Arn(context, `${context.facts.configBase}/${key}`);
}

/** Allows listing these folders under `configBase`, and nothing else of its bucket. */
export function permitListing(context: ModelContext, folders: string[]): Statement {
  const [bucket = '', ...prefix] = context.facts.configBase.replace(/^s3:\/\//, '').split('/');
  const prefixes = folders.map((folder) => [...prefix, folder, '*'].join('/'));
  return permit(['s3:ListBucket'], s3Arn(context, bucket), { StringLike: { 's3:prefix': prefixes } });
}
