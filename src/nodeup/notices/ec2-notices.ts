import type { InstanceMetadata } from '../../clients/aws/instance-metadata.js';
import { MINUTE } from '../../clients/clock.js';
import type { Notice } from '../../kube/notice.js';

interface ScheduledEvent {
  NotBefore?: string;
  State?: string;
}

// Maintenance is announced days ahead. This leaves time for a drain that a budget holds up.
const DRAIN_AHEAD = 20 * MINUTE;

/** The most pressing thing that the metadata service says EC2 is going to do to the instance. */
export async function readEc2Notice(
  metadata: InstanceMetadata,
  now: Date,
  signal: AbortSignal,
): Promise<Notice | undefined> {
  if (await metadata.read('spot/instance-action', signal)) return 'SpotInterruption';
  const events = JSON.parse((await metadata.read('events/maintenance/scheduled', signal)) ?? '[]') as ScheduledEvent[];
  const coming = events.filter(({ State = '' }) => !/^(completed|cancell?ed)$/i.test(State));
  // A time that cannot be read counts as near.
  const isFarOff = ({ NotBefore = '' }: ScheduledEvent) => Date.parse(NotBefore) - now.getTime() > DRAIN_AHEAD;
  if (!coming.every(isFarOff)) return 'MaintenanceDue';
  if (await metadata.read('events/recommendations/rebalance', signal)) return 'RebalanceRecommendation';
  return coming.length > 0 ? 'MaintenanceScheduled' : undefined;
}
