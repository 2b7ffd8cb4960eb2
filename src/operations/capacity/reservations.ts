import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import type { MachineImage } from '../../aws/compute/machine-image.js';
import type { Account, Reservation } from './account.js';
import { isOrdinary } from './headroom.js';

const FIELD = 'capacityReservation';
const LINUX = 'Linux/UNIX';
const NOT_YET_ACTIVE = ['assessing', 'delayed', 'pending', 'scheduled'];

/** Whether a group can use the reservation that it names, and what reservations mean for its pool. */
export function* checkReservation(
  group: ResolvedGroup,
  image: MachineImage | undefined,
  { region, reservations }: Account,
): Generator<Finding> {
  const { manifest, capacityReservation: wanted } = group;
  if (!wanted || wanted.preference === 'none') return;
  const { id } = wanted;
  const found = reservations?.find(({ CapacityReservationId }) => CapacityReservationId === id);
  if (id && reservations) {
    const problem = found ? whyUnusable(found, group, image) : `is not among this account's in ${region}; name another`;
    if (problem) {
      yield fieldError(manifest, [FIELD, 'id'], `${id} ${problem}`);
      return;
    }
    if (found?.State !== 'active')
      yield fieldNotice(
        manifest,
        [FIELD, 'id'],
        `${id} is ${found?.State ?? ''}, and takes no instance until it is active`,
      );
  }
  for (const message of listPoolWarnings(group, found)) yield fieldNotice(manifest, FIELD, message);
}

function whyUnusable(reservation: Reservation, group: ResolvedGroup, image?: MachineImage): string | undefined {
  const {
    State = '',
    InstanceType = '',
    AvailabilityZone = '',
    InstancePlatform = LINUX,
    Tenancy = 'default',
  } = reservation;
  const zones = group.subnets.flatMap(({ zone }) => zone ?? []);
  const platform = image?.platform ?? LINUX;
  if (!isOrdinary(reservation))
    return 'is a Capacity Block or interruptible, and kwarm launches only into ordinary reservations; name another';
  if (State !== 'active' && !NOT_YET_ACTIVE.includes(State)) return `is ${State}; name another, or remove this`;
  if (!group.mixedInstances?.requirements && !group.machineTypes.includes(InstanceType))
    return `is for ${InstanceType}, and the group launches ${group.machineTypes.join(' or ')}; make them agree`;
  if (!zones.includes(AvailabilityZone)) return `is in ${AvailabilityZone}; give the group a subnet there`;
  if (!isSamePlatform(InstancePlatform, platform))
    return `is for ${InstancePlatform}, and the group's image is ${platform}; make them agree`;
  return Tenancy === (group.tenancy ?? 'default') ? undefined : `has ${Tenancy} tenancy; set tenancy: ${Tenancy}`;
}

/** Reservations and images spell the licensed kinds of Linux differently, so those are not told apart. */
function isSamePlatform(reserved: string, ofImage: string): boolean {
  return !reserved.startsWith('Windows') && (reserved === LINUX) === (ofImage === LINUX || ofImage.includes('BYOL'));
}

function* listPoolWarnings(group: ResolvedGroup, reservation?: Reservation): Generator<string> {
  const { warmPool, capacityReservation: wanted, hibernates } = group;
  if (!warmPool || warmPool.poolState === 'Running') return;
  yield 'a reservation costs the On-Demand price even while its instance is parked, so it cancels what the pool saves';
  if (wanted?.id ?? wanted?.resourceGroupArn) {
    const end = reservation?.EndDate ? `, as this one does at ${reservation.EndDate.toISOString()}` : '';
    yield (
      `a parked instance cannot start once the reservation that it targets has ended${end}; ` +
      'before then, change this and run `kwarm rolling-update warmpool --yes`'
    );
  }
  if (hibernates) yield 'a reservation does not assure that a hibernated instance resumes';
}
