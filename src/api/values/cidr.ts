import ipaddr from 'ipaddr.js';

/** An IPv4 range, as the numbers of its first and last address. */
export interface Range {
  first: number;
  last: number;
  bits: number;
}

/** Undefined unless the text is a range written in full, with no host bits set. */
export function parseRange(text: string): Range | undefined {
  if (!ipaddr.IPv4.isValidCIDRFourPartDecimal(text)) return undefined;
  const [address, bits] = ipaddr.IPv4.parseCIDR(text);
  const first = address.octets.reduce((sum, octet) => sum * 256 + octet);
  const size = 2 ** (32 - bits);
  return first % size === 0 && text.endsWith(`/${bits}`) ? { first, last: first + size - 1, bits } : undefined;
}

/** Undefined unless AWS would take the range for a VPC or a subnet. */
export function parseAwsRange(text = ''): Range | undefined {
  const range = parseRange(text);
  return range && range.bits >= 16 && range.bits <= 28 ? range : undefined;
}

export function isIpv6Range(text: string): boolean {
  return ipaddr.IPv6.isValidCIDR(text);
}

/** An entry of an access list, as AWS reads it back. */
export function normalizeSource(text: string): string {
  if (!isIpv6Range(text)) return text;
  return `${ipaddr.IPv6.networkAddressFromCIDR(text).toRFC5952String()}/${ipaddr.IPv6.parseCIDR(text)[1]}`;
}

export function contains(outer: Range, inner: Range): boolean {
  return outer.first <= inner.first && inner.last <= outer.last;
}

export function overlap(a: Range, b: Range): boolean {
  return a.first <= b.last && b.first <= a.last;
}

/** The `index`th of the `/bits` ranges that `outer` divides into. */
export function subrange(outer: Range, bits: number, index: number): string {
  return `${formatAddress(outer.first + index * 2 ** (32 - bits))}/${bits}`;
}

/** All the `/bits` ranges that `outer` divides into. None if it is smaller than they are. */
export function splitRange(outer: Range, bits: number): Range[] {
  const size = 2 ** (32 - bits);
  return Array.from({ length: Math.floor(2 ** (bits - outer.bits)) }, (_, index) => {
    const first = outer.first + index * size;
    return { first, last: first + size - 1, bits };
  });
}

export function formatRange({ first, bits }: Range): string {
  return `${formatAddress(first)}/${bits}`;
}

export function formatAddress(address: number): string {
  return [24, 16, 8, 0].map((shift) => (address >>> shift) & 255).join('.');
}
