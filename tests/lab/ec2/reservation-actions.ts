import { ACCOUNT, newId } from '../front/account.js';
import { AwsError } from '../front/errors.js';
import { countAvailable } from './capacity.js';
import { ec2Page, matchesFilters } from './filters.js';

export function CreateCapacityReservation(cloud, { InstanceCount, ...request }) {
  const reservation = {
    InstanceMatchCriteria: 'open',
    Tenancy: 'default',
    ...request,
    CapacityReservationId: newId('cr'),
    OwnerId: ACCOUNT,
    ReservationType: 'default',
    State: 'active',
    TotalInstanceCount: InstanceCount,
  };
  cloud.reservations.set(reservation.CapacityReservationId, reservation);
  return { CapacityReservation: describe(cloud, reservation) };
}

export function CancelCapacityReservation(cloud, { CapacityReservationId }) {
  find(cloud, CapacityReservationId).State = 'cancelled';
  return { Return: true };
}

export function DescribeCapacityReservations(cloud, request) {
  const { CapacityReservationIds: ids, Filters } = request;
  const reservations = (ids?.map((id) => find(cloud, id)) ?? [...cloud.reservations.values()])
    .filter((each) => matchesFilters(each, Filters, { state: each.State }))
    .map((each) => describe(cloud, each));
  return ec2Page(cloud, 'CapacityReservations', reservations, request, ids);
}

function describe(cloud, reservation) {
  return { ...reservation, AvailableInstanceCount: countAvailable(cloud, reservation) };
}

function find(cloud, id) {
  if (cloud.reservations.has(id)) return cloud.reservations.get(id);
  throw new AwsError('InvalidCapacityReservationId.NotFound', `The capacity reservation ID '${id}' was not found`);
}
