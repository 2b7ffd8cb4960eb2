import { findTemplate } from '../ec2/templates.js';
import { AwsError, invalid, notModelled } from '../front/errors.js';
import { currentVersion, templateSpecification } from './world.js';

const DISTRIBUTION = {
  OnDemandAllocationStrategy: 'prioritized',
  OnDemandBaseCapacity: 0,
  OnDemandPercentageAboveBaseCapacity: 100,
  SpotAllocationStrategy: 'lowest-price',
};

/** Lays a request over a group's settings, checks the result, and gives it as AWS reads it back, with its subnets. */
export async function configure(cloud, old, request) {
  if (request.LaunchConfigurationName || request.InstanceId) throw notModelled('groups without a launch template');
  const config = { ...old, ...request, ...launchSettings(cloud, old, request) };
  if (request.DesiredCapacity === undefined) {
    config.DesiredCapacity = Math.min(Math.max(old.DesiredCapacity ?? 0, config.MinSize), config.MaxSize);
  }
  checkSizes(config);
  checkReservation(config.CapacityReservationSpecification);
  config.MaxInstanceLifetime ||= undefined;
  if (config.MaxInstanceLifetime < 86_400) throw invalid('maxInstanceLifetime must be 0 or at least 86400');
  const subnets = await findSubnets(cloud, config.VPCZoneIdentifier);
  config.AvailabilityZones = [...new Set(subnets.map((subnet) => subnet.AvailabilityZone))];
  if (templateSpecification(request)) await checkTemplate(cloud, config, subnets);
  return { config, subnets };
}

export function checkTargetGroups(cloud, arns = []) {
  if (arns.every((arn) => cloud.balancers.targetGroups.has(arn))) return;
  throw invalid('Provided Target Groups may not be valid. Please ensure they exist and try again.');
}

export function checkFitForPool(cloud, config) {
  const { LaunchTemplate, InstancesDistribution } = config.MixedInstancesPolicy ?? {};
  const market = currentVersion(cloud, config).LaunchTemplateData.InstanceMarketOptions?.MarketType;
  if (market === 'spot' || InstancesDistribution?.OnDemandPercentageAboveBaseCapacity < 100) {
    throw invalid('You cannot use a warm pool with an Auto Scaling group that requests Spot Instances.');
  }
  if (LaunchTemplate?.Overrides.some((override) => override.WeightedCapacity)) {
    throw invalid('You cannot use a warm pool with an Auto Scaling group that uses instance weights.');
  }
}

function checkSizes({ MinSize, MaxSize, DesiredCapacity }) {
  if (MinSize < 0 || MaxSize < MinSize) {
    throw invalid(`Max bound, ${MaxSize}, must be greater than or equal to min bound, ${MinSize}`);
  }
  if (DesiredCapacity < MinSize || DesiredCapacity > MaxSize) {
    throw invalid(
      `Desired capacity:${DesiredCapacity} must be between the specified min size:${MinSize} and max size:${MaxSize}`,
    );
  }
}

function checkReservation({ CapacityReservationPreference: preference, CapacityReservationTarget: target = {} }) {
  const targets = Object.values(target).flat();
  if (targets.length > 1) throw invalid('Only a single Capacity Reservation ID or Resource Group ARN is allowed.');
  if (targets.length > 0 && !preference?.startsWith('capacity-reservations-')) {
    throw invalid('A Capacity Reservation target needs capacity-reservations-first or capacity-reservations-only.');
  }
}

function launchSettings(cloud, old, { LaunchTemplate, MixedInstancesPolicy: mixed }) {
  if (LaunchTemplate ? mixed : !mixed && !templateSpecification(old)) {
    throw invalid('Valid requests must contain either LaunchTemplate or MixedInstancesPolicy parameter.');
  }
  if (LaunchTemplate) return { LaunchTemplate: identify(cloud, LaunchTemplate), MixedInstancesPolicy: undefined };
  if (!mixed) return {};
  const before = old.MixedInstancesPolicy;
  const given = mixed.LaunchTemplate?.LaunchTemplateSpecification;
  const template = {
    LaunchTemplateSpecification:
      (!given && before?.LaunchTemplate.LaunchTemplateSpecification) || identify(cloud, given),
    Overrides: mixed.LaunchTemplate?.Overrides ?? before?.LaunchTemplate.Overrides ?? [],
  };
  const distribution = { ...DISTRIBUTION, ...before?.InstancesDistribution, ...mixed.InstancesDistribution };
  distribution.SpotMaxPrice ||= undefined;
  if (distribution.SpotAllocationStrategy === 'lowest-price') distribution.SpotInstancePools ??= 2;
  else if (mixed.InstancesDistribution?.SpotInstancePools) {
    throw invalid('SpotInstancePools option is only available with the lowest-price allocation strategy.');
  } else delete distribution.SpotInstancePools;
  return {
    LaunchTemplate: undefined,
    MixedInstancesPolicy: { LaunchTemplate: template, InstancesDistribution: distribution },
  };
}

function identify(cloud, specification = {}) {
  if (Boolean(specification.LaunchTemplateId) === Boolean(specification.LaunchTemplateName)) {
    throw invalid('Valid requests must contain either launchTemplateId or LaunchTemplateName');
  }
  try {
    const { LaunchTemplateId, LaunchTemplateName } = findTemplate(cloud, specification);
    return { LaunchTemplateId, LaunchTemplateName, Version: specification.Version ?? '$Default' };
  } catch (error) {
    throw badTemplate(error);
  }
}

async function findSubnets(cloud, list) {
  if (!list) throw notModelled('groups without a VPCZoneIdentifier');
  const { Subnets } = await cloud.moto.ec2.describeSubnets({ SubnetIds: list.split(',') }).catch((error) => {
    throw error.name === 'InvalidSubnetID.NotFound' ? invalid(error.message) : error;
  });
  return Subnets;
}

/** Auto Scaling makes a dry run of a launch. */
async function checkTemplate(cloud, config, [{ VpcId }]) {
  try {
    const data = currentVersion(cloud, config).LaunchTemplateData;
    if (!cloud.images.some((image) => image.ImageId === data.ImageId)) {
      throw invalid(`The image id '[${data.ImageId}]' does not exist`);
    }
    if (!data.InstanceType && !config.MixedInstancesPolicy) throw invalid('The request must contain an instance type');
    if (data.InstanceMarketOptions && config.MixedInstancesPolicy) {
      throw invalid('You cannot use a launch template that requests Spot Instances with a mixed instances policy.');
    }
    if (data.IamInstanceProfile && !(await cloud.roles.profile(data.IamInstanceProfile))) {
      throw invalid('Value for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name');
    }
    await checkSecurityGroups(cloud, data, VpcId);
  } catch (error) {
    throw badTemplate(error);
  }
}

async function checkSecurityGroups(cloud, { SecurityGroupIds, NetworkInterfaces }, vpc) {
  if (SecurityGroupIds && NetworkInterfaces) {
    throw invalid('When a network interface is provided, the security groups must be a part of it.');
  }
  const { SecurityGroups } = await cloud.moto.ec2.describeSecurityGroups({
    Filters: [{ Name: 'vpc-id', Values: [vpc] }],
  });
  const ids = SecurityGroupIds ?? NetworkInterfaces?.[0].Groups ?? [];
  const missing = ids.find((id) => !SecurityGroups.some(({ GroupId }) => GroupId === id));
  if (missing) throw invalid(`The security group '${missing}' does not exist in VPC '${vpc}'`);
}

function badTemplate(error) {
  return error instanceof AwsError
    ? invalid(`You must use a valid fully-formed launch template. ${error.message}`)
    : error;
}
