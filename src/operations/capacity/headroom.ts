import type { Account, Reservation, RunningInstance } from './account.js';
import { countOnDemand, type Purchase } from './demand.js';
import { findVcpuQuota, type Market, type VcpuQuota } from './vcpu-quotas.js';

/** How many instances did not fit, and why. */
export interface Fit {
  missing: number;
  /** The quotas that ran out. Empty where only a reservation's room was allowed. */
  exhausted: ExhaustedQuota[];
}

export interface ExhaustedQuota extends VcpuQuota {
  /** These three are in vCPUs. `taken` is without the instances that were to fit. */
  limit: number;
  taken: number;
  each: number;
  type: string;
}

/**
 * What is left of an account's quotas and reservations. Where AWS has a choice, such as among a mixed policy's types,
 * it assumes the one that lets most instances run.
 */
export class Headroom {
  private constructor(
    private readonly account: Account,
    /** Free vCPUs, by quota. */
    private readonly vcpus: Map<string, number>,
    /** Free places, by reservation. */
    private readonly places: Map<string, number>,
  ) {}

  /** As if nothing ran, and nothing were reserved but what a group can use. */
  static ofEmpty(account: Account): Headroom {
    const places = listUsable(account).map(
      (each) => [each.CapacityReservationId, each.TotalInstanceCount ?? 0] as const,
    );
    return new Headroom(account, new Map(account.limits), new Map(places));
  }

  /** As it is now, once the instances that `isLeaving` selects have stopped. */
  static measure(account: Account, isLeaving: (instance: RunningInstance) => boolean): Headroom {
    const room = new Headroom(account, new Map(account.limits), new Map());
    const shared = account.reservations?.filter(({ isShared }) => isShared).map((each) => each.CapacityReservationId);
    const freed = new Map<string | undefined, number>();
    for (const instance of account.running) {
      const { type, market, reservationId } = instance;
      if (isLeaving(instance)) freed.set(reservationId, (freed.get(reservationId) ?? 0) + 1);
      else if (!shared?.includes(reservationId ?? '')) room.charge(type, market, 1);
    }
    for (const reservation of listUsable(account)) {
      const { CapacityReservationId: id, InstanceType = '', AvailableInstanceCount = 0, isShared } = reservation;
      const unused = AvailableInstanceCount + (freed.get(id) ?? 0);
      room.places.set(id, unused);
      if (!isShared) room.charge(InstanceType, 'On-Demand', unused);
    }
    return room;
  }

  copy(): Headroom {
    return new Headroom(this.account, new Map(this.vcpus), new Map(this.places));
  }

  /** Takes room for `count` more instances of a group that has `present`, as far as there is any. */
  take(purchase: Purchase, present: number, count: number): Fit {
    if (count <= 0 || purchase.types.length === 0) return { missing: 0, exhausted: [] };
    const onDemand = countOnDemand(purchase, present + count) - countOnDemand(purchase, present);
    const unreserved = this.takePlaces(purchase, onDemand);
    const fits = [
      purchase.reservation?.preference === 'capacity-reservations-only'
        ? { missing: unreserved, exhausted: [] }
        : this.takeVcpus(purchase.types, 'On-Demand', unreserved),
      this.takeVcpus(purchase.types, 'Spot', count - onDemand),
    ];
    return {
      missing: fits.reduce((sum, { missing }) => sum + missing, 0),
      exhausted: fits.flatMap((fit) => fit.exhausted),
    };
  }

  /** Gives how many are left over. An unused place has been charged to the quota already. */
  private takePlaces(purchase: Purchase, count: number): number {
    // Reservations that could not be read may hold all that a group asks of them.
    if (!this.account.reservations) return (purchase.reservation?.preference ?? 'none') === 'none' ? count : 0;
    let left = count;
    for (const { CapacityReservationId: id } of listUsable(this.account).filter((each) => mayUse(purchase, each))) {
      const free = this.places.get(id) ?? 0;
      this.places.set(id, Math.max(free - left, 0));
      left = Math.max(left - free, 0);
    }
    return left;
  }

  private takeVcpus(types: string[], market: Market, count: number): Fit {
    const { limits, vcpus } = this.account;
    const exhausted: ExhaustedQuota[] = [];
    let missing = count;
    for (const type of types.toSorted((a, b) => (vcpus.get(a) ?? 0) - (vcpus.get(b) ?? 0))) {
      const [quota, each] = [findVcpuQuota(type, market), vcpus.get(type)];
      const [limit, free] = [limits, this.vcpus].map((byCode) => byCode.get(quota?.code ?? ''));
      if (!quota || !each || limit === undefined || free === undefined) return { missing: 0, exhausted: [] };
      const fitting = Math.min(missing, Math.max(Math.floor(free / each), 0));
      this.charge(type, market, fitting);
      missing -= fitting;
      if (!exhausted.some(({ code }) => code === quota.code))
        exhausted.push({ ...quota, limit, taken: limit - free, each, type });
    }
    return { missing, exhausted: missing > 0 ? exhausted : [] };
  }

  private charge(type: string, market: Market, count: number): void {
    const code = findVcpuQuota(type, market)?.code ?? '';
    const free = this.vcpus.get(code);
    if (free !== undefined) this.vcpus.set(code, free - count * (this.account.vcpus.get(type) ?? 0));
  }
}

/** Whether it is of a kind that a group can launch into without a market type of its own. */
export function isOrdinary({ ReservationType = 'default', Interruptible }: Reservation): boolean {
  return ReservationType === 'default' && !Interruptible;
}

function listUsable({ reservations = [] }: Account): Reservation[] {
  return reservations.filter((each) => each.State === 'active' && isOrdinary(each));
}

/** EC2 does not list a resource group's members, so any reservation that matches may be one. */
function mayUse({ types, zones, reservation: wanted }: Purchase, reservation: Reservation): boolean {
  const { CapacityReservationId, InstanceType = '', AvailabilityZone = '', InstanceMatchCriteria } = reservation;
  if (wanted?.preference === 'none' || !types.includes(InstanceType)) return false;
  if (zones.length > 0 && !zones.includes(AvailabilityZone)) return false;
  if (wanted?.id) return wanted.id === CapacityReservationId;
  return wanted?.resourceGroupArn !== undefined || InstanceMatchCriteria === 'open';
}
