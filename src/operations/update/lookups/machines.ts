import { checkAllocatable } from '../../../api/checks/allocatable.js';
import { getKindChecks } from '../../../api/checks/kinds.js';
import { kubeletNotice } from '../../../api/checks/kubelet-findings.js';
import { fieldError, type Finding, fieldNotice } from '../../../api/finding.js';
import type { MachineImages } from '../../../api/formats/pins.js';
import type { Architecture } from '../../../api/names.js';
import type { ResolvedCluster } from '../../../api/resolved/cluster.js';
import type { ResolvedGroup } from '../../../api/resolved/group.js';
import type { ResolvedManifests } from '../../../api/resolved/resolve.js';
import { machineTypePath } from '../../../api/settings/group.js';
import { imageQueries, missingImageAdvice } from '../../../api/settings/image-owners.js';
import { architectureByName } from '../../../api/settings/machine-image.js';
import { countVpcPods } from '../../../api/settings/vpc-cni.js';
import { poolSettingSource } from '../../../api/settings/warm-pool.js';
import { type Cloud, readEach } from '../../../aws/cloud.js';
import { findImage, type MachineImage } from '../../../aws/compute/machine-image.js';
import { findMachineTypes, type MachineType } from '../../../aws/compute/machine-type.js';

/** What EC2 says of the images and instance types that the groups name. */
export interface Machines {
  images: Map<string, MachineImage | undefined>;
  /** What the images were looked up by, where that is not their name. */
  pins?: MachineImages;
  types: Map<string, MachineType>;
}

const HIBERNATION_MAX_GIB = 150;

/** An image that has a pin is looked up by that. */
export async function lookUpMachines(
  { cluster, groups }: ResolvedManifests,
  cloud: Pick<Cloud, 'ec2' | 'ssm'>,
  pins: MachineImages = {},
): Promise<Machines> {
  const typeNames = [...new Set(groups.flatMap(({ machineTypes }) => machineTypes))];
  const firstUsers = new Map(groups.toReversed().map((group) => [group.image, group]));
  const [images, types] = await Promise.all([
    readEach([...firstUsers], async ([name, group]) => [
      [name, await findFirstImage(imageQueries(pins[name] ?? name, cluster.region), group, cloud)] as const,
    ]),
    findMachineTypes(typeNames, cloud),
  ]);
  return { images: new Map(images), pins, types };
}

async function findFirstImage(
  queries: string[],
  group: ResolvedGroup,
  cloud: Pick<Cloud, 'ec2' | 'ssm'>,
): Promise<MachineImage | undefined> {
  const architecture = architectureByName(group.machineType) === 'arm64' ? 'arm64' : 'x86_64';
  for (const query of queries) {
    const image = await findImage(query, cloud, architecture);
    if (image) return image;
  }
  return undefined;
}

export function getGroupArchitecture(group: ResolvedGroup, { images }: Machines): Architecture {
  if (group.manifest.spec.image === undefined) return architectureByName(group.machineType);
  return images.get(group.image)?.architecture === 'arm64' ? 'arm64' : 'amd64';
}

/** Finds what AWS would reject only at a launch, long after the apply has succeeded. */
export function* checkMachines({ cluster, groups }: ResolvedManifests, machines: Machines): Generator<Finding> {
  const { region } = cluster;
  for (const group of groups) {
    const reference = group.image;
    const image = machines.images.get(reference);
    if (!image)
      yield fieldError(
        group.manifest,
        'image',
        `${region} has no image ${reference}; ${missingImageAdvice(reference, region)}`,
      );
    else yield* checkImage(cluster, group, image);

    const orUpgrade =
      group.manifest.spec.image && machines.pins?.[group.image]
        ? ', or renew its pin with `kwarm upgrade cluster`'
        : '';
    for (const name of group.machineTypes) {
      const path = machineTypePath(group.manifest, name);
      const type = machines.types.get(name);
      if (!type) yield fieldError(group.manifest, path, `${region} offers no instance type ${name}; choose another`);
      else if (image && !type.architectures.includes(image.architecture)) {
        yield fieldError(
          group.manifest,
          path,
          `${name} is ${type.architectures.join(' or ')}, but the image is ${image.architecture}; make them agree${orUpgrade}`,
        );
      } else if (group.hibernates) {
        yield* checkHibernation(cluster, group, name, type, image?.rootSize ?? 0);
      }
      if (type) yield* checkOptions(group, name, type);
    }
    yield* checkPodAddresses(cluster, group, machines);
    yield* checkAllocatable(cluster.manifest, group, machines.types);
  }
}

