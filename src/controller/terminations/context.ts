import type { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import type { EC2Client } from '@aws-sdk/client-ec2';
import type { Terminations } from '../../api/formats/termination-config.js';
import type { Clock } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import type { Kube } from '../../kube/client.js';

/** All that the controller's handling of terminations works with. */
export interface TerminationContext {
  clusterId: string;
  /** Absent where `nodeTerminationHandler` is off. */
  settings?: Terminations;
  /** Whether the VPC CNI gives instances interfaces and addresses. */
  hasPodInterfaces?: boolean;
  autoScaling: AutoScalingClient;
  ec2: EC2Client;
  kube: Kube;
  clock: Clock;
  log: Log;
}
