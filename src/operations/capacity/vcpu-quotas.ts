export type Market = 'On-Demand' | 'Spot';

/** One of EC2's limits on the vCPUs that an account runs in a region. */
export interface VcpuQuota {
  code: string;
  name: string;
}

/** The letters that a type's name starts with, the quota's name, and its codes for On-Demand and Spot. */
const FAMILIES: [RegExp, string, string, string?][] = [
  [/^inf/, 'Inf', 'L-1945791B', 'L-B5D1601B'],
  [/^trn/, 'Trn', 'L-2C3B7624', 'L-6B0D517C'],
  [/^dl/, 'DL', 'L-6E869C2A', 'L-85EED4F7'],
  [/^hpc/, 'HPC', 'L-F7808C92'],
  [/^(g|vt)/, 'G and VT', 'L-DB2E81BA', 'L-3819A6DF'],
  [/^p/, 'P', 'L-417A185B', 'L-7212CCBC'],
  [/^f/, 'F', 'L-74FC7D96', 'L-88CF9481'],
  [/^x/, 'X', 'L-7295265B', 'L-E3A00192'],
  [/^u/, 'High Memory', 'L-43DA4232'],
  [/^(?!mac)[acdhimrtz]/, 'Standard', 'L-1216C47A', 'L-34B43A08'],
];

/** Undefined for a type that has none, such as a Mac, or that is newer than this list. */
export function findVcpuQuota(type: string, market: Market): VcpuQuota | undefined {
  const [, family, onDemand, spot] = FAMILIES.find(([pattern]) => pattern.test(type)) ?? [];
  const code = market === 'Spot' ? spot : onDemand;
  return code ? { code, name: `${market} ${family ?? ''}` } : undefined;
}