/** Under the VPC CNI, a pod beyond the node's addresses would be scheduled there, and never start. */
function* checkPodAddresses(cluster: ResolvedCluster, group: ResolvedGroup, { types }: Machines): Generator<Finding> {
  const { vpcAddressing, manifest, kubelet } = group;
  if (!vpcAddressing) return;
  if (kubelet.maxPods === undefined && group.mixedInstances?.requirements) {
    const message = `every type gets the pod limit of ${group.machineType}, and one with fewer addresses could not start them all; set kubelet.maxPods`;
    yield fieldNotice(manifest, 'mixedInstancesPolicy.instanceRequirements', message);
  }
  for (const name of group.machineTypes) {
    const interfaces = types.get(name)?.interfaces;
    const pods = interfaces ? countVpcPods(vpcAddressing, interfaces) : Infinity;
    if ((kubelet.maxPods ?? 0) <= pods) continue;
    const message = `${name} has addresses for ${pods} pods, and any more would be scheduled and never start; lower it, or remove it`;
    yield kubeletNotice(cluster.manifest, manifest, ['maxPods'], message);
  }
}

function* checkImage(
  cluster: ResolvedCluster,
  group: ResolvedGroup,
  { name = '', rootSize }: MachineImage,
): Generator<Finding> {
  // Skip this if validating the manifest has already reported on the image's name.
  const checks = getKindChecks(cluster.kind);
  if ([...checks.checkImageName(group, group.image)].length === 0) yield* checks.checkImageName(group, name);
  if (rootSize === undefined)
    yield fieldError(group.manifest, 'image', 'has no EBS root volume, so it cannot be stopped; choose another');
  else if (group.rootVolume.size < rootSize)
    yield fieldError(group.manifest, 'rootVolumeSize', `must be at least the image's ${rootSize} GiB`);
}

function* checkOptions(group: ResolvedGroup, name: string, type: MachineType): Generator<Finding> {
  const { ebsOptimized, maxPrice, mixedInstances } = group;
  if (ebsOptimized && !type.optimizesEbs) {
    yield fieldError(
      group.manifest,
      'rootVolumeOptimization',
      `${name} cannot be EBS-optimised; remove this, or choose another type`,
    );
  }
  // Under a mixed policy, Auto Scaling passes over such a type.
  if (maxPrice !== undefined && !mixedInstances && !type.hasSpot) {
    yield fieldError(
      group.manifest,
      'maxPrice',
      `EC2 does not sell ${name} as Spot; remove this, or choose another type`,
    );
  }
}

function* checkHibernation(
  cluster: ResolvedCluster,
  group: ResolvedGroup,
  name: string,
  type: MachineType,
  imageSize: number,
): Generator<Finding> {
  const memory = Math.ceil(type.memoryMiB / 1024);
  const { size, encrypted, type: volumeType } = group.rootVolume;
  if (!type.hibernates || memory >= HIBERNATION_MAX_GIB) {
    const message = `${name} cannot hibernate; use Stopped, or another instance type in group ${group.name}`;
    yield fieldError(poolSettingSource(cluster.manifest, group.manifest, 'poolState'), 'warmPool.poolState', message);
  } else if (size < memory + imageSize) {
    yield fieldError(
      group.manifest,
      'rootVolumeSize',
      `must be at least ${memory + imageSize} GiB, as hibernation saves ${name}'s memory there`,
    );
  }
  if (volumeType === 'standard')
    yield fieldError(group.manifest, 'rootVolumeType', 'must be an SSD type for a Hibernated pool; use gp3');
  if (!encrypted) yield fieldError(group.manifest, 'rootVolumeEncryption', 'must be true for a Hibernated pool');
}
