import { S3Client } from '@aws-sdk/client-s3';
import { expect, test, vi } from 'vitest';
import { listingKey } from '../../../src/api/names.js';
import { artifactListing, collectListings } from '../../../src/aws/s3/artifact-listing.js';
import { warmPoolContent } from '../../../src/aws/s3/pool-content.js';
import { S3Folder } from '../../../src/clients/aws/s3-folder.js';
import { fakeS3 } from '../fake-s3.js';
import { mockCloud } from '../mock-cloud.js';

const buildKey = (letter) => listingKey(letter.repeat(64));

async function setUp(...letters) {
  const { poolObjects, readCache } = mockCloud().cloud;
  fakeS3();
  const configBase = new S3Folder(new S3Client({ region: 'us-east-1' }), 's3://bucket/c.io');
  const cloud = { poolObjects, readCache, configBase };
  for (const letter of letters) await artifactListing.create('', { Location: buildKey(letter), Contents: '{}' }, cloud);
  return cloud;
}

test('listings are found by the call that finds the content', async () => {
  const cloud = await setUp('a');
  const keys = vi.spyOn(cloud.configBase, 'keys');
  expect(await warmPoolContent.list(cloud)).toEqual([]);
  expect(await artifactListing.list(cloud)).toMatchObject([
    { name: 'a'.repeat(16), fields: { Location: buildKey('a') } },
  ]);
  expect(keys).toHaveBeenCalledOnce();
});

test('a listing is collected once neither the plan nor a node config names it', async () => {
  const cloud = await setUp('a', 'b', 'c');
  await cloud.configBase.write('config', `warmPoolArtifacts:\n- version: ${'b'.repeat(64)}\n`);
  await collectListings(cloud, [buildKey('a')], ['config', 'lost']);
  expect(await cloud.configBase.keys('warmpools/')).toEqual([buildKey('a'), buildKey('b')]);
});
