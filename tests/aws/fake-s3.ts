import { createHash } from 'node:crypto';
import { S3Client } from '@aws-sdk/client-s3';
import * as s3 from '@aws-sdk/client-s3';
import { mockClient } from 'aws-sdk-client-mock';
import { onTestFinished } from 'vitest';
import { awsError } from './mock-cloud.js';

/** Makes every S3 client keep objects by `BUCKET/KEY`, and heed conditions. `beforeWrite` may throw. */
export function fakeS3() {
  const mock = mockClient(S3Client);
  onTestFinished(() => mock.restore());
  const objects = new Map();
  const world = { objects, beforeWrite: () => undefined };
  const computeEtag = (path) =>
    objects.has(path) ? createHash('md5').update(objects.get(path)).digest('hex') : undefined;
  const change = ({ Bucket, Key, IfMatch, IfNoneMatch }, text) => {
    const path = `${Bucket}/${Key}`;
    world.beforeWrite(path);
    if (IfMatch ? IfMatch !== computeEtag(path) : IfNoneMatch && objects.has(path))
      throw awsError('PreconditionFailed');
    if (text === undefined) objects.delete(path);
    else objects.set(path, text);
    return { ETag: computeEtag(path) };
  };
  const on = (command, answer) => mock.on(command).callsFake(async (input) => answer(input));
  on(s3.PutObjectCommand, (input) => change(input, input.Body));
  on(s3.CopyObjectCommand, (input) => change(input, objects.get(decodeURIComponent(input.CopySource))));
  on(s3.DeleteObjectCommand, (input) => change(input));
  on(
    s3.DeleteObjectsCommand,
    ({ Bucket, Delete }) => (Delete.Objects.forEach(({ Key }) => change({ Bucket, Key })), {}),
  );
  on(s3.GetObjectCommand, ({ Bucket, Key }) => {
    const text = objects.get(`${Bucket}/${Key}`);
    if (text === undefined) throw awsError('NoSuchKey');
    return { ETag: computeEtag(`${Bucket}/${Key}`), Body: { transformToString: async () => text } };
  });
  on(s3.ListObjectsV2Command, ({ Bucket, Prefix, Delimiter }) => {
    const paths = [...objects.keys()].filter((path) => path.startsWith(`${Bucket}/${Prefix}`)).sort();
    const keys = paths.map((path) => path.slice(Bucket.length + 1));
    if (!Delimiter) return { Contents: keys.map((Key) => ({ Key, Size: 1 })) };
    const folders = new Set(keys.map((key) => key.slice(0, key.indexOf('/', Prefix.length) + 1)).filter(Boolean));
    return { CommonPrefixes: [...folders].map((folder) => ({ Prefix: folder })) };
  });
  return world;
}
