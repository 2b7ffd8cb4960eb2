import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EKS } from '@aws-sdk/client-eks';
import { ElasticLoadBalancing } from '@aws-sdk/client-elastic-load-balancing';
import { ElasticLoadBalancingV2 } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAM } from '@aws-sdk/client-iam';
import { KMSClient } from '@aws-sdk/client-kms';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { STSClient } from '@aws-sdk/client-sts';
import type { WaitContext } from '../clock.js';
import { checkedClient } from './checked-client.js';
import { awsConfig } from './config.js';
import { type Ec2, ec2Client } from './ec2.js';
import { addEventualConsistencyRetries } from './eventual-consistency.js';
import { createRetryStrategy } from './retries.js';
import { s3Config } from './s3.js';

/**
 * The clients that `aws/` uses have a method for each call, so `aws/` needs only the SDK's types and a preview loads no
 * SDK code.
 */
export interface AwsClients {
  autoScaling: AutoScaling;
  classicElb: ElasticLoadBalancing;
  ec2: Ec2;
  eks: EKS;
  elb: ElasticLoadBalancingV2;
  iam: IAM;
  kms: KMSClient;
  s3: S3;
  ssm: SSM;
  sts: STSClient;
}

/** The CLI's clients for one region. */
export function awsClients(region: string, waits: WaitContext): AwsClients {
  const retryStrategy = createRetryStrategy(waits);
  const sts = checkedClient('sts', new STSClient(awsConfig(region, retryStrategy)));
  // Shared, so that a profile assumes its role once.
  const config = { ...awsConfig(region, retryStrategy), credentials: sts.config.credentials };
  const clients = {
    autoScaling: checkedClient('autoscaling', new AutoScaling(config)),
    classicElb: checkedClient('elasticloadbalancing', new ElasticLoadBalancing(config)),
    ec2: ec2Client(config),
    eks: checkedClient('eks', new EKS(config)),
    elb: checkedClient('elasticloadbalancing', new ElasticLoadBalancingV2(config)),
    iam: checkedClient('iam', new IAM(config)),
    kms: checkedClient('kms', new KMSClient(config)),
    s3: checkedClient('s3', new S3(s3Config(region, retryStrategy))),
    ssm: checkedClient('ssm', new SSM(config)),
    sts,
  };
  addEventualConsistencyRetries([clients.autoScaling, clients.ec2, clients.elb, clients.iam], waits);
  return clients;
}
