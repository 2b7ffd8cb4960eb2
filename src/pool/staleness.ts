import { findLaunchTemplate, type Launcher } from './launch-template.js';

/** As Auto Scaling describes it. */
interface DescribedGroup extends Launcher {
  VPCZoneIdentifier?: string;
  MixedInstancesPolicy?: Launcher['MixedInstancesPolicy'] & {
    LaunchTemplate?: { Overrides?: { InstanceType?: string }[] };
  };
}

/**
 * Why a group would not launch this instance now, as far as that shows without reading the template's versions. An
 * unknown `subnet` is taken to be the group's.
 */
export function whyLaunchedOtherwise(
  group: DescribedGroup,
  instance: Launcher & { InstanceType?: string },
  subnet: string | undefined,
): string | undefined {
  const { InstanceType: type = '' } = instance;
  const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
  const types = overrides.flatMap(({ InstanceType }) => InstanceType ?? []);
  if (subnet !== undefined && !getSubnetIds(group).includes(subnet)) return `${subnet} is no longer among its subnets`;
  if (findLaunchTemplate(instance)?.id !== findLaunchTemplate(group)?.id) return 'launched from another template';
  return types.length > 0 && !types.includes(type) ? `${type} is no longer among its machine types` : undefined;
}

export function getSubnetIds({ VPCZoneIdentifier }: Pick<DescribedGroup, 'VPCZoneIdentifier'>): string[] {
  return VPCZoneIdentifier?.match(/[^,\s]+/g) ?? [];
}
