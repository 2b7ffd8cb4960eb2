import { CreateAutoScalingGroupCommand, DescribeAutoScalingGroupsCommand } from '@aws-sdk/client-auto-scaling';
import { CreateRouteCommand, DescribeRouteTablesCommand } from '@aws-sdk/client-ec2';
import * as aws from '@aws-sdk/client-iam';
import { describe, expect, test } from 'vitest';
import { autoscalingGroup } from '../../../src/aws/autoscaling/group.js';
import { iamInstanceProfile } from '../../../src/aws/iam/instance-profile.js';
import { oidcProvider } from '../../../src/aws/iam/oidc-provider.js';
import { iamRole } from '../../../src/aws/iam/role.js';
import { route } from '../../../src/aws/network/route.js';
import { parseTags } from '../../../src/aws/tags.js';
import { makePlan } from '../../../src/engine/plan.js';
import { task } from '../../../src/engine/task.js';
import { Link } from '../../../src/engine/values.js';
import { applyOrThrow } from '../../../src/operations/applying/apply.js';
import { awsError, listCalls, mockCloud, OWNED } from '../../aws/mock-cloud.js';

const PROVIDER = 'arn:aws:iam::111122223333:oidc-provider/a';

async function create(resource, name, fields, cloud) {
  const plan = makePlan([task(resource, name, () => fields)], [resource], new Map());
  return (await applyOrThrow(plan, cloud, {})).outputs.get(`${resource.kind}/${name}`).id;
}

describe.for(
  [
    [iamRole, { ExternalPolicies: ['arn:aws:iam::aws:policy/X'] }, 'a', 'AttachRolePolicy'],
    [iamInstanceProfile, { Role: new Link('a') }, 'a', 'AddRoleToInstanceProfile'],
    [oidcProvider, { ClientIDs: ['sts'] }, PROVIDER, 'AddClientIDToOpenIDConnectProvider'],
  ].map(([resource, fields, id, lastCall]) => ({ kind: resource.kind, resource, fields, id, lastCall })),
)('where the name of a new $kind is taken', ({ resource, fields, id, lastCall }) => {
  function takenWith(Tags) {
    const { cloud, iam } = mockCloud();
    for (const noun of ['Role', 'InstanceProfile', 'OpenIDConnectProvider'])
      iam.on(aws[`Create${noun}Command`]).rejects(awsError('EntityAlreadyExistsException'));
    iam.on(aws.ListRolesCommand).resolves({ Roles: [{ RoleName: 'a' }] });
    iam.on(aws.GetRoleCommand).resolves({ Role: { Tags } });
    iam.on(aws.ListInstanceProfilesCommand).resolves({ InstanceProfiles: [{ InstanceProfileName: 'a' }] });
    iam.on(aws.GetInstanceProfileCommand).resolves({ InstanceProfile: { Tags } });
    iam.on(aws.ListOpenIDConnectProvidersCommand).resolves({ OpenIDConnectProviderList: [{ Arn: PROVIDER }] });
    iam.on(aws.GetOpenIDConnectProviderCommand).resolves({ Tags });
    return { iam, creation: create(resource, 'a', { ...fields, Tags: parseTags(OWNED) }, cloud) };
  }

  test("someone else's is left alone", async () => {
    const { iam, creation } = takenWith([]);
    await expect(creation).rejects.toThrow('EntityAlreadyExists');
    expect(listCalls(iam).filter((call) => !/^(Create|Get|List)/.test(call))).toEqual([]);
  });

  test("an earlier attempt's is finished", async () => {
    const { iam, creation } = takenWith(OWNED);
    expect(await creation).toBe(id);
    expect(listCalls(iam).at(-1)).toBe(lastCall);
  });
});

test('a group whose name is held by one that is being deleted is created once that has gone', async () => {
  const { cloud, autoScaling } = mockCloud();
  const leaving = { AutoScalingGroupName: 'a', Tags: OWNED, Status: 'Delete in progress' };
  autoScaling.on(CreateAutoScalingGroupCommand).rejectsOnce(awsError('AlreadyExistsFault')).resolves({});
  autoScaling
    .on(DescribeAutoScalingGroupsCommand)
    .resolvesOnce({ AutoScalingGroups: [leaving] })
    .resolves({});
  await create(autoscalingGroup, 'a', { Subnets: [], TargetGroups: [], Tags: {} }, cloud);
  expect(listCalls(autoScaling).at(-1)).toBe('CreateAutoScalingGroup');
});

test('a route that exists with another target is replaced', async () => {
  const { cloud, ec2 } = mockCloud();
  const Tags = [...OWNED, { Key: 'kwarm/name', Value: 'c.io' }];
  const Routes = [{ DestinationCidrBlock: '0.0.0.0/0', GatewayId: 'igw-other' }];
  ec2.on(CreateRouteCommand).rejects(awsError('RouteAlreadyExists'));
  ec2.on(DescribeRouteTablesCommand).resolves({ RouteTables: [{ RouteTableId: 'rtb-1', Tags, Routes }] });
  const fields = { RouteTable: new Link('rtb-1'), CIDR: '0.0.0.0/0', InternetGateway: new Link('igw-1') };
  await create(route, '0.0.0.0/0', fields, cloud);
  expect(listCalls(ec2).at(-1)).toBe('ReplaceRoute');
});
