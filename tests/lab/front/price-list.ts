import { hash } from 'node:crypto';

/**
 * A small price list for us-east-1, for the lab and the unit tests. It is no recording from an AWS account.
 *
 * The documents' shape is that of the real answer in the AWS CLI's example for `pricing get-products`, and of answers
 * for a public IPv4 address that others have published. Attributes that kwarm does not ask for are left out, and the
 * SKUs and dates are made up. Families, usage types and units follow those answers, the filters of Infracost and
 * Karpenter, and rows of the price list that public repositories quote. The usage types of metal and dedicated
 * instances, and the rows that exist only to be passed over, are written by analogy.
 *
 * Each figure is marked with where it was seen. A "test value" is made up, or was not checked against any source.
 */

const REGION = { regionCode: 'us-east-1', location: 'US East (N. Virginia)', locationType: 'AWS Region' };

const INSTANCES = {
  // Karpenter's generated list of 2026-01-19.
  ...{ 'g4dn.xlarge': 0.526, 'g5.xlarge': 1.006, 'g6.xlarge': 0.8048 },
  ...{ 'c5.large': 0.085, 'm5.large': 0.096, 'm5.xlarge': 0.192, 'm5.metal': 4.608 },
  // Infracost's golden files, which have 30.37 for 730 hours.
  't3.medium': 0.0416,
  // Test values.
  ...{ 't3.micro': 0.0104, 't3.large': 0.0832, 't4g.medium': 0.0336 },
};

const PRODUCTS = [
  ...Object.entries(INSTANCES).flatMap(([type, price]) => [
    instance(type, price),
    // Test values, for products that differ from the one above in a single attribute.
    instance(type, price + 0.01, { tenancy: 'Dedicated', usagetype: `DedicatedUsage:${type}` }),
    instance(type, price * 2, { operatingSystem: 'Windows' }),
    instance(type, price * 3, { preInstalledSw: 'SQL Web' }),
    instance(type, price * 4, { capacitystatus: 'UnusedCapacityReservation', usagetype: `UnusedBox:${type}` }),
    instance(type, 0, { marketoption: 'CapacityBlock' }),
  ]),

  // Infracost's golden files.
  ebs('Storage', 'gp3', 'VolumeUsage.gp3', 'GB-Mo', 0.08),
  ebs('System Operation', 'gp3', 'VolumeP-IOPS.gp3', 'IOPS-Mo', 0.005),
  ebs('Provisioned Throughput', 'gp3', 'VolumeP-Throughput.gp3', 'GiBps-mo', 40.96),
  ebs('Storage', 'gp2', 'VolumeUsage.gp2', 'GB-Mo', 0.1),
  ebs('Storage', 'io1', 'VolumeUsage.piops', 'GB-Mo', 0.125),
  ebs('System Operation', 'io1', 'VolumeP-IOPS.piops', 'IOPS-Mo', 0.065),
  ebs('Storage', 'st1', 'VolumeUsage.st1', 'GB-Mo', 0.045),
  ebs('Storage', 'sc1', 'VolumeUsage.sc1', 'GB-Mo', 0.015),
  ebs('Storage', 'standard', 'VolumeUsage', 'GB-Mo', 0.05),
  ebs('System Operation', 'standard', 'VolumeIOUsage', 'IOs', 0.00000005),
  // Its unit is that of a published answer for Ireland.
  ebs('Storage', 'io2', 'VolumeUsage.io2', 'GB-month', 0.125),
  ebs('System Operation', 'io2', 'VolumeP-IOPS.io2', 'IOPS-Mo', 0.065),
  // As public repositories quote them from the price list.
  ebs('System Operation', 'io2', 'VolumeP-IOPS.io2.tier2', 'IOPS-Mo', 0.0455),
  ebs('System Operation', 'io2', 'VolumeP-IOPS.io2.tier3', 'IOPS-Mo', 0.03185),

  // Test values. They come first, and fill the lab's first page.
  product('AmazonEC2', 'NAT Gateway', { usagetype: 'USE1-RegionalNatGateway-Hours' }, 'Hrs', 0.09),
  product('AmazonEC2', 'NAT Gateway', { usagetype: 'USE1-RegionalNatGateway-Bytes' }, 'GB', 0.09),
  product('AmazonEC2', 'NAT Gateway', { usagetype: 'NatGateway-Prvd-Gbps' }, 'Gbps-hrs', 1),
  // Infracost's golden files.
  product('AmazonEC2', 'NAT Gateway', { usagetype: 'NatGateway-Bytes' }, 'GB', 0.045),
  product('AmazonEC2', 'NAT Gateway', { usagetype: 'NatGateway-Hours' }, 'Hrs', 0.045),
  product('AWSELB', 'Load Balancer-Network', { usagetype: 'LCUUsage' }, 'LCU-Hrs', 0.006),
  product('AWSELB', 'Load Balancer-Network', { usagetype: 'LoadBalancerUsage' }, 'Hrs', 0.0225),
  product('AWSELB', 'Load Balancer-Application', { usagetype: 'LoadBalancerUsage' }, 'Hrs', 0.0225),

  // The published answers, which are for Mumbai and Sydney and have no product family.
  ...['IdleAddress', 'InUseAddress'].map((state) =>
    product(
      'AmazonVPC',
      undefined,
      { group: 'VPCPublicIPv4Address', usagetype: `USE1-PublicIPv4:${state}` },
      'Hrs',
      0.005,
    ),
  ),
];

