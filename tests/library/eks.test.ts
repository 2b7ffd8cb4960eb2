import { expect, test } from 'vitest';
import { listAssets, listWarmPools, loadManifests, preview, storeManifests } from '../../src/library/index.js';
import { scratch } from '../scratch.js';

const files = ['examples/eks.yaml'];

test('a preview for EKS has the groups and their access entry, and no network', async () => {
  const kinds = (await preview({ files })).changes.map(({ kind }) => kind);
  expect(kinds).toEqual(expect.arrayContaining(['AutoscalingGroup', 'WarmPool', 'EKSAccessEntry']));
  expect(kinds.filter((kind) => /VPC|Subnet|SecurityGroup|LoadBalancer|Volume/.test(kind))).toEqual([]);
});

test('manifests for EKS are stored and read without AWS, and have no pools before an apply', async () => {
  const state = scratch();
  const name = await storeManifests({ files, state });
  expect(name).toBe((await loadManifests({ files })).cluster.metadata.name);
  expect(await listAssets({ name, state })).toEqual(await listAssets({ files }));
  await expect(listWarmPools({ name, state })).rejects.toThrow('has no instances yet');
});
