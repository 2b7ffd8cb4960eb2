import { launchInstance, startInstance, stopInstance, terminateInstance } from '../ec2/instances.js';
import { findTemplate, findVersion } from '../ec2/templates.js';
import { AwsError } from '../front/errors.js';

/** The lab's EC2 and clock, as the state machine sees them. */
export function createWorld(cloud) {
  const instance = (id) => cloud.instances.get(id);
  return {
    now: Date.now(),
    launch: (group) => launchMember(cloud, group),
    isCurrent: (group, member) => isCurrent(cloud, group, member),
    getState: (id) => instance(id).state,
    start: (id) => startInstance(cloud, instance(id)),
    stop: (id, hibernate) => stopInstance(instance(id), hibernate),
    terminate: (id) => terminateInstance(instance(id)),
    record({ id, state, target }) {
      instance(id).lifecycle.push({ state, target, time: Date.now() });
    },
  };
}

export function templateSpecification(config) {
  return config.LaunchTemplate ?? config.MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification;
}

export function currentVersion(cloud, config) {
  const specification = templateSpecification(config);
  return findVersion(findTemplate(cloud, specification), specification.Version);
}

function launchMember(cloud, { config, subnets, members }) {
  const version = currentVersion(cloud, config);
  const inZone = (subnet) => members.filter(({ zone }) => zone === subnet.AvailabilityZone).length;
  const [subnet] = subnets.toSorted((a, b) => inZone(a) - inZone(b));
  const overrides = config.MixedInstancesPolicy?.LaunchTemplate.Overrides;
  const { id, type } = launchInstance(cloud, {
    version,
    subnet,
    type: overrides?.[0]?.InstanceType ?? version.LaunchTemplateData.InstanceType,
    groupName: config.AutoScalingGroupName,
    reservationSpecification: config.CapacityReservationSpecification,
    tags: config.Tags.filter((tag) => tag.PropagateAtLaunch),
  });
  const { LaunchTemplateId, LaunchTemplateName, VersionNumber } = version;
  const template = { LaunchTemplateId, LaunchTemplateName, Version: String(VersionNumber) };
  return { id, type, zone: subnet.AvailabilityZone, template };
}

function isCurrent(cloud, { config }, { template }) {
  try {
    const { LaunchTemplateId, VersionNumber } = currentVersion(cloud, config);
    return template.LaunchTemplateId === LaunchTemplateId && template.Version === String(VersionNumber);
  } catch (error) {
    if (error instanceof AwsError) return false;
    throw error;
  }
}
