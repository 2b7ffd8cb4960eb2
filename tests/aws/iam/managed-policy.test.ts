import * as IAM from '@aws-sdk/client-iam';
import { expect, test } from 'vitest';
import { iamManagedPolicy } from '../../../src/aws/iam/managed-policy.js';
import { iamRole } from '../../../src/aws/iam/role.js';
import { Link } from '../../../src/engine/values.js';
import { awsError, listCalls, listInputs, mockCloud, OWNED } from '../mock-cloud.js';

const ARN = 'arn:aws:iam::111122223333:policy/kwarm/id/addon';
const OTHER = 'arn:aws:iam::aws:policy/ReadOnlyAccess';
const fields = { Role: new Link('masters', 'masters'), PolicyDocument: '{}\n', Tags: { 'kwarm/cluster-id': 'id' } };
const existing = { name: 'addon', fields, outputs: { id: ARN } };

function account({ attached = [ARN, OTHER], Tags = OWNED } = {}) {
  const { cloud, iam } = mockCloud();
  iam.on(IAM.ListRolesCommand).resolves({ Roles: [{ RoleName: 'masters' }] });
  iam.on(IAM.GetRoleCommand).resolves({ Role: { Tags: OWNED } });
  iam
    .on(IAM.ListAttachedRolePoliciesCommand)
    .resolves({ AttachedPolicies: attached.map((PolicyArn) => ({ PolicyArn })) });
  iam.on(IAM.ListPoliciesCommand).resolves({ Policies: [{ PolicyName: 'addon', Arn: ARN }] });
  iam.on(IAM.GetPolicyCommand).resolves({ Policy: { DefaultVersionId: 'v2', Tags } });
  iam.on(IAM.GetPolicyVersionCommand).resolves({ PolicyVersion: { Document: '%7B%7D' } });
  const Versions = [{ VersionId: 'v2', IsDefaultVersion: true }, { VersionId: 'v1' }];
  iam.on(IAM.ListPolicyVersionsCommand).resolves({ Versions });
  return { cloud, iam };
}

test("a policy is listed with its role, which does not count it among the user's", async () => {
  const { cloud } = account();
  expect(await iamManagedPolicy.list(cloud)).toEqual([existing]);
  expect((await iamRole.list(cloud))[0].fields.ExternalPolicies).toEqual([OTHER]);
});

test("one under the cluster's path without its tag is left alone", async () => {
  expect(await iamManagedPolicy.list(account({ Tags: [] }).cloud)).toEqual([]);
});

test('one that is not attached is attached again, with no new version', async () => {
  const { cloud, iam } = account({ attached: [] });
  const [found] = await iamManagedPolicy.list(cloud);
  iam.resetHistory();
  await iamManagedPolicy.update(found, fields, cloud);
  expect(listCalls(iam)).toEqual(['AttachRolePolicy']);
});

test('a change makes room for its version first, and never deletes the one in force', async () => {
  const { cloud, iam } = account();
  await iamManagedPolicy.update(existing, { ...fields, PolicyDocument: 'new' }, cloud);
  expect(listCalls(iam)).toEqual(['ListPolicyVersions', 'DeletePolicyVersion', 'CreatePolicyVersion']);
  expect(listInputs(iam, IAM.DeletePolicyVersionCommand)).toEqual([{ PolicyArn: ARN, VersionId: 'v1' }]);
});

test('a deletion detaches it and drops its versions first, and can be repeated', async () => {
  const { cloud, iam } = account();
  await iamManagedPolicy.delete(existing, cloud);
  expect(listCalls(iam)).toEqual(['DetachRolePolicy', 'ListPolicyVersions', 'DeletePolicyVersion', 'DeletePolicy']);
  iam.reset();
  iam.rejects(awsError('NoSuchEntityException'));
  await expect(iamManagedPolicy.delete(existing, cloud)).resolves.toBeUndefined();
});

test('the operator need be allowed to list them only if the cluster has one', async () => {
  const list = (attached) => {
    const { cloud, iam } = account({ attached });
    iam.on(IAM.ListPoliciesCommand).rejects(awsError('AccessDenied'));
    return iamManagedPolicy.list(cloud);
  };
  expect(await list([OTHER])).toEqual([]);
  await expect(list([ARN])).rejects.toThrow('AccessDenied');
});
