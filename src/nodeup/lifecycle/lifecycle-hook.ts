import {
  type AutoScalingClient,
  CompleteLifecycleActionCommand,
  DescribeAutoScalingInstancesCommand,
  DescribeLifecycleHooksCommand,
  RecordLifecycleActionHeartbeatCommand,
} from '@aws-sdk/client-auto-scaling';
import { errorMessage } from '../../api/errors.js';
import { hasCode } from '../../clients/aws/error.js';
import type { InstanceMetadata } from '../../clients/aws/instance-metadata.js';
import { type Clock, MINUTE, SECOND } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { backoff, withJitter } from '../../clients/retry.js';
import { isTerminating } from '../../pool/instance.js';
import { type LifecycleState, parseLifecycleState, type Phase } from '../../pool/lifecycle.js';
import { readRequired } from '../metadata.js';

/** The launch hook holds an instance once on its way into the pool, and again on its way into service. */
export type Launch = 'pool' | 'service';
export type Transition = Launch | 'termination';
export type HookResult = 'CONTINUE' | 'ABANDON';

export interface LifecycleHookOptions {
  name: string;
  group: string;
  autoScaling: AutoScalingClient;
  metadata: InstanceMetadata;
  clock: Clock;
  log: Log;
}

const SHORTEST_TIMEOUT = 30 * SECOND;
const PHASES = {
  pool: { during: 'warming', after: 'parked' },
  service: { during: 'pending', after: 'in-service' },
  termination: { during: 'terminating', after: 'terminated' },
} satisfies Record<Transition, Record<string, Phase>>;

/** Asks AWS whether there is a hook, never the node config: it may have come, gone or changed since the launch. */
export class LifecycleHook {
  private instanceId: string | undefined;

  constructor(private readonly options: LifecycleHookOptions) {}

  /** Sends heartbeats until the signal is aborted. It never rejects. */
  async keepAlive(signal: AbortSignal): Promise<void> {
    const { clock, log } = this.options;
    while (!signal.aborted) {
      // Read before each heartbeat, because an update may shorten it. Where the read fails, assume the worst.
      const timeout = await this.timeout(signal).catch(() => SHORTEST_TIMEOUT);
      const interval = Math.min((timeout ?? Infinity) / 3, MINUTE);
      const failed = timeout !== undefined && (await this.sendHeartbeat(signal));
      if (failed) log.warn(`Cannot send a heartbeat: ${failed}`);
      await clock.sleep(withJitter(failed ? interval / 2 : interval), signal).catch(() => undefined);
    }
  }

  /** Waits for this transition's lifecycle action and completes it. False where it turns out that there is none. */
  async answer(transition: Transition, result: HookResult, signal: AbortSignal): Promise<boolean> {
    const { clock, log } = this.options;
    let lastWaitReason: string | undefined;
    for (let attempt = 1; ; attempt++) {
      signal.throwIfAborted();
      let waitReason: string;
      try {
        // Both launches share one hook, and the metadata service may lag. Without this check, an answer meant
        // for the pool could let an unjoined instance into service, or abandon it over an image.
        const state = await this.lifecycleState(signal);
        const { during, after } = PHASES[transition];
        const hook = state.phase === during ? state.hook : undefined;
        if (hook === 'waiting') return await this.complete(result, signal);
        const isCutShort = state.phase !== during && isTerminating({ state });
        if (hook === 'completed' || state.phase === after || isCutShort) {
          log.info(`No lifecycle action to complete: the instance is ${state.name}`);
          return false;
        }
        waitReason = `the instance is ${state.name || 'in no Auto Scaling group'}`;
      } catch (error) {
        signal.throwIfAborted();
        waitReason = errorMessage(error);
      }
      if (waitReason !== lastWaitReason) log.info(`Waiting to answer ${result}: ${waitReason}`);
      lastWaitReason = waitReason;
      await clock.sleep(backoff(attempt, SHORTEST_TIMEOUT / 3), signal);
    }
  }

  private async complete(result: HookResult, abortSignal: AbortSignal): Promise<boolean> {
    const { name, autoScaling, log } = this.options;
    try {
      const input = { ...(await this.action(abortSignal)), LifecycleActionResult: result };
      await autoScaling.send(new CompleteLifecycleActionCommand(input), { abortSignal });
      log.info(`Completed the lifecycle hook ${name} with ${result}`);
      return true;
    } catch (error) {
      // With the hook in place these two mean "not yet": the action is about to open, or IAM is catching up.
      const refused = hasCode(error, 'ValidationError', 'AccessDenied');
      if (!refused || (await this.timeout(abortSignal)) !== undefined) throw error;
      log.info(`No lifecycle action to complete: the instance waits for a hook other than ${name}`);
      return false;
    }
  }

  /** What went wrong, if anything. Having no action to extend is ordinary. */
  private async sendHeartbeat(abortSignal: AbortSignal): Promise<string | undefined> {
    try {
      const command = new RecordLifecycleActionHeartbeatCommand(await this.action(abortSignal));
      await this.options.autoScaling.send(command, { abortSignal });
      return undefined;
    } catch (error) {
      return abortSignal.aborted || /No active Lifecycle Action/i.test(errorMessage(error))
        ? undefined
        : errorMessage(error);
    }
  }

  /** In milliseconds, or undefined where the group has no such hook. */
  private async timeout(abortSignal: AbortSignal): Promise<number | undefined> {
    const command = new DescribeLifecycleHooksCommand({ AutoScalingGroupName: this.options.group });
    const { LifecycleHooks = [] } = await this.options.autoScaling.send(command, { abortSignal });
    const hook = LifecycleHooks.find(({ LifecycleHookName }) => LifecycleHookName === this.options.name);
    return hook && Math.max((hook.HeartbeatTimeout ?? 0) * SECOND, SHORTEST_TIMEOUT);
  }

  private async lifecycleState(abortSignal: AbortSignal): Promise<LifecycleState> {
    const { InstanceId } = await this.action(abortSignal);
    const command = new DescribeAutoScalingInstancesCommand({ InstanceIds: [InstanceId] });
    const { AutoScalingInstances } = await this.options.autoScaling.send(command, { abortSignal });
    return parseLifecycleState(AutoScalingInstances?.[0]?.LifecycleState);
  }

  private async action(signal: AbortSignal) {
    this.instanceId ??= await readRequired(this.options.metadata, 'instance-id', signal);
    return {
      AutoScalingGroupName: this.options.group,
      LifecycleHookName: this.options.name,
      InstanceId: this.instanceId,
    };
  }
}
