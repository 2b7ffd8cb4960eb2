import { once } from 'node:events';
import { createServer } from 'node:http';
import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { DescribeImagesCommand, DescribeInstanceTypesCommand, EC2Client } from '@aws-sdk/client-ec2';
import { ElasticLoadBalancingV2Client } from '@aws-sdk/client-elastic-load-balancing-v2';
import { IAMClient } from '@aws-sdk/client-iam';
import { GetObjectCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { PricingClient } from '@aws-sdk/client-pricing';
import { ServiceQuotasClient } from '@aws-sdk/client-service-quotas';
import { STSClient } from '@aws-sdk/client-sts';
import { mockClient } from 'aws-sdk-client-mock';
import { onTestFinished } from 'vitest';
import { awsError } from '../../aws/mock-cloud.js';
import { findProducts } from '../../lab/front/price-list.js';
import { cluster, controlPlane } from '../../manifests.js';

export const MACHINE = { image: 'ami-1', machineType: 'm5.large' };

/** An empty account whose S3 keeps what it is given. */
export function account() {
  const clients = [
    S3Client,
    EC2Client,
    STSClient,
    IAMClient,
    AutoScalingClient,
    ElasticLoadBalancingV2Client,
    ServiceQuotasClient,
  ];
  const mocks = clients.map((client) => mockClient(client));
  onTestFinished(() => mocks.forEach((mock) => mock.restore()));
  const [s3, ec2, sts, iam] = mocks;
  for (const mock of mocks) mock.resolves({});
  const pricing = mockClient(PricingClient).callsFake((request) => ({ PriceList: findProducts(request) }));
  onTestFinished(() => pricing.restore());
  mocks.at(-1).resolves({ Quota: { Value: 1000 } });
  sts.resolves({ Account: '111111111111' });
  iam.callsFake(({ RoleName, InstanceProfileName }) =>
    (RoleName ?? InstanceProfileName) ? Promise.reject(awsError('NoSuchEntityException')) : {},
  );
  ec2.on(DescribeImagesCommand).resolves({
    Images: [
      {
        ImageId: 'ami-1',
        Architecture: 'x86_64',
        RootDeviceName: 'root',
        BlockDeviceMappings: [{ DeviceName: 'root', Ebs: { VolumeSize: 8 } }],
      },
    ],
  });
  ec2.on(DescribeInstanceTypesCommand).resolves({
    InstanceTypes: [{ InstanceType: 'm5.large', ProcessorInfo: { SupportedArchitectures: ['x86_64'] } }],
  });
  const objects = new Map();
  s3.callsFake((input) => {
    if (input.Key) objects.delete(input.Key);
    return input.Key || 'Prefix' in input ? {} : Promise.reject(awsError('NoSuchBucket'));
  });
  s3.on(PutObjectCommand).callsFake(({ Key, Body }) => objects.set(Key, Body) && { ETag: 'tag' });
  s3.on(GetObjectCommand).callsFake(({ Key }) => {
    const text = objects.get(Key);
    return text
      ? { ETag: 'tag', Body: { transformToString: async () => text } }
      : Promise.reject(awsError('NoSuchKey'));
  });
  return { s3, ec2, iam, pricing, objects };
}

/** A cluster whose hashes must be looked up, on a mirror that has one for every file. */
export async function mirroredManifests(name, spec = {}) {
  const mirror = createServer((_request, response) => response.end('a'.repeat(64))).listen(0, '127.0.0.1');
  onTestFinished(() => mirror.close().closeAllConnections());
  await once(mirror, 'listening');
  const assets = { fileRepository: `http://127.0.0.1:${mirror.address().port}` };
  return [cluster({ kubernetesVersion: '1.34.99', assets, ...spec }, name), controlPlane(MACHINE)];
}
