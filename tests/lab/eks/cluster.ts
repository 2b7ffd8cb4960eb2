import { randomBytes, randomUUID } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { takeAddress } from '../ec2/addresses.js';
import { ACCOUNT } from '../front/account.js';
import { ip } from '../hub/network.js';
import { folders } from '../hub/settings.js';
import { OPERATOR } from '../iam/credentials.js';
import { bundleProgram } from '../machine/eks/image.js';
import { installAddOns, pushAddOnImages } from './add-ons.js';
import { authenticateToken } from './authenticator.js';
import { createAuthority } from './certificates.js';
import { runCloudController } from './cloud-controller.js';
import { startControlPlane } from './control-plane.js';
import { startWebhook } from './webhook.js';

/** Gives the record that the front describes. A test may change its `version`, `status` and `authenticationMode`. */
export async function startEks(lab, name, { logs, onError }) {
  const { cloud } = lab;
  const id = randomBytes(16).toString('hex').toUpperCase();
  const { subnets, ...network } = await createNetwork(lab.aws.ec2, name, cloud.region);
  const cluster = {
    name,
    createdAt: Date.now(),
    status: 'ACTIVE',
    version: '1.34',
    authenticationMode: 'API',
    host: `${id}.gr7.${cloud.region}.eks.amazonaws.com`,
    issuer: `https://oidc.eks.${cloud.region}.amazonaws.com/id/${id}`,
    address: takeAddress(cloud, subnets[0]),
    serviceRange: '172.20.0.0/16',
    subnetIds: subnets.map(({ SubnetId }) => SubnetId),
    ...network,
    accessEntries: new Map([[OPERATOR.arn, creatorEntry(name, cloud.region)]]),
  };
  await writeFile(join(folders.run, 'bin/aws'), await bundleProgram('aws', process.execPath), { mode: 0o755 });
  await ip([`address add ${cluster.address}/32 dev lo`]);

  const folder = await mkdtemp(join(folders.run, 'eks-'));
  const stopping = new AbortController();
  const { signal } = stopping;
  const webhook = await startWebhook(
    (token) => authenticateToken(cloud, cluster, token),
    join(logs, 'authenticator.log'),
  );
  const [{ authority, kubeconfig, api, ended }] = await Promise.all([
    startControlPlane({ ...cluster, folder, webhookUrl: webhook.url }, { logs, onError, signal }),
    pushAddOnImages(lab),
  ]);
  Object.assign(cluster, {
    authorities: [authority],
    kubeconfig,
    api,
    tokenReviews: webhook.reviews,
    /** The first half of a rotation: the successor is listed beside the authority that still signs. */
    async addSuccessorAuthority() {
      cluster.authorities.push(await createAuthority(join(folder, 'successor')));
    },
    async stop() {
      stopping.abort();
      await Promise.all([ended(), webhook.stop(), ip([`address delete ${cluster.address}/32 dev lo`])]);
    },
  });
  cloud.eksClusters.set(name, cluster);
  runCloudController(cloud, cluster, signal).catch(onError);
  await installAddOns(cluster);
  return cluster;
}

/** Two public subnets, and the cluster security group as EKS makes it. */
async function createNetwork(ec2, name, region) {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc;
  await ec2.modifyVpcAttribute({ VpcId, EnableDnsHostnames: { Value: true } });
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId });
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '0.0.0.0/0', GatewayId: InternetGatewayId });
  const subnets = [];
  for (const [index, zone] of ['a', 'b'].entries()) {
    const { Subnet } = await ec2.createSubnet({
      VpcId,
      CidrBlock: `10.0.${index}.0/24`,
      AvailabilityZone: region + zone,
    });
    await ec2.modifySubnetAttribute({ SubnetId: Subnet.SubnetId, MapPublicIpOnLaunch: { Value: true } });
    await ec2.associateRouteTable({ RouteTableId, SubnetId: Subnet.SubnetId });
    subnets.push(Subnet);
  }
  const { GroupId } = await ec2.createSecurityGroup({
    VpcId,
    GroupName: `eks-cluster-sg-${name}-1`,
    Description: 'Made by EKS',
    TagSpecifications: [
      { ResourceType: 'security-group', Tags: [{ Key: `kubernetes.io/cluster/${name}`, Value: 'owned' }] },
    ],
  });
  await ec2.authorizeSecurityGroupIngress({
    GroupId,
    IpPermissions: [{ IpProtocol: '-1', UserIdGroupPairs: [{ GroupId }] }],
  });
  return { vpcId: VpcId, subnets, securityGroup: GroupId };
}

function creatorEntry(clusterName, region) {
  return {
    clusterName,
    principalArn: OPERATOR.arn,
    principalId: OPERATOR.userId,
    accessEntryArn: `arn:aws:eks:${region}:${ACCOUNT}:access-entry/${clusterName}/user/${ACCOUNT}/operator/${randomUUID()}`,
    type: 'STANDARD',
    username: OPERATOR.arn,
    kubernetesGroups: [],
    tags: {},
    createdAt: Date.now(),
    isAdministrator: true,
  };
}
