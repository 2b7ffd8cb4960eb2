import type { Resource } from '../engine/resource.js';
import { autoscalingGroup } from './autoscaling/group.js';
import { lifecycleHook } from './autoscaling/lifecycle-hook.js';
import { warmPool } from './autoscaling/warm-pool.js';
import { listener } from './balancing/listener.js';
import { loadBalancer } from './balancing/load-balancer.js';
import { targetGroup } from './balancing/target-group.js';
import type { Cloud } from './cloud.js';
import { ebsVolume } from './compute/ebs-volume.js';
import { launchTemplate } from './compute/launch-template.js';
import { sshKey } from './compute/ssh-key.js';
import { eksAccessEntry } from './eks/access-entry.js';
import { iamInstanceProfile } from './iam/instance-profile.js';
import { iamManagedPolicy } from './iam/managed-policy.js';
import { oidcProvider } from './iam/oidc-provider.js';
import { iamRolePolicy } from './iam/role-policy.js';
import { iamRole } from './iam/role.js';
import { additionalRoute } from './network/additional-route.js';
import { elasticIp } from './network/elastic-ip.js';
import { internetGateway } from './network/internet-gateway.js';
import { natGateway } from './network/nat-gateway.js';
import { routeTableAssociation } from './network/route-table-association.js';
import { routeTable } from './network/route-table.js';
import { route } from './network/route.js';
import { s3Endpoint } from './network/s3-endpoint.js';
import { securityGroupRule } from './network/security-group-rule.js';
import { securityGroup } from './network/security-group.js';
import { subnet } from './network/subnet.js';
import { vpcRange } from './network/vpc-range.js';
import { vpc } from './network/vpc.js';
import { artifactListing } from './s3/artifact-listing.js';
import { bucket } from './s3/bucket.js';
import { bundle } from './s3/bundle.js';
import { clusterFile } from './s3/cluster-file.js';
import { encryptionConfig } from './s3/encryption-config.js';
import { issuerDiscovery } from './s3/issuer-discovery.js';
import { keyset } from './s3/keyset.js';
import { managedFile } from './s3/managed-file.js';
import { warmPoolContent, warmPoolWorkloads } from './s3/pool-content.js';
import { secret } from './s3/secret.js';

/** What groups and their pools need, whoever runs the control plane. */
const FOR_GROUPS: Resource<Cloud>[] = [
  artifactListing,
  autoscalingGroup,
  bucket,
  bundle,
  iamInstanceProfile,
  iamRole,
  iamRolePolicy,
  launchTemplate,
  lifecycleHook,
  managedFile,
  secret,
  sshKey,
  warmPool,
  warmPoolContent,
];

const FOR_KUBEADM: Resource<Cloud>[] = [
  additionalRoute,
  clusterFile,
  ebsVolume,
  elasticIp,
  encryptionConfig,
  iamManagedPolicy,
  internetGateway,
  issuerDiscovery,
  keyset,
  listener,
  loadBalancer,
  natGateway,
  oidcProvider,
  route,
  routeTable,
  routeTableAssociation,
  s3Endpoint,
  securityGroup,
  securityGroupRule,
  subnet,
  targetGroup,
  vpc,
  vpcRange,
];

const RESOURCES = { kubeadm: [...FOR_GROUPS, ...FOR_KUBEADM], eks: [...FOR_GROUPS, eksAccessEntry, warmPoolWorkloads] };

/**
 * What a cluster of this kind can own. Each is listed, so that one the manifests no longer ask for is deleted, and so
 * the operator must be allowed to read them all.
 */
export function listResources(kind: keyof typeof RESOURCES): Resource<Cloud>[] {
  return RESOURCES[kind];
}
