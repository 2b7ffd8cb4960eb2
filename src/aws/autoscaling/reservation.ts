import type { AutoScalingGroup, CapacityReservationSpecification } from '@aws-sdk/client-auto-scaling';

interface CapacityReservation {
  preference: Exclude<CapacityReservationSpecification['CapacityReservationPreference'], 'default' | undefined>;
  id?: string;
  resourceGroupArn?: string;
}

/** The Capacity Reservations that a group launches into. All are absent for AWS's default. */
export type ReservationFields = {
  CapacityReservationPreference?: CapacityReservation['preference'];
  CapacityReservationID?: string;
  CapacityReservationGroupARN?: string;
};

/** An update keeps a specification that it leaves out, so that of `old` is cleared with the default. */
export function toReservationRequest(
  { CapacityReservationPreference, CapacityReservationID: id, CapacityReservationGroupARN: arn }: ReservationFields,
  old?: ReservationFields,
): CapacityReservationSpecification | undefined {
  if (!CapacityReservationPreference)
    return old?.CapacityReservationPreference && { CapacityReservationPreference: 'default' };
  return {
    CapacityReservationPreference,
    ...(id && { CapacityReservationTarget: { CapacityReservationIds: [id] } }),
    ...(arn && { CapacityReservationTarget: { CapacityReservationResourceGroupArns: [arn] } }),
  };
}

export function getReservation({
  CapacityReservationSpecification = {},
}: AutoScalingGroup): CapacityReservation | undefined {
  const { CapacityReservationPreference: preference, CapacityReservationTarget: target } =
    CapacityReservationSpecification;
  if (!preference || preference === 'default') return undefined;
  // A target has no effect under this one.
  if (preference === 'none') return { preference };
  return {
    preference,
    id: target?.CapacityReservationIds?.[0],
    resourceGroupArn: target?.CapacityReservationResourceGroupArns?.[0],
  };
}

export function toReservationFields(reservation: CapacityReservation | undefined): ReservationFields {
  return {
    CapacityReservationPreference: reservation?.preference,
    CapacityReservationID: reservation?.id,
    CapacityReservationGroupARN: reservation?.resourceGroupArn,
  };
}
