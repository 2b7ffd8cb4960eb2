import type { CapacityReservation, Instance } from '@aws-sdk/client-ec2';
import { GetCallerIdentityCommand } from '@aws-sdk/client-sts';
import { raceAbort } from '../../api/abort.js';
import { errorMessage, isBug } from '../../api/errors.js';
import { findMachineTypes, type MachineType } from '../../aws/compute/machine-type.js';
import type { AwsClients } from '../../clients/aws/clients.js';
import { collect } from '../../clients/aws/paging.js';
import type { WaitContext } from '../../clients/clock.js';
import { type Demand, listMarkets } from './demand.js';
import { findVcpuQuota, type Market } from './vcpu-quotas.js';

export interface CapacityClients extends Pick<AwsClients, 'ec2' | 'sts'>, WaitContext {
  region: string;
  /** Aborts when the time is up. What has been read by then is used. */
  signal: AbortSignal;
}

/** What an account may run in a region, and what it runs. */
export interface Account {
  region: string;
  /** In vCPUs, by code. A quota that was not read has no entry, and limits nothing. */
  limits: Map<string, number>;
  /** By instance type. */
  vcpus: Map<string, number>;
  running: RunningInstance[];
  /** Absent where they could not be read. */
  reservations?: Reservation[];
  /** Why a part is missing. Each such part would only leave less room. */
  gaps: string[];
}

export interface RunningInstance {
  id: string;
  type: string;
  market: Market;
  autoScalingGroup?: string;
  reservationId?: string;
}

/** One that another account shares counts against that account's quota. */
export type Reservation = CapacityReservation & { CapacityReservationId: string; isShared: boolean };

/** Small, as an account's instances may be many and each is a long document. */
const PAGE_SIZE = 200;

/** Reads the quotas of the groups that have a concern, and what counts against them. */
export async function readAccount(
  demands: Demand[],
  known: Map<string, MachineType>,
  clients: CapacityClients,
): Promise<Account> {
  const { region, signal } = clients;
  const gaps = new Set<string>();
  const attempt = <T>(permission: string, read: Promise<T>): Promise<T | undefined> =>
    raceAbort(read, signal).catch((error: unknown) => {
      if (isBug(error)) throw error;
      gaps.add(signal.aborted ? `${permission} did not answer in time` : errorMessage(error));
      return undefined;
    });

  const concerned = demands.filter(({ concern }) => concern);
  const codes = new Set(
    concerned.flatMap((demand) =>
      listMarkets(demand).flatMap((market) => demand.types.flatMap((type) => findVcpuQuota(type, market)?.code ?? [])),
    ),
  );
  const counts = ({ type, market }: RunningInstance): boolean => codes.has(findVcpuQuota(type, market)?.code ?? '');
  const [limits = new Map<string, number>(), running = [], reservations] = await Promise.all([
    attempt('servicequotas:GetServiceQuota', readLimits([...codes], clients)),
    codes.size > 0 ? attempt('ec2:DescribeInstances', listRunning(counts, clients)) : undefined,
    attempt('ec2:DescribeCapacityReservations', listReservations(clients)),
  ]);
  const names = [
    ...demands.flatMap(({ types }) => types),
    ...running.map(({ type }) => type),
    ...(reservations ?? []).flatMap(({ InstanceType }) => InstanceType ?? []),
  ];
  const unknown = limits.size > 0 ? [...new Set(names)].filter((name) => !known.has(name)) : [];
  const more = unknown.length > 0 ? await attempt('ec2:DescribeInstanceTypes', findMachineTypes(unknown, clients)) : [];
  const vcpus = new Map([...known, ...(more ?? [])].map(([name, type]) => [name, type.vcpus]));
  return { region, limits, vcpus, running, reservations, gaps: [...gaps] };
}

async function readLimits(codes: string[], clients: CapacityClients): Promise<Map<string, number>> {
  if (codes.length === 0) return new Map();
  // Most plans never need this client.
  const { createQuotaReader } = await import('../../clients/aws/service-quotas.js');
  const readQuota = createQuotaReader(clients.region, clients.sts.config.credentials, clients);
  return new Map(await Promise.all(codes.map(async (code) => [code, await readQuota(code)] as const)));
}

/** An instance that is pending, stopped or hibernated counts against no quota. */
function listRunning(
  isWanted: (instance: RunningInstance) => boolean,
  { ec2, signal }: CapacityClients,
): Promise<RunningInstance[]> {
  const Filters = [{ Name: 'instance-state-name', Values: ['running'] }];
  const pages = ec2.paginateDescribeInstances({ Filters }, { pageSize: PAGE_SIZE });
  return collect(pages, ({ Reservations = [] }) => {
    signal.throwIfAborted();
    return Reservations.flatMap(({ Instances = [] }) => Instances.flatMap(toRunningInstance)).filter(isWanted);
  });
}

/** Capacity Blocks and Dedicated Hosts have quotas of their own. */
function toRunningInstance(instance: Instance): RunningInstance[] {
  const { InstanceId: id = '', InstanceType: type = '', InstanceLifecycle, Placement, Tags } = instance;
  if ((InstanceLifecycle && InstanceLifecycle !== 'spot') || Placement?.Tenancy === 'host') return [];
  const market = InstanceLifecycle ? 'Spot' : 'On-Demand';
  const autoScalingGroup = Tags?.find(({ Key }) => Key === 'aws:autoscaling:groupName')?.Value;
  return [{ id, type, market, autoScalingGroup, reservationId: instance.CapacityReservationId }];
}

async function listReservations({ ec2, sts }: CapacityClients): Promise<Reservation[]> {
  const all = await collect(ec2.paginateDescribeCapacityReservations({}), (page) => page.CapacityReservations);
  if (all.length === 0) return [];
  const { Account: self } = await sts.send(new GetCallerIdentityCommand({}));
  return all.map(({ CapacityReservationId = '', ...rest }) => ({
    ...rest,
    CapacityReservationId,
    isShared: rest.OwnerId !== self,
  }));
}
