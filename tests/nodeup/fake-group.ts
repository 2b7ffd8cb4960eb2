import {
  AutoScalingClient,
  CompleteLifecycleActionCommand,
  DescribeAutoScalingInstancesCommand,
  DescribeLifecycleHooksCommand,
  RecordLifecycleActionHeartbeatCommand,
} from '@aws-sdk/client-auto-scaling';
import { mockClient } from 'aws-sdk-client-mock';
import type { InstanceMetadata } from '../../src/clients/aws/instance-metadata.js';

/** One instance of an Auto Scaling group, as its agent sees it. A hook that times out terminates it. */
export class FakeGroup {
  readonly autoScaling = new AutoScalingClient({ region: 'us-east-1' });
  readonly api = mockClient(this.autoScaling);
  /** Each completed action, as the state that it ended and its result. */
  readonly answers: string[] = [];
  target: string | Error | undefined;
  state = 'Warmed:Pending';
  /** In seconds. Undefined where the group has no hook. */
  hookTimeout: number | undefined = 30;
  /** Raised by the next calls that complete an action. */
  refusals: Error[] = [];
  private timer: NodeJS.Timeout | undefined;

  readonly metadata: InstanceMetadata = {
    read: async (path) => {
      if (path === 'instance-id') return 'i-1';
      if (this.target instanceof Error) throw this.target;
      return this.target;
    },
  };

  constructor(hook = 'kops-warmpool') {
    this.api.on(DescribeAutoScalingInstancesCommand, { InstanceIds: ['i-1'] }).callsFake(() => ({
      AutoScalingInstances: [{ LifecycleState: this.state }],
    }));
    this.api.on(DescribeLifecycleHooksCommand, { AutoScalingGroupName: 'nodes' }).callsFake(() => ({
      LifecycleHooks: [
        { LifecycleHookName: 'another', HeartbeatTimeout: 3600 },
        ...(this.hookTimeout ? [{ LifecycleHookName: hook, HeartbeatTimeout: this.hookTimeout }] : []),
      ],
    }));
    const action = { AutoScalingGroupName: 'nodes', LifecycleHookName: hook, InstanceId: 'i-1' };
    this.api.on(RecordLifecycleActionHeartbeatCommand, action).callsFake(async () => {
      this.requireAction();
      this.wait(this.state);
      return {};
    });
    this.api.on(CompleteLifecycleActionCommand, action).callsFake(async ({ LifecycleActionResult: result }) => {
      if (this.refusals.length > 0) throw this.refusals.shift();
      this.requireAction();
      clearTimeout(this.timer);
      this.answers.push(`${this.state} ${result}`);
      this.state = result === 'ABANDON' ? 'Terminating' : this.state.replace('Wait', 'Proceed');
      return {};
    });
  }

  enterPool(target = 'Warmed:Stopped'): void {
    this.target = target;
    this.wait('Warmed:Pending:Wait');
  }

  enterService(): void {
    this.target = 'InService';
    this.wait('Pending:Wait');
  }

  wait(state: string): void {
    clearTimeout(this.timer);
    this.state = this.hookTimeout ? state : state.replace('Wait', 'Proceed');
    if (this.hookTimeout) this.timer = setTimeout(() => (this.state = 'Terminating'), this.hookTimeout * 1000);
  }

  private requireAction(): void {
    if (!this.hookTimeout) throw awsError('AccessDenied');
    if (!this.state.endsWith(':Wait')) throw noActiveAction();
  }
}

export function awsError(name: string, message = name): Error {
  return Object.assign(new Error(message), { name });
}

export function noActiveAction(): Error {
  return awsError('ValidationError', 'No active Lifecycle Action found with instance ID i-1');
}
