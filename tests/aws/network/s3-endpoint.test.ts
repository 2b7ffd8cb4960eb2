import * as aws from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { s3Endpoint } from '../../../src/aws/network/s3-endpoint.js';
import { Link } from '../../../src/engine/values.js';
import { awsError, mockCloud, OWNED } from '../mock-cloud.js';

const withTables = (...ids) => ({ VPC: new Link('vpc-1'), RouteTables: ids.map((id) => new Link(id)), Tags: {} });
const existing = (...ids) => ({ name: 's3', fields: withTables(...ids), outputs: { id: 'vpce-1' } });

test("deleted endpoints and other people's route tables are not listed", async () => {
  const { cloud, ec2 } = mockCloud();
  ec2.on(aws.DescribeRouteTablesCommand).resolves({ RouteTables: [{ RouteTableId: 'rtb-1', Tags: OWNED }] });
  ec2.on(aws.DescribeVpcEndpointsCommand).resolves({
    VpcEndpoints: [
      { VpcEndpointId: 'vpce-0', State: 'deleted', Tags: OWNED },
      { VpcEndpointId: 'vpce-1', State: 'available', RouteTableIds: ['rtb-1', 'rtb-theirs'], Tags: OWNED },
    ],
  });
  expect(await s3Endpoint.list(cloud)).toMatchObject([
    { outputs: { id: 'vpce-1' }, fields: { RouteTables: [{ id: 'rtb-1' }] } },
  ]);
});

test('an update adds and removes only the route tables that differ', async () => {
  const { cloud, ec2 } = mockCloud();
  await s3Endpoint.update(existing('rtb-1', 'rtb-2'), withTables('rtb-2', 'rtb-3'), cloud);
  expect(ec2.commandCalls(aws.ModifyVpcEndpointCommand).map(({ args }) => args[0].input)).toEqual([
    { VpcEndpointId: 'vpce-1', AddRouteTableIds: ['rtb-3'], RemoveRouteTableIds: ['rtb-1'] },
  ]);
});

test('each creation has a token of its own, so that a retry finds what a lost answer has made', async () => {
  const { cloud, ec2 } = mockCloud();
  ec2.on(aws.CreateVpcEndpointCommand).resolves({ VpcEndpoint: { VpcEndpointId: 'vpce-1' } });
  for (const table of ['rtb-1', 'rtb-2']) await s3Endpoint.create('s3', withTables(table), cloud);
  const tokens = ec2.commandCalls(aws.CreateVpcEndpointCommand).map(({ args }) => args[0].input.ClientToken);
  expect([...new Set(tokens)]).toEqual([expect.any(String), expect.any(String)]);
});

test('an endpoint that was added by hand is named, with the way to keep it', async () => {
  const { cloud, ec2 } = mockCloud();
  ec2.on(aws.CreateVpcEndpointCommand).rejects(awsError('RouteAlreadyExists'));
  await expect(s3Endpoint.create('s3', withTables('rtb-1'), cloud)).rejects.toThrow('set s3Endpoint: false');
});

test('a deletion that EC2 lists as unsuccessful fails, unless the endpoint is gone', async () => {
  const { cloud, ec2 } = mockCloud();
  const answer = (Code) => ec2.on(aws.DeleteVpcEndpointsCommand).resolves({ Unsuccessful: [{ Error: { Code } }] });
  answer('OperationNotPermitted');
  await expect(s3Endpoint.delete(existing(), cloud)).rejects.toThrow('did not delete vpce-1: OperationNotPermitted');
  answer('InvalidVpcEndpoint.NotFound');
  await expect(s3Endpoint.delete(existing(), cloud)).resolves.toBeUndefined();
});
