import { errorMessage } from '../api/errors.js';
import type { NodeConfig } from '../api/formats/node-config.js';
import { type Clock, MINUTE, SECOND, settlesWithin } from '../clients/clock.js';
import type { Log } from '../clients/journal.js';
import type { ContentFollower } from './content/follower.js';
import type { NodeAccess } from './history/node.js';
import type { ScaleOutRecorder } from './history/recorder.js';
import type { Launch, LifecycleHook } from './lifecycle/lifecycle-hook.js';
import type { Reporter } from './lifecycle/reporter.js';
import type { TargetState } from './lifecycle/target-state.js';
import type { LogSection } from './logs/collect.js';
import type { LogUploader } from './logs/uploader.js';
import type { NodePrograms } from './prepare/node-programs.js';
import { PermanentError, retryForever } from './retry.js';

/** All that depends on what the instance is, and on whose control plane it joins. Each role has a bundle of its own. */
export interface AgentRole<C extends NodeConfig> {
  programs: NodePrograms<C>;
  /** Only a worker gives it, and has its entries into service recorded. */
  ownNode?: NodeAccess;
  /** Resolves once the instance is a Node with a running kubelet. Background tasks run until the signal aborts. */
  join(signal: AbortSignal): Promise<void>;
  /** Undoes a join, if there was one: it waits for the drain, and removes all that the pods have left. */
  leave(signal: AbortSignal): Promise<void>;
  /** Adds what the machine image lacks for the pool's state. It comes before the content, which may fill the disk. */
  prepareToPark?(signal: AbortSignal): Promise<void>;
  /** After `leave`, gives up the Node and its credentials. */
  deregister(signal: AbortSignal): Promise<void>;
  /** Sees to it that the Node is drained, by the controller or by the instance itself. */
  handleTermination(signal: AbortSignal): Promise<void>;
  /** The last lines of the programs that only this role runs, for the instance's log. */
  readLogs?(isJoining: boolean, signal: AbortSignal): Promise<LogSection[]>;
}

export interface Agent extends Omit<AgentRole<NodeConfig>, 'programs' | 'ownNode' | 'readLogs'> {
  targets: AsyncIterable<TargetState>;
  /** Installs and configures everything, and has containerd start. A change of target state does not abort it. */
  prepare(): Promise<void>;
  /** The content needs this, but a join need not wait for it. */
  waitForContainerd(signal: AbortSignal): Promise<void>;
  /** Returns only if the running kernel has the node config's parameters. */
  rebootIfDue(signal: AbortSignal): Promise<void>;
  /** The group's content. A change of target state does not abort a pull or a fetch either. */
  content: Pick<ContentFollower, 'prefetch' | 'warm' | 'follow' | 'sleepUnlessChanged'>;
  /** Reads the artifacts that ask for it into the page cache. It never rejects. */
  readAhead(signal: AbortSignal): Promise<void>;
  reporter: Pick<Reporter, 'update' | 'updateAndFlush'>;
  scaleOuts?: Pick<ScaleOutRecorder, 'enterPool' | 'finishWarming' | 'enterService'>;
  logUploader: Pick<LogUploader, 'flush'>;
  hook: Pick<LifecycleHook, 'keepAlive' | 'answer'>;
  clock: Clock;
  log: Log;
}

type Stage = (agent: Agent, signal: AbortSignal) => Promise<void>;

/** How long the log's upload may hold up a healthy instance, and one that has failed. */
const BRIEF_FLUSH = 2 * SECOND;
const LAST_FLUSH = 10 * SECOND;

const STAGES: Record<TargetState, Stage> = {
  pool: warmUp,
  service: enterService,
  standby: stayInCluster,
  termination: terminate,
};

/** The whole life of an instance. Every step may be repeated, so each boot starts from the top. */
export async function runAgent(agent: Agent): Promise<void> {
  let stage = startStage(agent, waitForTargetState);
  let current: TargetState | undefined;
  try {
    for await (const target of agent.targets) {
      // On standby or detached, a node still needs its certificates renewed and its notices passed on.
      if (target === 'standby' && current === 'service') continue;
      current = target;
      stage.abort();
      stage = startStage(agent, STAGES[target]);
    }
  } finally {
    stage.abort();
  }
}

/** After a bug, which ends the process. Without this, an agent that keeps crashing would only time out. */
export async function reportCrash({ reporter, logUploader, log, clock }: Agent, error: unknown): Promise<void> {
  const { signal } = new AbortController();
  log.error(`The agent crashed: ${(error instanceof Error && error.stack) || errorMessage(error)}`);
  const reported = reporter.updateAndFlush({ reason: `The agent crashed: ${errorMessage(error)}` }, signal);
  await Promise.all([settlesWithin({ clock }, BRIEF_FLUSH, reported), logUploader.flush(BRIEF_FLUSH, signal)]);
}

/** Preparing is the same for every target, so it need not wait for one. */
async function waitForTargetState(agent: Agent, signal: AbortSignal): Promise<void> {
  agent.content.prefetch();
  agent.prepare().catch((error: unknown) => {
    // A stage that has taken over awaits the same run, and logs its failure.
    if (!signal.aborted) agent.log.warn(`Cannot prepare the instance yet: ${errorMessage(error)}`);
    agent.reporter.update({ reason: errorMessage(error) });
  });
  // The target is usually known by now, and its stage sends the heartbeats.
  await agent.clock.sleep(SECOND, signal);
  await agent.hook.keepAlive(signal);
}

