import { errorMessage } from '../api/errors.js';
import type { DrainAnswer, DrainRequest } from '../api/formats/drain-request.js';
import { rejectLaterFormat, ROLL_ADVICE } from '../api/formats/version.js';
import { DRAIN_KEYS } from '../api/names.js';
import { validateDrainRequest } from '../api/validators.generated.js';
import { ignoring } from '../clients/aws/error.js';
import type { S3Folder } from '../clients/aws/s3-folder.js';
import { type Clock, MINUTE, SECOND } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import { repeat } from '../clients/repeat.js';
import type { Drainer } from '../kube/drainer.js';

export interface DrainRequestContext {
  configBase: Pick<S3Folder, 'read' | 'write'>;
  drainer: Drainer;
  clock: Clock;
  log: Log;
}

interface Job {
  request: DrainRequest;
  outcome: Pick<DrainAnswer, 'status' | 'message' | 'nodes' | 'lack'>;
  stop: () => Promise<void>;
}

const POLL_MS = { idle: 5 * SECOND, busy: SECOND };
const ABANDONED_MS = MINUTE;
const NO_REQUEST = '{}\n';

/**
 * Drains nodes for a CLI that cannot reach the API, until the signal aborts. A request counts only while it is seen to
 * change, so one that a killed CLI left behind evicts nothing.
 */
export async function serveDrainRequests(context: DrainRequestContext, signal: AbortSignal): Promise<void> {
  const { configBase, drainer, clock, log } = context;
  let seen: { text?: string; changedAt: number } | undefined;
  let job: Job | undefined;
  let published = '';

  async function read(): Promise<void> {
    // Without the right to list, S3 reports a missing object as a denial.
    const text = (await ignoring(['AccessDenied'], configBase.read(DRAIN_KEYS.request)))?.text;
    seen ??= { text, changedAt: -Infinity };
    // So that the account's logs do not fill with those denials.
    if (text === undefined)
      await ignoring(['PreconditionFailed'], configBase.write(DRAIN_KEYS.request, NO_REQUEST, { IfNoneMatch: '*' }));
    if (text === undefined || text === NO_REQUEST || text === seen.text) return;
    seen = { text, changedAt: context.clock.now() };
    const request = parseRequest(text);
    if (job?.request.id === request.id) job.request = request;
    else {
      await job?.stop();
      job = start(context, request, signal);
    }
  }

  async function answer({ request: { id, heartbeat }, outcome }: Job): Promise<void> {
    const text = JSON.stringify({ formatVersion: 1, id, heartbeat, ...outcome } satisfies DrainAnswer);
    if (text !== published) await configBase.write(DRAIN_KEYS.answer, text);
    published = text;
  }

  async function abandon({ request, outcome, stop }: Job): Promise<void> {
    await stop();
    // After a drain that ended, the CLI may be terminating the instances.
    if (request.drain && outcome.status !== 'done') await drainer.uncordon(request.drain.leaving, signal);
    job = undefined;
  }

  const isLive = (): boolean => context.clock.now() - (seen?.changedAt ?? -Infinity) < ABANDONED_MS;
  const poll = async (): Promise<void> => {
    if (job && !isLive()) await abandon(job);
    await read();
    if (job) await answer(job);
  };
  await repeat({ clock, log, signal }, 'serve drain requests', poll, () => (isLive() ? POLL_MS.busy : POLL_MS.idle));
  await job?.stop();
}

function start({ drainer, log }: DrainRequestContext, request: DrainRequest, leaderSignal: AbortSignal): Job {
  const end = new AbortController();
  const signal = AbortSignal.any([leaderSignal, end.signal]);
  const stop = (): Promise<void> => {
    end.abort();
    return work;
  };
  const job: Job = { request, outcome: { status: 'working' }, stop };
  const onProgress = (message: string): void => {
    log.info(message);
    job.outcome = { status: 'working', message };
  };
  const run = async (): Promise<Job['outcome']> => {
    if (request.drain) {
      log.info(`Draining ${request.drain.nodes.join(', ')} for an update`);
      await drainer.drain(request.drain, onProgress, signal);
    } else if (request.uncordon) await drainer.uncordon(request.uncordon, signal);
    else if (request.release) await drainer.releaseNodes(signal);
    else if (request.room) return { status: 'done', lack: await drainer.whyNoRoom(request.room, signal) };
    else if (request.hold) return { status: 'done', nodes: await drainer.holdNodes(request.hold, signal) };
    else return { status: 'done', nodes: await drainer.listNodes(signal) };
    return { status: 'done' };
  };
  const work = run().then(
    (outcome) => void (job.outcome = outcome),
    // A controller that stops leading leaves the request to the next.
    (error: unknown) => {
      if (!signal.aborted) job.outcome = { status: 'failed', message: errorMessage(error) };
    },
  );
  return job;
}

function parseRequest(text: string): DrainRequest {
  const value: unknown = JSON.parse(text);
  rejectLaterFormat(value, DRAIN_KEYS.request, ROLL_ADVICE);
  if (validateDrainRequest(value)) return value;
  throw new Error(`${DRAIN_KEYS.request} is damaged`);
}
