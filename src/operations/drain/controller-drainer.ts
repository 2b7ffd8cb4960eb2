import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import { KwarmError } from '../../api/errors.js';
import type { DrainAnswer, DrainRequest } from '../../api/formats/drain-request.js';
import { DRAIN_KEYS } from '../../api/names.js';
import { validateDrainAnswer } from '../../api/validators.generated.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';
import { type Clock, SECOND } from '../../clients/clock.js';
import type { Drainer } from '../../kube/drainer.js';
import { parseStored } from '../../state/stored-json.js';

const POLL_MS = SECOND;
const HEARTBEAT_MS = 5 * SECOND;
/** Once the controller has answered, the timeout is long enough for another member to become the leader. */
const ANSWER_TIMEOUT_MS = { first: 30 * SECOND, later: 120 * SECOND };

/** Has the controller do the work, by way of `configBase`. */
export function createControllerDrainer(configBase: Pick<S3Folder, 'read' | 'write'>, clock: Clock): Drainer {
  // `configBase` holds one request at a time.
  const serialize = pLimit(1);
  let hasAnswered = false;

  async function readAnswer(id: string): Promise<DrainAnswer | undefined> {
    const stored = await configBase.read(DRAIN_KEYS.answer);
    const answer = stored && parseStored(stored.text, DRAIN_KEYS.answer, 'remove it');
    return validateDrainAnswer(answer) && answer.id === id ? answer : undefined;
  }

  async function ask(
    work: Pick<DrainRequest, 'drain' | 'uncordon' | 'hold' | 'release' | 'room'>,
    signal: AbortSignal,
    onProgress?: (message: string) => void,
  ): Promise<DrainAnswer> {
    const id = randomUUID();
    let last: DrainAnswer | undefined;
    let heartbeat = 0;
    let sentAt = -Infinity;
    // Timed from the first unanswered heartbeat, so that a slow write does not count against the controller.
    let silentSince = Infinity;
    for (;;) {
      signal.throwIfAborted();
      if (clock.now() - sentAt >= HEARTBEAT_MS) {
        const request: DrainRequest = { formatVersion: 1, id, heartbeat: heartbeat++, ...work };
        await configBase.write(DRAIN_KEYS.request, JSON.stringify(request));
        sentAt = clock.now();
        silentSince = Math.min(silentSince, sentAt);
      }
      await clock.sleep(POLL_MS, signal);
      const polledAt = clock.now();
      const answer = await readAnswer(id);
      hasAnswered ||= answer !== undefined;
      if (answer?.status === 'done') return answer;
      if (answer?.status === 'failed') throw new KwarmError(answer.message ?? 'The controller gave no reason');
      if (answer?.message && answer.message !== last?.message) onProgress?.(answer.message);
      if (answer?.heartbeat !== last?.heartbeat) silentSince = Infinity;
      last = answer;
      const limit = hasAnswered ? ANSWER_TIMEOUT_MS.later : ANSWER_TIMEOUT_MS.first;
      if (polledAt - silentSince >= limit)
        throw new KwarmError(`The controller has not answered for ${limit / SECOND} s`);
    }
  }

  return {
    listNodes: async (signal) => (await serialize(() => ask({}, signal))).nodes ?? [],
    holdNodes: async (hold, signal) => (await serialize(() => ask({ hold }, signal))).nodes ?? [],
    whyNoRoom: async (room, signal) => (await serialize(() => ask({ room }, signal))).lack,
    async releaseNodes(signal) {
      await serialize(() => ask({ release: true }, signal));
    },
    async drain(drain, onProgress, signal) {
      await serialize(() => ask({ drain }, signal, onProgress));
    },
    async uncordon(uncordon, signal) {
      await serialize(() => ask({ uncordon }, signal));
    },
  };
}
