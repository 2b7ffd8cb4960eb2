import { ACCOUNT } from '../front/account.js';
import { eksPage, findCluster } from './clusters.js';

export function ListClusters(cloud, request) {
  return eksPage(cloud, 'clusters', [...cloud.eksClusters.keys()], request);
}

export function DescribeCluster(cloud, { name }) {
  const cluster = findCluster(cloud, name);
  return {
    cluster: {
      name,
      arn: `arn:aws:eks:${cloud.region}:${ACCOUNT}:cluster/${name}`,
      createdAt: cluster.createdAt / 1000,
      status: cluster.status,
      version: cluster.version,
      platformVersion: 'eks.1',
      endpoint: `https://${cluster.host}`,
      certificateAuthority: { data: btoa(cluster.authorities.join('')) },
      kubernetesNetworkConfig: { ipFamily: 'ipv4', serviceIpv4Cidr: cluster.serviceRange },
      resourcesVpcConfig: {
        vpcId: cluster.vpcId,
        subnetIds: cluster.subnetIds,
        securityGroupIds: [],
        clusterSecurityGroupId: cluster.securityGroup,
        endpointPublicAccess: true,
        endpointPrivateAccess: true,
        publicAccessCidrs: ['0.0.0.0/0'],
      },
      accessConfig: { authenticationMode: cluster.authenticationMode },
      identity: { oidc: { issuer: cluster.issuer } },
      tags: {},
    },
  };
}
