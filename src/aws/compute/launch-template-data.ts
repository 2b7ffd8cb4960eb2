import { gunzipSync, gzipSync } from 'node:zlib';
import type { _InstanceType, LaunchTemplateHttpTokensState, Tenancy } from '@aws-sdk/client-ec2';
import type { RequestLaunchTemplateData, ResponseLaunchTemplateData } from '@aws-sdk/client-ec2';
import { isEmpty, Link } from '../../engine/values.js';
import { toTagList, type Tags, parseTags } from '../tags.js';
import { type BlockDevices, fromMappings, toMappings } from './block-devices.js';

/** One version of a launch template. The two functions below are each other's inverse. */
export type TemplateData = BlockDevices & {
  ImageID?: string;
  InstanceType?: string;
  IAMInstanceProfile?: Link;
  SecurityGroups: Link[];
  AssociatePublicIP?: boolean;
  SSHKey?: string;
  RootVolumeOptimization?: boolean;
  HTTPTokens?: LaunchTemplateHttpTokensState;
  HTTPPutResponseHopLimit?: number;
  Hibernation?: true;
  SpotPrice?: number;
  CPUCredits?: string;
  Tenancy?: Tenancy;
  InstanceMonitoring?: true;
  InstanceTags: Tags;
  VolumeTags: Tags;
  InterfaceTags?: Tags;
  /** The text, also where EC2 holds it compressed. */
  UserData: string;
  CompressUserData?: true;
  /**
   * Settings that someone else added to the latest version. They must show in the plan before a group launches with
   * them.
   */
  OtherSettings?: string[];
};

export function toRequest(data: TemplateData): RequestLaunchTemplateData {
  const Groups = data.SecurityGroups.map(({ id }) => id);
  return {
    ImageId: data.ImageID,
    // EC2 gains types faster than the SDK's list does.
    InstanceType: data.InstanceType as _InstanceType,
    IamInstanceProfile: { Name: data.IAMInstanceProfile?.id },
    NetworkInterfaces: [
      { DeviceIndex: 0, DeleteOnTermination: true, AssociatePublicIpAddress: data.AssociatePublicIP, Groups },
    ],
    KeyName: data.SSHKey,
    BlockDeviceMappings: toMappings(data),
    EbsOptimized: data.RootVolumeOptimization,
    MetadataOptions: {
      HttpEndpoint: 'enabled',
      // An account's default may turn this on, and EC2 then refuses every tag with a slash.
      InstanceMetadataTags: 'disabled',
      HttpTokens: data.HTTPTokens,
      HttpPutResponseHopLimit: data.HTTPPutResponseHopLimit,
    },
    HibernationOptions: data.Hibernation && { Configured: true },
    InstanceMarketOptions:
      data.SpotPrice === undefined
        ? undefined
        : { MarketType: 'spot', SpotOptions: { MaxPrice: String(data.SpotPrice) } },
    CreditSpecification: data.CPUCredits === undefined ? undefined : { CpuCredits: data.CPUCredits },
    Placement: data.Tenancy && { Tenancy: data.Tenancy },
    Monitoring: data.InstanceMonitoring && { Enabled: true },
    TagSpecifications: [
      { ResourceType: 'instance', Tags: toTagList(data.InstanceTags) },
      { ResourceType: 'volume', Tags: toTagList(data.VolumeTags) },
      ...(isEmpty(data.InterfaceTags)
        ? []
        : [{ ResourceType: 'network-interface' as const, Tags: toTagList(data.InterfaceTags ?? {}) }]),
    ],
    UserData:
      (data.CompressUserData ? gzipSync(data.UserData) : Buffer.from(data.UserData)).toString('base64') || undefined,
  };
}

export function fromResponse(response: ResponseLaunchTemplateData): TemplateData {
  const {
    BlockDeviceMappings = [],
    CreditSpecification,
    EbsOptimized,
    HibernationOptions,
    IamInstanceProfile,
    ImageId,
    InstanceMarketOptions,
    InstanceType,
    KeyName,
    MetadataOptions,
    Monitoring,
    NetworkInterfaces = [],
    Placement: { Tenancy, ...placement } = {},
    TagSpecifications = [],
    UserData = '',
    ...rest
  } = response;
  const [network, ...OtherInterfaces] = NetworkInterfaces;
  const profile = IamInstanceProfile?.Name ?? IamInstanceProfile?.Arn;
  const getTags = (type: string): Tags =>
    parseTags(TagSpecifications.find(({ ResourceType }) => ResourceType === type)?.Tags);
  const others = Object.entries({
    ...rest,
    // EC2 may say this of a template that no service manages.
    Operator: rest.Operator?.Managed,
    // Every version of kwarm's has the opposite of these.
    MetadataDisabled: MetadataOptions?.HttpEndpoint === 'disabled',
    InstanceMetadataTags: MetadataOptions?.InstanceMetadataTags === 'enabled',
    InterfaceKept: network?.DeleteOnTermination === false,
    OtherInterfaces,
    Placement: Object.values(placement).filter(Boolean),
  }).filter(([, value]) => value !== false && !isEmpty(value));
  return {
    ImageID: ImageId,
    InstanceType,
    IAMInstanceProfile: profile === undefined ? undefined : new Link(profile, profile),
    SecurityGroups: (network?.Groups ?? []).map((id) => new Link(id)),
    AssociatePublicIP: network?.AssociatePublicIpAddress,
    SSHKey: KeyName,
    ...fromMappings(BlockDeviceMappings),
    RootVolumeOptimization: EbsOptimized || undefined,
    HTTPTokens: MetadataOptions?.HttpTokens,
    HTTPPutResponseHopLimit: MetadataOptions?.HttpPutResponseHopLimit,
    Hibernation: HibernationOptions?.Configured || undefined,
    SpotPrice: InstanceMarketOptions?.MarketType && Number(InstanceMarketOptions.SpotOptions?.MaxPrice ?? 0),
    CPUCredits: CreditSpecification?.CpuCredits,
    Tenancy,
    InstanceMonitoring: Monitoring?.Enabled || undefined,
    InstanceTags: getTags('instance'),
    VolumeTags: getTags('volume'),
    InterfaceTags: isEmpty(getTags('network-interface')) ? undefined : getTags('network-interface'),
    ...decodeUserData(Buffer.from(UserData, 'base64')),
    OtherSettings: others.map(([name]) => name),
  };
}

/** Compared as text, since two releases of zlib may pack it differently. */
function decodeUserData(bytes: Buffer): Pick<TemplateData, 'UserData' | 'CompressUserData'> {
  try {
    if (bytes[0] === 0x1f) return { UserData: gunzipSync(bytes).toString(), CompressUserData: true };
  } catch {
    // Not gzip after all, so not kwarm's. The plan shows it as it is.
  }
  return { UserData: bytes.toString() };
}
