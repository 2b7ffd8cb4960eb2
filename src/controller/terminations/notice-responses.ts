import { forEachSettled } from '../../clients/concurrency.js';
import { isRolling, listAwsMaintenanceConditions } from '../../kube/maintenance.js';
import { createNoticeResponder } from '../../kube/notice-responder.js';
import { isDrained, findNotice } from '../../kube/notice.js';
import { NODES } from '../../kube/objects.js';
import type { NodeLoop } from '../node-loop.js';
import type { TerminationContext } from './context.js';

/** Responds to the notices of all Nodes. */
export function createNoticeResponseLoop(context: TerminationContext): NodeLoop {
  const responder = createNoticeResponder(context);
  return {
    task: 'act on the notices of nodes',
    getState: (node) =>
      [
        findNotice(node),
        responder.findResponse(node),
        isDrained(node),
        isRolling(node),
        listAwsMaintenanceConditions(node),
      ].join(),
    async sync(signal) {
      const nodes = await context.kube.list(NODES, signal);
      responder.keepOnly(nodes);
      await forEachSettled(nodes, (node) => responder.respond(node, signal));
    },
  };
}
