import type { InstanceTypeInfo } from '@aws-sdk/client-ec2';
import type { AwsClients } from '../../clients/aws/clients.js';
import { batches, collect } from '../../clients/aws/paging.js';
import { readEach } from '../cloud.js';

/** An instance's limits, in MiB/s. */
export interface Bandwidth {
  ebsBaseline: number;
  ebsMaximum: number;
  /** Its baseline. */
  network: number;
}

export interface MachineType {
  architectures: string[];
  vcpus: number;
  memoryMiB: number;
  hibernates: boolean;
  optimizesEbs: boolean;
  hasSpot: boolean;
  /** The number of devices that the driver will list. */
  gpus: number;
  /** The size of one disk of its instance store. */
  instanceStoreGB: number;
  bandwidth: Partial<Bandwidth>;
  interfaces: { count: number; addressesEach: number; takesPrefixes: boolean };
}

/** Those of these instance types that the region offers. */
export async function findMachineTypes(
  names: string[],
  { ec2 }: Pick<AwsClients, 'ec2'>,
): Promise<Map<string, MachineType>> {
  // Asked for by name, one unknown type would fail the whole call; a filter leaves it out.
  const types = await readEach(batches(names, 100), (Values) => {
    const pages = ec2.paginateDescribeInstanceTypes({ Filters: [{ Name: 'instance-type', Values }] });
    return collect(pages, (page) => page.InstanceTypes);
  });
  return new Map(
    types.map(({ InstanceType = '', ProcessorInfo, MemoryInfo, GpuInfo, HibernationSupported = false, ...more }) => [
      InstanceType,
      {
        architectures: ProcessorInfo?.SupportedArchitectures ?? [],
        vcpus: more.VCpuInfo?.DefaultVCpus ?? 0,
        memoryMiB: MemoryInfo?.SizeInMiB ?? 0,
        hibernates: HibernationSupported,
        optimizesEbs: more.EbsInfo?.EbsOptimizedSupport !== 'unsupported',
        hasSpot: more.SupportedUsageClasses?.includes('spot') ?? true,
        instanceStoreGB: more.InstanceStorageInfo?.Disks?.[0]?.SizeInGB ?? 0,
        bandwidth: toBandwidth(more),
        interfaces: toInterfaces(more),
        // A share of a GPU is one device, but does not count as a GPU.
        gpus: (GpuInfo?.Gpus ?? []).reduce((sum, each) => sum + (each.LogicalGpuCount ?? each.Count ?? 0), 0),
      },
    ]),
  );
}

/** The zones that offer each of these instance types. One that no zone offers is left out. */
export async function findOfferings(names: string[], { ec2 }: Pick<AwsClients, 'ec2'>): Promise<Map<string, string[]>> {
  const offerings = await readEach(batches(names, 100), (Values) => {
    const pages = ec2.paginateDescribeInstanceTypeOfferings({
      LocationType: 'availability-zone',
      Filters: [{ Name: 'instance-type', Values }],
    });
    return collect(pages, (page) => page.InstanceTypeOfferings);
  });
  const zones = new Map<string, string[]>();
  for (const { InstanceType = '', Location = '' } of offerings)
    zones.set(InstanceType, [...(zones.get(InstanceType) ?? []), Location]);
  return zones;
}

/** The VPC CNI uses only the default network card. Prefixes need Nitro, which bare-metal types have without saying. */
function toInterfaces({
  NetworkInfo = {},
  Hypervisor,
  BareMetal = false,
}: InstanceTypeInfo): MachineType['interfaces'] {
  const card = NetworkInfo.NetworkCards?.[NetworkInfo.DefaultNetworkCardIndex ?? 0];
  return {
    count: card?.MaximumNetworkInterfaces ?? NetworkInfo.MaximumNetworkInterfaces ?? 1,
    addressesEach: NetworkInfo.Ipv4AddressesPerInterface ?? 1,
    takesPrefixes: Hypervisor === 'nitro' || BareMetal,
  };
}

function toBandwidth({ EbsInfo, NetworkInfo }: InstanceTypeInfo): Partial<Bandwidth> {
  const toMiB = (amount: number | undefined, bytes: number) => (amount ? (amount * bytes) / 2 ** 20 : undefined);
  return {
    ebsBaseline: toMiB(EbsInfo?.EbsOptimizedInfo?.BaselineThroughputInMBps, 1e6),
    ebsMaximum: toMiB(EbsInfo?.EbsOptimizedInfo?.MaximumThroughputInMBps, 1e6),
    // An instance of kwarm's has one interface, on the first card.
    network: toMiB(NetworkInfo?.NetworkCards?.[0]?.BaselineBandwidthInGbps, 1e9 / 8),
  };
}
