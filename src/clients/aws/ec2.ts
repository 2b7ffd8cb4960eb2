import { type EC2, EC2Client, type EC2ClientConfig } from '@aws-sdk/client-ec2';
import { createAggregatedClient } from '@smithy/core/client';
import { checkedClient } from './checked-client.js';
import * as calls from './ec2-calls.js';

type MethodName<Call> = Call extends `${infer Action}Command` ? Uncapitalize<Action> : Call;

/** The SDK's `EC2`, with only the methods that kwarm calls. Loading all of them costs a plan a sixth of its memory. */
export type Ec2 = EC2Client & Pick<EC2, MethodName<keyof typeof calls>>;

class AggregatedClient extends EC2Client {}

const select = (pattern: RegExp) => Object.fromEntries(Object.entries(calls).filter(([name]) => pattern.test(name)));
createAggregatedClient(select(/Command$/), AggregatedClient, { paginators: select(/^paginate/) });

export function ec2Client(config: EC2ClientConfig): Ec2 {
  return checkedClient('ec2', new AggregatedClient(config) as Ec2);
}
