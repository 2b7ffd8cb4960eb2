import { TAGS } from '../api/names.js';
import { findLaunchTemplate, type Launcher } from './launch-template.js';
import { parseLifecycleState } from './lifecycle.js';

/** As Auto Scaling describes it. */
interface DescribedGroup extends Launcher {
  VPCZoneIdentifier?: string;
  Tags?: { Key?: string; Value?: string }[];
  MixedInstancesPolicy?: Launcher['MixedInstancesPolicy'] & {
    LaunchTemplate?: { Overrides?: { InstanceType?: string }[] };
  };
}

type DescribedInstance = Launcher & { InstanceType?: string; LifecycleState?: string };

/** What only EC2 knows of an instance. */
export interface LaunchFacts {
  subnet?: string;
  tags: Record<string, string>;
}

/** How two versions of a template differ, content aside. */
export type CompareVersions = (template: string, versions: [string, string]) => Promise<string | undefined>;

/** Why the group would not launch this instance now. One that EC2 does not list yet has no `facts`. */
export type StalenessJudge = (instance: DescribedInstance, facts?: LaunchFacts) => Promise<string | undefined>;

/** For the CLI and the controller alike. It compares each old version with the group's once. */
export function createStalenessJudge(group: DescribedGroup, compareVersions: CompareVersions): StalenessJudge {
  const { id = '', version: current = '' } = findLaunchTemplate(group) ?? {};
  const differences = new Map<string, string | undefined>([[current, undefined]]);
  const describeVersion = async (version = ''): Promise<string | undefined> => {
    if (!differences.has(version)) differences.set(version, await compareVersions(id, [version, current]));
    return differences.get(version);
  };
  return async (instance, facts) =>
    describePlacementChange(group, instance, facts) ??
    (await describeVersion(findLaunchTemplate(instance)?.version)) ??
    describeReservationChange(group, instance, facts);
}

export function getSubnetIds({ VPCZoneIdentifier }: Pick<DescribedGroup, 'VPCZoneIdentifier'>): string[] {
  return VPCZoneIdentifier?.match(/[^,\s]+/g) ?? [];
}

function describePlacementChange(
  group: DescribedGroup,
  instance: DescribedInstance,
  facts?: LaunchFacts,
): string | undefined {
  const [type = '', subnet] = [instance.InstanceType, facts?.subnet];
  const overrides = group.MixedInstancesPolicy?.LaunchTemplate?.Overrides ?? [];
  const types = overrides.flatMap(({ InstanceType }) => InstanceType ?? []);
  if (subnet !== undefined && !getSubnetIds(group).includes(subnet)) return `${subnet} is no longer among its subnets`;
  if (findLaunchTemplate(instance)?.id !== findLaunchTemplate(group)?.id) return 'launched from another template';
  return types.length > 0 && !types.includes(type) ? `${type} is no longer among its machine types` : undefined;
}

/** A stopped instance keeps the target of its launch, and cannot start once that has ended. One that serves runs on. */
function describeReservationChange(
  { Tags = [] }: DescribedGroup,
  { LifecycleState }: DescribedInstance,
  facts?: LaunchFacts,
): string | undefined {
  if (!facts || !parseLifecycleState(LifecycleState).inPool) return undefined;
  const target = facts.tags[TAGS.reservation];
  if (target === Tags.find(({ Key }) => Key === TAGS.reservation)?.Value) return undefined;
  return `launched for ${target ? `the capacity reservation ${target}` : 'no capacity reservation'}`;
}
