import { Type } from '@sinclair/typebox';
import { flag, ignored, integer, optional, section, text } from './field.js';

const NO_POD = "kwarm's agent and controller do this work, and there is no pod";
const NO_QUEUE = 'kwarm drains behind a lifecycle hook, and has no queue';
const amount = Type.Unsafe<number | string>({ type: ['number', 'string'] });

const NodeTerminationHandler = section(
  {
    enabled: optional(flag, 'False takes away the terminating hook, and no notice is acted on. Default true.'),
    enableSpotInterruptionDraining: optional(flag, 'Drain at a Spot interruption notice. Default true.'),
    enableScheduledEventDraining: optional(flag, "Drain before EC2's scheduled maintenance. Default true."),
    enableRebalanceMonitoring: optional(flag, 'Cordon at a rebalance recommendation. Default false.'),
    enableRebalanceDraining: optional(flag, 'Drain at a rebalance recommendation. Default false.'),
    excludeFromLoadBalancers: optional(flag, "Take the node out of Services' load balancers first. Default true."),
    podTerminationGracePeriod: optional(
      integer(-(2 ** 31)),
      "The seconds that an evicted pod has to stop. Default -1: if negative, the pod's own.",
    ),
    enableOutOfServiceTaint: ignored(flag, 'a Node gets this taint whenever EC2 confirms that its instance is off'),
    taintNode: ignored(flag, 'a node that is about to go always gets the taint kwarm/maintenance-planned'),
    enableSQSTerminationDraining: ignored(flag, NO_QUEUE),
    deleteSQSMsgIfNodeNotFound: ignored(flag, NO_QUEUE),
    managedASGTag: ignored(text, 'kwarm knows its groups by its own tags'),
    prometheusEnable: ignored(flag, NO_POD),
    cpuRequest: ignored(amount, NO_POD),
    memoryRequest: ignored(amount, NO_POD),
    memoryLimit: ignored(amount, NO_POD),
    version: ignored(text, NO_POD),
  },
  {
    lacks: [
      [
        'webhookTemplate webhookURL',
        "without it nothing is posted when a node is drained; alert on the Node's condition KwarmInstanceNotice, or on EventBridge",
      ],
    ],
  },
);

export const terminationFields = {
  nodeTerminationHandler: optional(NodeTerminationHandler, 'How workers are drained when AWS takes them away.'),
};
