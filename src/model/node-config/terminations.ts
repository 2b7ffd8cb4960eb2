import type { Terminations } from '../../api/formats/termination-config.js';
import type { TerminationHandler } from '../../api/resolved/cluster.js';

export function buildTerminations(terminationHandler: TerminationHandler): Terminations {
  const {
    enableSpotInterruptionDraining,
    enableScheduledEventDraining,
    enableRebalanceMonitoring,
    enableRebalanceDraining,
    excludeFromLoadBalancers,
    podTerminationGracePeriod,
  } = terminationHandler;

  const responses: Terminations['responses'] = { Termination: 'drain', ReturnToPool: 'drain' };
  if (enableRebalanceDraining || enableRebalanceMonitoring) {
    // An interruption replaces the recommendation before it, and must not uncordon the node.
    responses.SpotInterruption = responses.RebalanceRecommendation = enableRebalanceDraining ? 'drain' : 'cordon';
  }
  if (enableSpotInterruptionDraining) responses.SpotInterruption = 'drain';
  if (enableScheduledEventDraining) {
    responses.MaintenanceScheduled = 'announce';
    responses.MaintenanceDue = 'drain';
  }
  return {
    responses,
    staysInLoadBalancers: !excludeFromLoadBalancers || undefined,
    gracePeriodSeconds: podTerminationGracePeriod < 0 ? undefined : podTerminationGracePeriod,
  };
}
