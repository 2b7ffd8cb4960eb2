import * as EKS from '@aws-sdk/client-eks';
import { expect, test } from 'vitest';
import { eksAccessEntry } from '../../../src/aws/eks/access-entry.js';
import { listResources } from '../../../src/aws/resources.js';
import { applyPlan } from '../../../src/engine/apply.js';
import { makePlan } from '../../../src/engine/plan.js';
import { awsError, listCalls, listInputs, mockCloud } from '../mock-cloud.js';

const ARN = 'arn:aws:iam::111122223333:role/kwarm/id/nodes';
const FIELDS = { PrincipalARN: ARN, RoleID: 'AROA1', Type: 'EC2_LINUX', Tags: { 'kwarm/cluster-id': 'id' } };
const EXISTING = { name: 'nodes', fields: FIELDS, outputs: { id: 'entry' } };
const CREATED = { accessEntry: { accessEntryArn: 'entry' } };
const UNKNOWN_ROLE = awsError('InvalidParameterException', 'The specified principalArn is invalid: invalid principal.');

test("only the cluster's own entries are listed, as they were made", async () => {
  const { cloud, eks } = mockCloud();
  eks.on(EKS.CreateAccessEntryCommand).resolves(CREATED);
  await eksAccessEntry.create('nodes', FIELDS, cloud);
  const entries = {
    [ARN]: { ...listInputs(eks, EKS.CreateAccessEntryCommand)[0], accessEntryArn: 'entry' },
    'arn:aws:iam::111122223333:role/admin': {},
    'arn:aws:iam::111122223333:role/kwarm/other/nodes': { tags: { 'kwarm/cluster-id': 'other' } },
  };
  eks.on(EKS.ListAccessEntriesCommand).resolves({ accessEntries: Object.keys(entries) });
  eks.on(EKS.DescribeAccessEntryCommand).callsFake(({ principalArn }) => ({ accessEntry: entries[principalArn] }));
  expect(await eksAccessEntry.list(cloud)).toEqual([EXISTING]);
});

test.each([
  ['is gone', awsError('ResourceNotFoundException')],
  ['has only aws-auth', awsError('InvalidRequestException', "The cluster's authentication mode must be set to one of")],
])('a cluster that %s has no entries, so that the rest can be deleted', async (_, error) => {
  const { cloud, eks } = mockCloud();
  eks.on(EKS.ListAccessEntriesCommand).rejects(error);
  expect(await eksAccessEntry.list(cloud)).toEqual([]);
});

test('a denied listing is not taken for an empty one', async () => {
  const { cloud, eks } = mockCloud();
  eks.on(EKS.ListAccessEntriesCommand).rejects(awsError('AccessDeniedException'));
  await expect(eksAccessEntry.list(cloud)).rejects.toThrow('AccessDenied');
});

test('a creation waits until EKS knows the role, and fails at once for any other reason', async () => {
  const { cloud, eks } = mockCloud();
  eks.on(EKS.CreateAccessEntryCommand).rejectsOnce(UNKNOWN_ROLE).rejectsOnce(UNKNOWN_ROLE).resolves(CREATED);
  expect(await eksAccessEntry.create('nodes', FIELDS, cloud)).toEqual({ id: 'entry' });

  eks.reset();
  eks.rejects(awsError('InvalidParameterException', 'Tag is not valid'));
  await expect(eksAccessEntry.create('nodes', FIELDS, cloud)).rejects.toThrow('Tag is not valid');
  expect(listCalls(eks)).toHaveLength(1);
});

test('a role that was made again gets a new entry, once the old one is gone', async () => {
  const { cloud, eks } = mockCloud();
  eks.on(EKS.CreateAccessEntryCommand).rejectsOnce(awsError('ResourceInUseException')).resolves(CREATED);
  await eksAccessEntry.update(EXISTING, { ...FIELDS, RoleID: 'AROA2' }, cloud);
  expect(listCalls(eks)).toEqual(['DeleteAccessEntry', 'CreateAccessEntry', 'CreateAccessEntry']);
});

test('new tags do not cost the nodes their access', async () => {
  const { cloud, eks } = mockCloud();
  const existing = { ...EXISTING, fields: { ...FIELDS, Tags: { ...FIELDS.Tags, old: '1' } } };
  await eksAccessEntry.update(existing, { ...FIELDS, Tags: { ...FIELDS.Tags, team: 'ml' } }, cloud);
  expect(eks.calls().map(({ args }) => args[0].input)).toEqual([
    { resourceArn: 'entry', tagKeys: ['old'] },
    { resourceArn: 'entry', tags: { team: 'ml' } },
  ]);
});

test('an entry is deleted after the groups, whose nodes drain with it, and before its role', async () => {
  const order = ['AutoscalingGroup', 'EKSAccessEntry', 'IAMRole'];
  const events = [];
  const resources = listResources('eks')
    .toReversed()
    .map((resource) => ({ ...resource, delete: async () => {} }));
  const inventory = new Map(order.map((kind) => [kind, [EXISTING]]));
  await applyPlan(makePlan([], resources, inventory), {}, { onEvent: ({ change }) => events.push(change.kind) });
  expect(events).toEqual(order.flatMap((kind) => [kind, kind]));
});
