import { until } from '../../until.js';
import { BUCKET, classicClient, readRecord } from './account.js';

export const SNAPSHOT = '2026-01-31T12-00-00Z.db.gz';

/** Where the cluster lies, for making things beside it. */
export async function findSite(lab, cluster) {
  const { id } = await readRecord(lab, cluster);
  const Filters = [{ Name: 'tag:kwarm/cluster-id', Values: [id] }];
  const { Subnets } = await lab.aws.ec2.describeSubnets({ Filters });
  const { SecurityGroups } = await lab.aws.ec2.describeSecurityGroups({ Filters });
  const nodes = SecurityGroups.find(({ GroupName }) => GroupName.startsWith('nodes.')).GroupId;
  return {
    id,
    VpcId: Subnets[0].VpcId,
    SubnetId: Subnets[0].SubnetId,
    SubnetIds: Subnets.map(({ SubnetId }) => SubnetId),
    nodes,
  };
}

/** What the cloud controller makes for two Services: one with a classic load balancer, and one with a network one. */
export async function exposeServices(lab, name, { VpcId, SubnetId, nodes }, tags) {
  const { ec2, elb } = lab.aws;
  const Tags = Object.entries({ ...tags, 'kubernetes.io/service-name': 'shop/web' }).map(([Key, Value]) => ({
    Key,
    Value,
  }));
  const { GroupId } = await ec2.createSecurityGroup({
    GroupName: `k8s-elb-${name}`,
    Description: 'Security group for Kubernetes ELB',
    VpcId,
    TagSpecifications: [{ ResourceType: 'security-group', Tags }],
  });
  const IpPermissions = [{ IpProtocol: '-1', UserIdGroupPairs: [{ GroupId }] }];
  await ec2.authorizeSecurityGroupIngress({ GroupId: nodes, IpPermissions });
  await classicClient(lab).createLoadBalancer({
    LoadBalancerName: `${name}-classic`,
    Listeners: [{ Protocol: 'TCP', LoadBalancerPort: 80, InstancePort: 30_080 }],
    Subnets: [SubnetId],
    SecurityGroups: [GroupId],
    Tags,
  });
  const port = { Protocol: 'TCP', Port: 80 };
  const { TargetGroups } = await elb.createTargetGroup({ Name: `${name}-targets`, VpcId, ...port, Tags });
  const balancer = { Name: `${name}-network`, Type: 'network', Subnets: [SubnetId], Tags };
  const [{ LoadBalancerArn }] = (await elb.createLoadBalancer(balancer)).LoadBalancers;
  const DefaultActions = [{ Type: 'forward', TargetGroupArn: TargetGroups[0].TargetGroupArn }];
  await elb.createListener({ LoadBalancerArn, ...port, DefaultActions });
}

/** What the load balancer controller makes for an Ingress, when it knows its cluster as `owner`. */
export async function exposeIngress(lab, name, { VpcId, SubnetIds, nodes }, owner) {
  const { ec2, elb } = lab.aws;
  const Tags = [
    { Key: 'elbv2.k8s.aws/cluster', Value: owner },
    { Key: 'ingress.k8s.aws/stack', Value: 'shop/web' },
  ];
  const createGroup = async (GroupName) => {
    const TagSpecifications = [{ ResourceType: 'security-group', Tags }];
    return (await ec2.createSecurityGroup({ GroupName, Description: '[k8s]', VpcId, TagSpecifications })).GroupId;
  };
  const SecurityGroups = [await createGroup(`k8s-${name}`), await createGroup(`k8s-traffic-${name}`)];
  const UserIdGroupPairs = [{ GroupId: SecurityGroups[1], Description: 'elbv2.k8s.aws/targetGroupBinding=shared' }];
  const IpPermissions = [{ IpProtocol: 'tcp', FromPort: 30_080, ToPort: 30_080, UserIdGroupPairs }];
  await ec2.authorizeSecurityGroupIngress({ GroupId: nodes, IpPermissions });
  const port = { Protocol: 'HTTP', Port: 80 };
  const { TargetGroups } = await elb.createTargetGroup({ Name: `k8s-${name}`, VpcId, ...port, Tags });
  const balancer = { Name: `k8s-${name}`, Type: 'application', Subnets: SubnetIds, SecurityGroups, Tags };
  const [{ LoadBalancerArn }] = (await elb.createLoadBalancer(balancer)).LoadBalancers;
  const DefaultActions = [{ Type: 'forward', TargetGroupArn: TargetGroups[0].TargetGroupArn }];
  await elb.createListener({ LoadBalancerArn, ...port, DefaultActions });
}

/** What the EBS driver makes for a claim and a snapshot of it. */
export async function claimVolume(lab, tags) {
  const claim = { 'kubernetes.io/created-for/pvc/namespace': 'shop', 'kubernetes.io/created-for/pvc/name': 'orders' };
  const Tags = Object.entries({ ...tags, ...claim }).map(([Key, Value]) => ({ Key, Value }));
  const volume = { AvailabilityZone: 'us-east-1a', Size: 7 };
  const { VolumeId } = await lab.aws.ec2.createVolume({
    ...volume,
    TagSpecifications: [{ ResourceType: 'volume', Tags }],
  });
  // Snapshots are moto's, and it takes them only of its own volumes.
  const { ec2 } = lab.cloud.moto;
  const { SnapshotId } = await ec2.createSnapshot({
    VolumeId: (await ec2.createVolume(volume)).VolumeId,
    TagSpecifications: [{ ResourceType: 'snapshot', Tags }],
  });
  await until('the volume', async () => {
    const { Volumes } = await lab.aws.ec2.describeVolumes({ VolumeIds: [VolumeId] });
    return Volumes[0].State === 'available';
  });
  return { VolumeId, SnapshotId };
}

export async function saveEtcd(lab, cluster, Bucket = BUCKET) {
  await lab.aws.s3.putObject({ Bucket, Key: `${cluster.name}/etcd/snapshots/${SNAPSHOT}`, Body: 'data' });
}
