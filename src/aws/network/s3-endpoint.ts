import { randomUUID } from 'node:crypto';
import type { CreateVpcEndpointCommandInput } from '@aws-sdk/client-ec2';
import { hasCode } from '../../clients/aws/error.js';
import { waitFor } from '../../clients/poll.js';
import { Link } from '../../engine/values.js';
import { type AwsResource, required } from '../cloud.js';
import { buildTagSpecifications, toExisting, toLink, updateTags } from '../ec2-resource.js';
import { buildOwnerFilter, type Tags } from '../tags.js';
import { describeVpcEndpoints, isLiveEndpoint } from './describe.js';
import { ownedRouteTables } from './route-table.js';

type EndpointFields = { VPC?: Link; ServiceName?: string; RouteTables: Link[]; Tags: Tags };

const WAIT_SECONDS = 600;

/** A gateway endpoint. Route tables that someone else has added to it are left alone. */
export const s3Endpoint: AwsResource<EndpointFields> = {
  kind: 'VPCEndpoint',
  uses: ['VPC', 'RouteTable'],
  fixed: ['VPC', 'ServiceName'],

  async list(cloud) {
    const [endpoints, tables] = await Promise.all([
      describeVpcEndpoints(cloud, buildOwnerFilter(cloud)),
      ownedRouteTables(cloud),
    ]);
    const owned = tables.map(({ found }) => found.outputs.id);
    return endpoints.filter(isLiveEndpoint).map(({ VpcEndpointId, Tags, VpcId, ServiceName, RouteTableIds = [] }) =>
      toExisting(VpcEndpointId, Tags, {
        VPC: toLink(VpcId),
        ServiceName,
        RouteTables: RouteTableIds.filter((id) => owned.includes(id)).map((id) => new Link(id)),
      }),
    );
  },

  async create(name, { VPC, ServiceName, RouteTables, Tags }, cloud) {
    const request: CreateVpcEndpointCommandInput = {
      // The SDK adds none here, and a retry would then conflict with the routes of its own first attempt.
      ClientToken: randomUUID(),
      VpcEndpointType: 'Gateway',
      VpcId: VPC?.id,
      ServiceName,
      RouteTableIds: RouteTables.map(({ id }) => id),
      TagSpecifications: buildTagSpecifications('vpc-endpoint', name, Tags),
    };
    const { VpcEndpoint } = await cloud.ec2.createVpcEndpoint(request).catch(explainConflict);
    return { id: required(VpcEndpoint?.VpcEndpointId, 'the VPC endpoint id') };
  },

  async update(old, fields, cloud) {
    const AddRouteTableIds = subtractIds(fields.RouteTables, old.fields.RouteTables);
    const RemoveRouteTableIds = subtractIds(old.fields.RouteTables, fields.RouteTables);
    if (AddRouteTableIds || RemoveRouteTableIds) {
      const request = { VpcEndpointId: old.outputs.id, AddRouteTableIds, RemoveRouteTableIds };
      await cloud.ec2.modifyVpcEndpoint(request).catch(explainConflict);
    }
    return updateTags(old, fields, cloud);
  },

  async delete({ outputs: { id } }, cloud) {
    // A refusal comes as a successful reply.
    const { Unsuccessful = [] } = await cloud.ec2.deleteVpcEndpoints({ VpcEndpointIds: [id] });
    const refusal = Unsuccessful.find(({ Error }) => !Error?.Code?.endsWith('NotFound'))?.Error;
    if (refusal) throw new Error(`EC2 did not delete ${id}: ${refusal.Code ?? ''}: ${refusal.Message ?? ''}`);
    await waitFor(cloud, WAIT_SECONDS, `VPC endpoint ${id} to go`, async () => {
      const endpoints = await describeVpcEndpoints(cloud, [{ Name: 'vpc-endpoint-id', Values: [id] }]);
      return endpoints.every(({ State }) => State?.toLowerCase() === 'deleted');
    });
  },
};

function subtractIds(links: Link[], others: Link[]): string[] | undefined {
  const ids = links.filter((link) => !others.some(({ id }) => id === link.id)).map(({ id }) => id);
  return ids.length > 0 ? ids : undefined;
}

function explainConflict(cause: unknown): never {
  if (!hasCode(cause, 'RouteAlreadyExists')) throw cause;
  const message = "A route table has an S3 endpoint that is not kwarm's. To keep that one, set s3Endpoint: false.";
  throw new Error(message, { cause });
}
