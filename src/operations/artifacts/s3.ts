import { HeadBucketCommand, HeadObjectCommand, paginateListObjectsV2, S3Client } from '@aws-sdk/client-s3';
import { KwarmError } from '../../api/errors.js';
import type { ArtifactOrigin } from '../../api/formats/artifact-listing.js';
import { type ArtifactSource, isSingleFile } from '../../api/values/artifact-source.js';
import { checkedClient } from '../../clients/aws/checked-client.js';
import { ignoring } from '../../clients/aws/error.js';
import { createRetryStrategy } from '../../clients/aws/retries.js';
import { s3Config } from '../../clients/aws/s3.js';
import type { WaitContext } from '../../clients/clock.js';
import type { RemoteFile } from './selection.js';

export interface S3Access extends WaitContext {
  /** The cluster's. */
  region: string;
  /** Lends its credentials, so that a profile assumes its role once. */
  s3: S3Client;
}

type S3Source = ArtifactSource & { kind: 's3' };
type SdkError = Error & { $response?: { headers?: Record<string, string | undefined> } };

/** A restored copy of these expires, and new instances would then fail. */
const ARCHIVE_CLASSES = ['GLACIER', 'DEEP_ARCHIVE'];

export async function openS3Source(
  source: S3Source,
  access: S3Access,
): Promise<{ origin: ArtifactOrigin; files: AsyncIterable<RemoteFile> }> {
  const { bucket, key } = source;
  const region = await findBucketRegion(bucket, access);
  const [client, prefix] = [createClient(region, access), key.replace(/[^/]*$/, '')];
  return {
    origin: { kind: 's3', bucket, region, prefix },
    files: isSingleFile(source) ? describeObject(client, source, prefix) : listObjects(client, source),
  };
}

function createClient(region: string, access: S3Access): S3Client {
  const config = s3Config(region, createRetryStrategy(access));
  return checkedClient('s3', new S3Client({ ...config, credentials: access.s3.config.credentials }));
}

/** S3 names the region also when it denies the call, as it does to one who may list only a prefix. */
async function findBucketRegion(Bucket: string, access: S3Access): Promise<string> {
  try {
    const { BucketRegion } = await createClient(access.region, access).send(new HeadBucketCommand({ Bucket }));
    return BucketRegion ?? access.region;
  } catch (error) {
    const { name, $response } = error as SdkError;
    if (name === 'NotFound' || name === 'NoSuchBucket') throw new KwarmError(`there is no bucket ${Bucket}`);
    const region = $response?.headers?.['x-amz-bucket-region'];
    if (!region) throw error;
    return region;
  }
}

async function* describeObject(
  client: S3Client,
  { bucket, key }: S3Source,
  prefix: string,
): AsyncGenerator<RemoteFile> {
  const request = new HeadObjectCommand({ Bucket: bucket, Key: key });
  const object = await ignoring(['NotFound', 'NoSuchKey'], client.send(request));
  if (!object) {
    const advice = key.includes('*')
      ? 'a source takes no glob, so end it in / and use include'
      : 'if it is a folder, end the source in /';
    throw new KwarmError(`there is no such object; ${advice}`);
  }
  const { ContentLength: size, ETag: etag, StorageClass, ArchiveStatus } = object;
  yield { name: key.slice(prefix.length), size, etag, obstacle: describeArchive(StorageClass, ArchiveStatus) };
}

async function* listObjects(client: S3Client, { bucket, key: prefix }: S3Source): AsyncGenerator<RemoteFile> {
  for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket: bucket, Prefix: prefix })) {
    for (const { Key = '', Size: size = 0, ETag: etag, StorageClass } of Contents) {
      // The console and Hadoop each mark a folder with an empty object.
      if (Key.endsWith('/') || (size === 0 && Key.endsWith('_$folder$'))) continue;
      yield { name: Key.slice(prefix.length), size, etag, obstacle: describeArchive(StorageClass) };
    }
  }
}

function describeArchive(storageClass = '', archiveTier?: string): string | undefined {
  const archive = ARCHIVE_CLASSES.includes(storageClass) ? storageClass : archiveTier;
  return archive && `is archived in ${archive}, from which nodes cannot read`;
}
