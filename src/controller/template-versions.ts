import { gunzipSync } from 'node:zlib';
import { DescribeLaunchTemplateVersionsCommand, type EC2Client } from '@aws-sdk/client-ec2';
import type { ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { ignoring } from '../clients/aws/error.js';
import { toTagMap } from '../clients/aws/tag-map.js';
import { MINUTE } from '../clients/clock.js';
import type { LaunchTemplate } from '../pool/launch-template.js';
import { cached } from './cache.js';

export interface TemplateVersion extends Omit<ResponseLaunchTemplateData, 'TagSpecifications'> {
  InstanceTags: Record<string, string>;
  VolumeTags: Record<string, string>;
  /** The text, also where EC2 holds it compressed. */
  UserData: string;
}

/** Undefined for a version that has been deleted, or that EC2 does not show yet. */
export type ReadTemplateVersion = (template: LaunchTemplate) => Promise<TemplateVersion | undefined>;

/** A version never changes. */
const CACHE_MS = 60 * MINUTE;
const NOT_FOUND = ['InvalidLaunchTemplateId.NotFound', 'InvalidLaunchTemplateId.VersionNotFound'];

export function createTemplateVersionReader(ec2: EC2Client, abortSignal: AbortSignal): ReadTemplateVersion {
  const read = cached(CACHE_MS, async (key) => {
    const [LaunchTemplateId, ...Versions] = key.split(' ');
    const call = ec2.send(new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId, Versions }), { abortSignal });
    const data = (await ignoring(NOT_FOUND, call))?.LaunchTemplateVersions?.[0]?.LaunchTemplateData;
    return data && parseVersion(data);
  });
  return ({ id, version }) => read(`${id} ${version}`);
}

function parseVersion({ TagSpecifications = [], UserData = '', ...rest }: ResponseLaunchTemplateData): TemplateVersion {
  const getTags = (type: string) => toTagMap(TagSpecifications.find(({ ResourceType }) => ResourceType === type)?.Tags);
  const bytes = Buffer.from(UserData, 'base64');
  return {
    ...rest,
    InstanceTags: getTags('instance'),
    VolumeTags: getTags('volume'),
    UserData: (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString(),
  };
}
