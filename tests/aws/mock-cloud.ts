import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { EKS } from '@aws-sdk/client-eks';
import { IAM } from '@aws-sdk/client-iam';
import { S3 } from '@aws-sdk/client-s3';
import { SSM } from '@aws-sdk/client-ssm';
import { mockClient } from 'aws-sdk-client-mock';
import { LISTINGS_FOLDER, poolKey, POOLS_FOLDER } from '../../src/api/names.js';
import { S3Folder } from '../../src/clients/aws/s3-folder.js';
import { createPoolSurges } from '../../src/refresh/surges.js';
import { virtualClock } from '../virtual-clock.js';

export const OWNED = [{ Key: 'kwarm/cluster-id', Value: 'id' }];

/** A Cloud whose clients are mocks, and whose waits take no time. */
export function mockCloud() {
  const config = { region: 'us-east-1' };
  const clients = {
    autoScaling: new AutoScaling(config),
    ec2: new EC2(config),
    eks: new EKS(config),
    iam: new IAM(config),
    s3: new S3(config),
    ssm: new SSM(config),
  };
  const mocks = Object.fromEntries(Object.entries(clients).map(([name, client]) => [name, mockClient(client)]));
  for (const mock of Object.values(mocks)) mock.resolves({});
  const cloud = {
    ...clients,
    readCache: new Map(),
    clusterName: 'c.io',
    eksName: 'prod',
    owner: { key: 'kwarm/cluster-id', value: 'id' },
    hookNames: ['kops-warmpool'],
    poolObjects: {
      folder: POOLS_FOLDER,
      listingsFolder: LISTINGS_FOLDER,
      key: poolKey,
    },
    configBase: new S3Folder(clients.s3, 's3://bucket/c.io'),
    clock: virtualClock(),
  };
  cloud.poolSurges = createPoolSurges(cloud, 'c.io');
  return { cloud, ...mocks };
}

export function awsError(name, message = name) {
  return Object.assign(new Error(message), { name, $metadata: {} });
}

export function listInputs(mock, command) {
  return mock.commandCalls(command).map(({ args }) => args[0].input);
}

export function listCalls(mock) {
  return mock.calls().map(({ args }) => args[0].constructor.name.replace('Command', ''));
}
