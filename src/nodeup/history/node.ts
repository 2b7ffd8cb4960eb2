import type { ServiceEntry } from '../../api/formats/scale-out-record.js';
import { START_LABEL } from '../../api/names.js';
import { MINUTE, SECOND } from '../../clients/clock.js';
import { repeat } from '../../clients/repeat.js';
import { backoff, gentleBackoff, retry, withJitter } from '../../clients/retry.js';
import type { Kube } from '../../kube/client.js';
import { recordEvent } from '../../kube/nodes.js';
import { findCondition, isReady, type Node, NODES, objectPath } from '../../kube/objects.js';
import type { RetryContext } from '../retry.js';

/** The way to the instance's own Node, with kubelet's identity. */
export interface NodeAccess {
  kube: Kube;
  readName(signal: AbortSignal): Promise<string>;
}

type NodeContext = RetryContext & { node: NodeAccess };

const RELABEL_INTERVAL = 10 * MINUTE;
const NAMED_IN_EVENT = 3;

/** Gives the time at which the Node became Ready, however long that takes. It rejects only when the signal aborts. */
export function waitUntilReady(context: NodeContext): Promise<number> {
  const readReadyTime = async (): Promise<number> => {
    const node = await readNode(context);
    if (!node || !isReady(node)) throw new Error('The Node is not Ready');
    const now = context.clock.date().getTime();
    // Kubernetes cuts the time down to a second. The end of that second makes up for a slow poll, or for a restart.
    const latest = Date.parse(findCondition(node, 'Ready')?.lastTransitionTime ?? '') + SECOND;
    return latest < now ? latest : now;
  };
  return retry(context, readReadyTime, (_, failures) => gentleBackoff(failures));
}

/** Labels the Node and gives it an Event, and does so again for a Node that is made anew. It ends with the signal. */
export function keepLabelled(context: NodeContext, entry: ServiceEntry): Promise<void> {
  const { node, signal } = context;
  const label = async (): Promise<void> => {
    const { metadata } = (await readNode(context)) ?? {};
    if (!metadata || metadata.labels?.[START_LABEL] === entry.start) return;
    const { name } = metadata;
    await node.kube.patch(objectPath(NODES, name), { metadata: { labels: { [START_LABEL]: entry.start } } }, signal);
    const reason = entry.start === 'warm' ? 'WarmStart' : 'ColdStart';
    await recordEvent({ kube: node.kube, name, signal }, 'Normal', reason, describeEntry(entry));
  };
  return repeat(context, 'label the Node', label, (failures) =>
    failures > 0 ? backoff(failures, RELABEL_INTERVAL) : withJitter(RELABEL_INTERVAL),
  );
}

async function readNode({ node, signal }: NodeContext): Promise<Node | undefined> {
  return node.kube.get(objectPath(NODES, await node.readName(signal)), signal);
}

function describeEntry({ start, missing }: ServiceEntry): string {
  const origin = `The instance entered service ${start === 'warm' ? 'from the warm pool' : 'without having warmed'}`;
  if (missing.length === 0) return start === 'warm' ? `${origin}, and had nothing to fetch` : origin;
  const more = missing.length > NAMED_IN_EVENT ? ` and ${missing.length - NAMED_IN_EVENT} more` : '';
  return `${origin}, and had to fetch ${missing.slice(0, NAMED_IN_EVENT).join(', ')}${more}`;
}
