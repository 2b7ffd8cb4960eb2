import { GetPublicAccessBlockCommand, PutBucketTaggingCommand } from '@aws-sdk/client-s3';
import { expect, test } from 'vitest';
import { bucket } from '../../../src/aws/s3/bucket.js';
import { awsError, listCalls, listInputs, mockCloud } from '../mock-cloud.js';

const wanted = { BlockPublicAccess: true, Tags: { a: '1' } };
const ON = { BlockPublicAcls: true, IgnorePublicAcls: true, BlockPublicPolicy: true, RestrictPublicBuckets: true };

test('a new bucket is set up though S3 at first denies that it exists', async () => {
  const { cloud, s3 } = mockCloud();
  s3.on(GetPublicAccessBlockCommand).rejectsOnce(awsError('NoSuchBucket')).resolves({});
  expect(await bucket.create('b', wanted, cloud)).toEqual({ id: 'b' });
  expect(listInputs(s3, PutBucketTaggingCommand)).toMatchObject([{ Tagging: { TagSet: [{ Key: 'a', Value: '1' }] } }]);
});

test.for([
  [ON, ['PutBucketTagging']],
  [{ ...ON, BlockPublicPolicy: false }, ['PutPublicAccessBlock', 'PutBucketTagging']],
])('a new bucket that reads %j gets %j', async ([PublicAccessBlockConfiguration, writes]) => {
  const { cloud, s3 } = mockCloud();
  s3.on(GetPublicAccessBlockCommand).resolves({ PublicAccessBlockConfiguration });
  await bucket.create('b', wanted, cloud);
  expect(listCalls(s3)).toEqual(['CreateBucket', 'GetPublicAccessBlock', ...writes]);
});
