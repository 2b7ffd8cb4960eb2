import type { LaunchFields } from '../../aws/autoscaling/launch.js';
import type { Cloud } from '../../aws/cloud.js';
import { toMappings } from '../../aws/compute/block-devices.js';
import { fromResponse, type TemplateData } from '../../aws/compute/launch-template-data.js';
import { describeVersions } from '../../aws/compute/launch-template.js';
import { isNotFound } from '../../clients/aws/error.js';
import type { Existing } from '../../engine/resource.js';
import { UNKNOWN } from '../../engine/values.js';
import type { VolumeSettings } from './items.js';

/** The instance that a group would launch next. */
export interface Machine {
  /** Those that Auto Scaling may choose. Empty where requirements take their place. */
  types: string[];
  isDedicated: boolean;
  hasSpot: boolean;
  /** Absent where the subnet decides. */
  hasPublicAddress?: boolean;
  volumes: VolumeSettings[];
}

/** Undefined where the group's template, or its version of it, has been deleted. */
export async function readMachine(
  launch: LaunchFields,
  templates: Existing<TemplateData>[],
  cloud: Cloud,
): Promise<Machine | undefined> {
  const template = await readTemplate(launch, templates, cloud);
  if (!template) return undefined;
  const { MixedInstanceOverrides: overrides, MixedOnDemandAboveBase = 100, MixedOnDemandAllocationStrategy } = launch;
  const hasSpot = template.SpotPrice !== undefined || MixedOnDemandAboveBase < 100;
  const types = launch.InstanceRequirements
    ? []
    : (overrides ?? (template.InstanceType ? [template.InstanceType] : []));
  const takesFirst = !hasSpot && MixedOnDemandAllocationStrategy !== 'lowest-price';
  return {
    types: takesFirst ? types.slice(0, 1) : types,
    isDedicated: template.Tenancy === 'dedicated',
    hasSpot,
    hasPublicAddress: template.AssociatePublicIP,
    volumes: toMappings(template).map(({ Ebs }) => ({
      type: Ebs?.VolumeType,
      size: Ebs?.VolumeSize,
      iops: Ebs?.Iops,
      throughput: Ebs?.Throughput,
    })),
  };
}

/** The inventory has each template's latest version. After an edit by hand or a broken apply, a group uses another. */
async function readTemplate(
  { LaunchTemplate: link, LaunchTemplateVersion: version = '$Default' }: LaunchFields,
  templates: Existing<TemplateData>[],
  cloud: Cloud,
): Promise<TemplateData | undefined> {
  if (!link) return undefined;
  const latest = templates.find(({ name, outputs }) =>
    version === UNKNOWN ? name === link.name : outputs.id === link.id && outputs.version === version,
  );
  if (latest) return latest.fields;
  try {
    const [found] = await describeVersions(cloud, link.id, [version]);
    return found?.LaunchTemplateData && fromResponse(found.LaunchTemplateData);
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}
