import { fieldError, type Finding } from '../finding.js';
import type { ResolvedGroup } from '../resolved/group.js';

export function* checkCapacityReservation(group: ResolvedGroup, region: string): Generator<Finding> {
  const { manifest, capacityReservation, mixedInstances: mix, maxPrice } = group;
  if (!capacityReservation) return;
  const { id, resourceGroupArn, preference } = capacityReservation;
  const at = (field: string, message: string): Finding => fieldError(manifest, ['capacityReservation', field], message);
  if (id && resourceGroupArn) yield at('id', 'cannot be used together with resourceGroupArn; keep one');
  if (resourceGroupArn && resourceGroupArn.split(':')[3] !== region)
    yield at('resourceGroupArn', `must be in the cluster's region, ${region}`);
  if (preference === 'none') {
    if (id ?? resourceGroupArn) yield at('preference', 'none avoids every reservation, so AWS refuses it beside one');
    return;
  }
  if (mix ? mix.onDemandBase === 0 && mix.onDemandAboveBase === 0 : maxPrice !== undefined) {
    const message = 'only On-Demand instances use a reservation, and this group is all Spot; remove this';
    yield fieldError(manifest, 'capacityReservation', message);
  }
}