/** The documents that match a request for GetProducts. */
export function findProducts({ ServiceCode, Filters = [] }) {
  const matches = ({ productFamily, attributes }) =>
    Filters.every(({ Field, Value }) => ({ productFamily, ...attributes })[Field] === Value);
  return PRODUCTS.filter((each) => each.serviceCode === ServiceCode && matches(each.product)).map((each) =>
    JSON.stringify(each),
  );
}

/** One document. `price` is a number, or a list of tiers as `[beginRange, endRange, price]`. */
export function product(serviceCode, productFamily, attributes, unit, price, currency = 'USD') {
  const sku = hash('sha256', JSON.stringify([productFamily, attributes, price]))
    .slice(0, 16)
    .toUpperCase();
  const offerTermCode = 'JRTCKXETXF';
  const dimensions = (Array.isArray(price) ? price : [[0, 'Inf', price]]).map(([begin, end, amount], index) => {
    const rateCode = `${sku}.${offerTermCode}.6YS6EN2CT${7 + index}`;
    const range = { beginRange: String(begin), endRange: String(end) };
    const pricePerUnit = { [currency]: amount.toFixed(10) };
    return [rateCode, { unit, ...range, description: `${amount} per ${unit}`, appliesTo: [], rateCode, pricePerUnit }];
  });
  const term = { sku, offerTermCode, effectiveDate: '2026-01-01T00:00:00Z', termAttributes: {} };
  return {
    product: { productFamily, attributes: { servicecode: serviceCode, ...REGION, ...attributes }, sku },
    serviceCode,
    terms: { OnDemand: { [`${sku}.${offerTermCode}`]: { priceDimensions: Object.fromEntries(dimensions), ...term } } },
    version: '20260101000000',
    publicationDate: '2026-01-01T00:00:00Z',
  };
}

function instance(instanceType, price, differences = {}) {
  const family = instanceType.includes('.metal') ? 'Compute Instance (bare metal)' : 'Compute Instance';
  const attributes = {
    instanceType,
    usagetype: `BoxUsage:${instanceType}`,
    tenancy: 'Shared',
    operatingSystem: 'Linux',
    preInstalledSw: 'NA',
    licenseModel: 'No License required',
    capacitystatus: 'Used',
    marketoption: 'OnDemand',
  };
  return product('AmazonEC2', family, { ...attributes, ...differences }, 'Hrs', price);
}

function ebs(family, volumeApiName, usage, unit, price) {
  return product('AmazonEC2', family, { volumeApiName, usagetype: `EBS:${usage}` }, unit, price);
}
