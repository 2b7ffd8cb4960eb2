import type { DescribeImagesRequest } from '@aws-sdk/client-ec2';
import type { AwsClients } from '../../clients/aws/clients.js';
import { ignoring } from '../../clients/aws/error.js';
import { collect } from '../../clients/aws/paging.js';
import { required } from '../cloud.js';

export interface MachineImage {
  id: string;
  name?: string;
  /** In EC2's words: `x86_64` or `arm64`. */
  architecture: string;
  /** What EC2 bills it as, such as `Linux/UNIX`. */
  platform?: string;
  rootDevice: string;
  /** Absent where the root is not on EBS. */
  rootSize?: number;
  isDeprecated: boolean;
}

const NO_SUCH_IMAGE = [
  'InvalidAMIID.NotFound',
  'InvalidAMIID.Malformed',
  'InvalidAMIID.Unavailable',
  'InvalidUserID.Malformed',
];

// EC2 goes on listing an image for a while after it has been deregistered.
const UNUSABLE = ['deregistered', 'disabled', 'error', 'failed', 'invalid'];

/**
 * The image for an id, `owner/name` or `ssm:parameter`; undefined if there is none. Of several that a name matches, it
 * is the newest for `architecture`, or else the newest.
 */
export async function findImage(
  reference: string,
  clients: Pick<AwsClients, 'ec2' | 'ssm'>,
  architecture?: string,
): Promise<MachineImage | undefined> {
  const request = await buildImageRequest(reference, clients);
  if (!request) return undefined;
  // A pinned image must not vanish from the plan on the day that its publisher deprecates it.
  const pages = clients.ec2.paginateDescribeImages({ ...request, IncludeDeprecated: true });
  const images =
    (await ignoring(
      NO_SUCH_IMAGE,
      collect(pages, (page) => page.Images),
    )) ?? [];
  const newestFirst = images
    .filter(({ State = '' }) => !UNUSABLE.includes(State))
    .sort((a, b) => (b.CreationDate ?? '').localeCompare(a.CreationDate ?? ''));
  const fitting = newestFirst.filter(({ Architecture }) => Architecture === architecture);
  const candidates = fitting.length > 0 ? fitting : newestFirst;
  // An owner's list also has the images that are still being built.
  const image = candidates.find(({ State }) => State === 'available') ?? candidates[0];
  if (!image) return undefined;
  const rootDevice = required(image.RootDeviceName, "the image's root device");
  return {
    id: required(image.ImageId, 'the image id'),
    name: image.Name,
    isDeprecated: Date.parse(image.DeprecationTime ?? '') <= Date.now(),
    architecture: required(image.Architecture, "the image's architecture"),
    platform: image.PlatformDetails,
    rootDevice,
    rootSize: image.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === rootDevice)?.Ebs?.VolumeSize,
  };
}

async function buildImageRequest(
  reference: string,
  { ssm }: Pick<AwsClients, 'ssm'>,
): Promise<DescribeImagesRequest | undefined> {
  if (reference.startsWith('ssm:')) {
    const answer = await ignoring(['ParameterNotFound'], ssm.getParameter({ Name: reference.slice(4) }));
    return answer?.Parameter?.Value ? { ImageIds: [answer.Parameter.Value] } : undefined;
  }
  const [owner = '', ...name] = reference.split('/');
  if (name.length === 0) return { ImageIds: [reference] };
  return { Owners: [owner], Filters: [{ Name: 'name', Values: [name.join('/')] }] };
}
