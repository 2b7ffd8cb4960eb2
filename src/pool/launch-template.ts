import { posix } from 'node:path';
import { TAGS } from '../api/names.js';

/** One version of a launch template. */
export interface LaunchTemplate {
  id: string;
  version: string;
}

interface Specification {
  LaunchTemplateId?: string;
  Version?: string;
}

/** A group or an instance, as Auto Scaling describes it. */
export interface Launcher {
  LaunchTemplate?: Specification;
  MixedInstancesPolicy?: { LaunchTemplate?: { LaunchTemplateSpecification?: Specification } };
}

/** What a group launches now, or what an instance was launched from. */
export function findLaunchTemplate({ LaunchTemplate, MixedInstancesPolicy }: Launcher): LaunchTemplate | undefined {
  const { LaunchTemplateId: id, Version: version } =
    MixedInstancesPolicy?.LaunchTemplate?.LaunchTemplateSpecification ?? LaunchTemplate ?? {};
  return id && version ? { id, version } : undefined;
}

/** Names the node config by the hash of its identity, where the version has one, in place of the hash of all of it. */
export function withoutContent<T extends { InstanceTags: Record<string, string>; UserData: string }>(version: T): T {
  const { [TAGS.nodeConfig]: key, [TAGS.nodeIdentity]: identity } = version.InstanceTags;
  if (!key || !identity) return version;
  return {
    ...version,
    InstanceTags: { ...version.InstanceTags, [TAGS.nodeConfig]: identity },
    UserData: version.UserData.replaceAll(posix.parse(key).name, identity),
  };
}
