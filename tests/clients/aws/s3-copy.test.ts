import * as aws from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { copyObject } from '../../../src/clients/aws/s3-copy.js';
import { awsError, listCalls, listInputs, mockCloud } from '../../aws/mock-cloud.js';

const GIB = 1024 ** 3;

function bucket() {
  const { cloud, s3 } = mockCloud();
  s3.on(aws.CreateMultipartUploadCommand).resolves({ UploadId: 'upload' });
  s3.on(aws.UploadPartCopyCommand).callsFake(({ PartNumber }) => ({ CopyPartResult: { ETag: `e${PartNumber}` } }));
  return { s3, copy: (size) => copyObject(cloud.s3, { url: 's3://b/old/10:00.db', size }, 's3://b/new/10:00.db') };
}

test('a small object is copied in one call', async () => {
  const { s3, copy } = bucket();
  await copy(1000);
  expect(listInputs(s3, aws.CopyObjectCommand)).toEqual([
    { Bucket: 'b', Key: 'new/10:00.db', CopySource: 'b/old/10%3A00.db' },
  ]);
});

test('an object above 5 GB is copied in parts that cover every byte once', async () => {
  const { s3, copy } = bucket();
  await copy(6 * GIB + 1);
  let next = 0;
  const parts = listInputs(s3, aws.UploadPartCopyCommand);
  for (const { CopySourceRange } of parts) {
    const [first, last] = CopySourceRange.match(/\d+/g).map(Number);
    expect(first).toBe(next);
    expect(last - first).toBeLessThan(5e9);
    next = last + 1;
  }
  expect(next).toBe(6 * GIB + 1);
  const Parts = parts.map((_, index) => ({ PartNumber: index + 1, ETag: `e${index + 1}` }));
  expect(listInputs(s3, aws.CompleteMultipartUploadCommand)).toMatchObject([
    { UploadId: 'upload', MultipartUpload: { Parts } },
  ]);
});

test('a copy that fails leaves no parts behind', async () => {
  const { s3, copy } = bucket();
  s3.on(aws.UploadPartCopyCommand).rejects(awsError('AccessDenied'));
  await expect(copy(6 * GIB)).rejects.toThrow('AccessDenied');
  expect(listCalls(s3).at(-1)).toBe('AbortMultipartUpload');
});