async function warmUp(agent: Agent, signal: AbortSignal): Promise<void> {
  let following: Promise<void> | undefined;
  agent.scaleOuts?.enterPool();
  await withLifecycleHook(agent, 'pool', signal, async () => {
    agent.reporter.update({ phase: 'preparing' });
    await agent.prepare();
    signal.throwIfAborted();
    await agent.waitForContainerd(signal);
    await agent.leave(signal);
    await agent.prepareToPark?.(signal);
    try {
      await agent.content.warm(signal);
    } finally {
      // Even after a failure: where no hook abandons the instance, the next content may be good.
      following ??= agent.content.follow('pool', signal);
    }
    agent.log.info('The instance is warm');
    signal.throwIfAborted();
    await agent.scaleOuts?.finishWarming();
    signal.throwIfAborted();
    await Promise.all([
      agent.reporter.updateAndFlush({ phase: 'warm', reason: undefined }, signal),
      agent.logUploader.flush(BRIEF_FLUSH, signal),
    ]);
    signal.throwIfAborted();
    // Last, because AWS may then stop a reused instance at once.
    await agent.deregister(signal);
  });
}

async function enterService(agent: Agent, signal: AbortSignal): Promise<void> {
  let following: Promise<void> | undefined;
  const entry = agent.scaleOuts?.enterService(signal);
  await withLifecycleHook(agent, 'service', signal, async () => {
    agent.reporter.update({ phase: 'preparing' });
    await agent.prepare();
    signal.throwIfAborted();
    await agent.rebootIfDue(signal);
    entry?.markPrepared();
    const joined = agent.join(signal);
    // The join goes first, since loading gRPC would hold it up. A slow one does not keep the images waiting.
    await Promise.race([joined, agent.clock.sleep(SECOND, signal)]);
    await agent.waitForContainerd(signal);
    following ??= agent.content.follow('service', signal);
    await joined;
    entry?.markJoined();
    // Only now, since the join needs the disk too.
    void agent.readAhead(signal);
    agent.reporter.update({ phase: 'in-service' });
  });
}

/** Standby only ever follows service, so the node has rebooted or its agent has restarted. */
async function stayInCluster(agent: Agent, signal: AbortSignal): Promise<void> {
  let following: Promise<void> | undefined;
  agent.reporter.update({ phase: 'in-service' });
  await retryForever({ clock: agent.clock, log: agent.log, signal }, 'stay in the cluster', async () => {
    await agent.prepare();
    signal.throwIfAborted();
    await agent.waitForContainerd(signal);
    following ??= agent.content.follow('service', signal);
    await agent.join(signal);
  });
}

/** AWS may switch the instance off at any moment from here on. */
async function terminate(agent: Agent, signal: AbortSignal): Promise<void> {
  await Promise.all([agent.handleTermination(signal), agent.logUploader.flush(LAST_FLUSH, signal)]);
  await agent.logUploader.flush(LAST_FLUSH, signal);
}

/** Holds the launch while the work runs, then lets it continue, or abandons it if the work failed. */
async function withLifecycleHook(
  agent: Agent,
  launch: Launch,
  signal: AbortSignal,
  work: () => Promise<void>,
): Promise<void> {
  const { hook, reporter, logUploader, content, log } = agent;
  for (let attempt = 1; ; attempt++) {
    let pause = MINUTE;
    const answered = new AbortController();
    void hook.keepAlive(AbortSignal.any([signal, answered.signal]));
    try {
      await work();
      if (attempt > 1) reporter.update({ reason: undefined });
      await hook.answer(launch, 'CONTINUE', signal);
      return;
    } catch (error) {
      if (signal.aborted) return;
      log.error(errorMessage(error));
      // First, because an abandoned instance is soon gone.
      await Promise.all([
        reporter.updateAndFlush({ phase: 'abandoned', reason: errorMessage(error) }, signal),
        logUploader.flush(LAST_FLUSH, signal),
      ]);
      if (await hook.answer(launch, 'ABANDON', signal)) return;
      reporter.update({ phase: 'failed' });
      if (error instanceof PermanentError) pause = pauseAfterPermanentError(launch, attempt);
    } finally {
      answered.abort();
    }
    // With no hook to abandon, nothing will replace this instance, so it has to recover by itself.
    await content.sleepUnlessChanged(pause, signal);
  }
}

/**
 * Even a missing file may be there once someone has filled the mirror. In the pool each try may download gigabytes,
 * and no pod is waiting.
 */
function pauseAfterPermanentError(launch: Launch, attempt: number): number {
  return 5 * MINUTE * (launch === 'pool' ? Math.min(2 ** (attempt - 1), 12) : 1);
}

function startStage(agent: Agent, stage: Stage): AbortController {
  const controller = new AbortController();
  stage(agent, controller.signal).catch((error: unknown) => {
    // Anything but the end of the stage is a bug. Left unhandled it ends the process, and systemd starts it again.
    if (!controller.signal.aborted) throw error;
  });
  return controller;
}
