/** The things that AWS charges for, and the products of its price list that each one uses. It holds no price. */

/** AWS's own figure for an average month. */
export const HOURS_PER_MONTH = 730;

/** How to find one product in the price list. Products with the same `service` and `attributes` share a request. */
export interface Product {
  /** For messages. No two products have the same. */
  name: string;
  service: 'AmazonEC2' | 'AmazonVPC' | 'AWSELB';
  attributes: Record<string, string>;
  /** Without its region's prefix. It tells apart the products that the attributes match. */
  usageType?: string;
  unit: string;
}

/** So many of a product's units a month. */
export interface Charge {
  product: Product;
  quantity: number;
}

/** One instance, volume, address or the like. Items of one name cost the same. */
export type Item = { name: string; note?: string } & (
  { rule: 'sum' | 'lowest' | 'highest'; charges: Charge[] } | { rule: 'unknown'; reason: string }
);

export interface VolumeSettings {
  type?: string;
  size?: number;
  iops?: number;
  throughput?: number;
}

export interface Purchase {
  isDedicated: boolean;
  hasSpot: boolean;
}

/** What the price of a gp3 volume's size includes. */
export const GP3_BASELINE = { iops: 3000, throughput: 125 };

/** Each range of an io2 volume's IOPS is a product of its own. */
const IO2_TIERS = [
  { suffix: '', from: 0, to: 32_000 },
  { suffix: '.tier2', from: 32_000, to: 64_000 },
  { suffix: '.tier3', from: 64_000, to: Infinity },
];

const SPOT_NOTE = 'Spot instances count at the On-Demand price. Their real price varies, and is usually much lower.';
const DEDICATED_NOTE = "The region's hourly fee for having Dedicated Instances is left out.";
const MAGNETIC_NOTE = 'The I/O requests of standard volumes are left out.';

export const NAT_GATEWAY = hourlyItem('NAT gateway', {
  service: 'AmazonEC2',
  attributes: { productFamily: 'NAT Gateway' },
  usageType: 'NatGateway-Hours',
});

export const LOAD_BALANCER = hourlyItem('Network Load Balancer', {
  service: 'AWSELB',
  attributes: { productFamily: 'Load Balancer-Network' },
  usageType: 'LoadBalancerUsage',
});

export const PUBLIC_ADDRESS = hourlyItem('public IPv4 address', {
  service: 'AmazonVPC',
  attributes: { group: 'VPCPublicIPv4Address' },
  usageType: 'PublicIPv4:InUseAddress',
});

/** A running instance. Of several types, `rule` says whose price counts. */
export function instanceItem(types: string[], { isDedicated, hasSpot }: Purchase, rule: 'lowest' | 'highest'): Item {
  const toName = (text: string): string => (isDedicated ? `dedicated ${text}` : text);
  const charges = types.map((instanceType): Charge => {
    // No product family is named, since metal types have one of their own.
    const attributes = {
      instanceType,
      tenancy: isDedicated ? 'Dedicated' : 'Shared',
      operatingSystem: 'Linux',
      preInstalledSw: 'NA',
      licenseModel: 'No License required',
      capacitystatus: 'Used',
      marketoption: 'OnDemand',
    };
    const product: Product = { name: toName(instanceType), service: 'AmazonEC2', attributes, unit: 'Hrs' };
    return { product, quantity: HOURS_PER_MONTH };
  });
  const choice = types.length > 1 ? `${rule}-priced of ` : '';
  return {
    name: toName(`${choice}${types.join(', ')}${hasSpot ? ' (may be Spot)' : ''}`),
    note: [hasSpot && SPOT_NOTE, isDedicated && DEDICATED_NOTE].filter(Boolean).join(' ') || undefined,
    rule,
    charges,
  };
}

export function volumeItem({ type, size, iops = 0, throughput = 0 }: VolumeSettings): Item {
  if (!type || !size) return unknownItem('volume', 'its launch template does not state its type and size');
  const charge = (what: string, usageType: string, unit: string, quantity: number): Charge[] => {
    const attributes = { volumeApiName: type };
    const product: Product = { name: `${type} ${what}`, service: 'AmazonEC2', attributes, usageType, unit };
    return quantity > 0 ? [{ product, quantity }] : [];
  };
  // The oldest two types go by other names in their usage types.
  const suffix = { standard: '', io1: '.piops' }[type] ?? `.${type}`;
  const paidIops = { gp3: iops - GP3_BASELINE.iops, io1: iops, io2: iops }[type] ?? 0;
  const paidThroughput = type === 'gp3' ? throughput - GP3_BASELINE.throughput : 0;
  const iopsCharges = (type === 'io2' ? IO2_TIERS : [{ suffix: '', from: 0, to: Infinity }]).flatMap((tier) =>
    charge(
      `IOPS${tier.from > 0 ? ` above ${tier.from}` : ''}`,
      `EBS:VolumeP-IOPS${suffix}${tier.suffix}`,
      'IOPS-Mo',
      Math.min(paidIops, tier.to) - tier.from,
    ),
  );
  return {
    name: [`${type} ${size} GiB`, paidIops > 0 && `${iops} IOPS`, paidThroughput > 0 && `${throughput} MiB/s`]
      .filter(Boolean)
      .join(', '),
    note: type === 'standard' ? MAGNETIC_NOTE : undefined,
    rule: 'sum',
    charges: [
      ...charge('storage', `EBS:VolumeUsage${suffix}`, 'GB-Mo', size),
      ...iopsCharges,
      ...charge('throughput', `EBS:VolumeP-Throughput${suffix}`, 'GiBps-mo', paidThroughput / 1024),
    ],
  };
}

/** Something that is paid for, but that kwarm knows too little of to price. */
export function unknownItem(name: string, reason: string): Item {
  return { name, rule: 'unknown', reason };
}

function hourlyItem(name: string, product: Omit<Product, 'name' | 'unit'>): Item {
  return { name, rule: 'sum', charges: [{ product: { ...product, name, unit: 'Hrs' }, quantity: HOURS_PER_MONTH }] };
}
