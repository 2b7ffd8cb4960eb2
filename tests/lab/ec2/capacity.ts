/** What EC2 checks before it runs an instance: a reservation's room, or else the zone's capacity and the vCPU quota. */
import { AwsError } from '../front/errors.js';

/** What every quota is until a test sets it. */
export const AMPLE_VCPUS = 10_000;

/** The two On-Demand quotas that the lab enforces. */
const QUOTAS = { 'L-DB2E81BA': /^(g|vt)\d/, 'L-1216C47A': /^[acmrt]\d/ };

/** Gives the id of the reservation that the instance runs in, if any. It throws what EC2 would. */
export function admitInstance(cloud, { type, subnet, reservationSpecification = {} }, { isStart = false } = {}) {
  const zone = subnet.AvailabilityZone;
  const { CapacityReservationPreference: preference, CapacityReservationTarget: target } = reservationSpecification;
  const reservation = [...cloud.reservations.values()].find(
    (each) =>
      preference !== 'none' &&
      each.State === 'active' &&
      each.InstanceType === type &&
      each.AvailabilityZone === zone &&
      countAvailable(cloud, each) > 0 &&
      (target?.CapacityReservationIds?.includes(each.CapacityReservationId) ?? each.InstanceMatchCriteria === 'open'),
  );
  if (reservation) return reservation.CapacityReservationId;
  if (preference === 'capacity-reservations-only') {
    const message =
      'The requested reservation does not have sufficient compatible and available capacity for this request.';
    throw new AwsError('ReservationCapacityExceeded', message);
  }
  checkQuota(cloud, type);
  if (!cloud.exhaustedTypes.has(type)) return undefined;
  const message = isStart
    ? 'Insufficient capacity.'
    : `We currently do not have sufficient ${type} capacity in the Availability Zone you requested (${zone}).`;
  throw new AwsError('InsufficientInstanceCapacity', message, 500);
}

export function countAvailable(cloud, { CapacityReservationId, TotalInstanceCount, State }) {
  const used = listActive(cloud).filter(({ reservationId }) => reservationId === CapacityReservationId);
  return State === 'active' ? TotalInstanceCount - used.length : 0;
}

function checkQuota(cloud, type) {
  const [code, family] = Object.entries(QUOTAS).find(([, pattern]) => pattern.test(type)) ?? [];
  const limit = cloud.quotas.get(code);
  if (limit === undefined) return;
  const unused = [...cloud.reservations.values()].flatMap((each) =>
    Array(countAvailable(cloud, each)).fill(each.InstanceType),
  );
  const counted = [type, ...unused, ...listActive(cloud).map((instance) => instance.type)].filter((each) =>
    family.test(each),
  );
  if (counted.reduce((sum, each) => sum + countVcpus(each), 0) <= limit) return;
  throw new AwsError(
    'VcpuLimitExceeded',
    `You have requested more vCPU capacity than your current vCPU limit of ${limit} allows for the instance bucket that the specified instance type belongs to.`,
  );
}

function listActive(cloud) {
  return [...cloud.instances.values()].filter(({ state }) => state === 'pending' || state === 'running');
}

/** By the size in its name, which holds for the types that the suites use. */
function countVcpus(type) {
  const [size, multiple] = /(\d*)xlarge$/.exec(type) ?? [];
  return size ? 4 * Number(multiple || 1) : 2;
}
