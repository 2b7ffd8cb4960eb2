const EC2_LISTS = ['Vpcs', 'Subnets', 'InternetGateways', 'RouteTables', 'SecurityGroups', 'SecurityGroupRules'];
const MORE_EC2_LISTS = ['DhcpOptions', 'Addresses', 'KeyPairs', 'LaunchTemplates', 'Volumes'];

/** All that the account holds, as the operator sees it, for comparing before and after. */
export async function inventory({ aws: { autoScaling, ec2, elb, iam, s3 } }) {
  const result = {};
  for (const name of [...EC2_LISTS, ...MORE_EC2_LISTS]) result[name] = await all(ec2, `describe${name}`, name);
  const instances = (await all(ec2, 'describeInstances', 'Reservations')).flatMap(({ Instances }) => Instances);
  return {
    ...result,
    Instances: instances.filter(({ State }) => State.Name !== 'terminated'),
    NatGateways: (await all(ec2, 'describeNatGateways', 'NatGateways')).filter(({ State }) => State !== 'deleted'),
    VpcEndpoints: (await all(ec2, 'describeVpcEndpoints', 'VpcEndpoints')).filter(({ State }) => State !== 'deleted'),
    Groups: await all(autoScaling, 'describeAutoScalingGroups', 'AutoScalingGroups'),
    LoadBalancers: (await all(elb, 'describeLoadBalancers', 'LoadBalancers')).map(
      ({ LoadBalancerArn }) => LoadBalancerArn,
    ),
    TargetGroups: await all(elb, 'describeTargetGroups', 'TargetGroups'),
    Roles: (await all(iam, 'listRoles', 'Roles')).map(({ Arn }) => Arn),
    Policies: (await iam.listPolicies({ Scope: 'Local' })).Policies.map(({ Arn }) => Arn),
    InstanceProfiles: (await all(iam, 'listInstanceProfiles', 'InstanceProfiles')).map(({ Arn }) => Arn),
    OidcProviders: await all(iam, 'listOpenIDConnectProviders', 'OpenIDConnectProviderList'),
    Buckets: await Promise.all((await all(s3, 'listBuckets', 'Buckets')).map(({ Name }) => bucket(s3, Name))),
  };
}

async function bucket(s3, Bucket) {
  const { Contents = [] } = await s3.listObjectsV2({ Bucket });
  return { Bucket, objects: Contents.map(({ Key, ETag }) => `${Key} ${ETag}`) };
}

async function all(client, action, field) {
  const items = [];
  let NextToken;
  do {
    const page = await client[action]({ NextToken });
    items.push(...(page[field] ?? []));
    ({ NextToken } = page);
  } while (NextToken);
  return items;
}
