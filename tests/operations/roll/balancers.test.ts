import * as classic from '@aws-sdk/client-elastic-load-balancing';
import * as v2 from '@aws-sdk/client-elastic-load-balancing-v2';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, test } from 'vitest';
import { KubeError } from '../../../src/kube/client.js';
import { awsError } from '../../aws/mock-cloud.js';
import { rolling } from './rolling.js';
import { virtualClock } from '../../virtual-clock.js';

const IN_WORDS = {
  healthy: { State: 'InService', Description: 'N/A' },
  draining: { State: 'InService', Description: 'Instance deregistration currently in progress.' },
  initial: { State: 'OutOfService', Description: 'Instance registration is still in progress.' },
};

const KINDS = {
  'target group': {
    fields: { TargetGroupARNs: ['arn:web'] },
    client: ['elb', v2.ElasticLoadBalancingV2],
    commands: [v2.DescribeTargetHealthCommand, v2.DeregisterTargetsCommand, v2.RegisterTargetsCommand],
    missing: 'TargetGroupNotFoundException',
    idIn: ({ Targets }) => Targets[0].Id,
    answer: (states) => ({
      TargetHealthDescriptions: states.map(([Id, State]) => ({ Target: { Id }, TargetHealth: { State } })),
    }),
  },
  'classic load balancer': {
    fields: { LoadBalancerNames: ['web'] },
    client: ['classicElb', classic.ElasticLoadBalancing],
    commands: [
      classic.DescribeInstanceHealthCommand,
      classic.DeregisterInstancesFromLoadBalancerCommand,
      classic.RegisterInstancesWithLoadBalancerCommand,
    ],
    missing: 'AccessPointNotFoundException',
    idIn: ({ Instances }) => Instances[0].InstanceId,
    answer: (states) => ({ InstanceStates: states.map(([InstanceId, state]) => ({ InstanceId, ...IN_WORDS[state] })) }),
  },
};

/** Two nodes in a balancer. `states` has those that are not healthy, and connections take ten seconds to end. */
function behind(kind) {
  const { fields, client, commands, idIn, answer } = KINDS[kind];
  const world = Object.assign(rolling({ nodes: { live: ['1a', '2a'], ...fields } }), { states: {} });
  const [name, Client] = client;
  const [describe, deregister, register] = commands;
  const mock = (world.balancer = mockClient((world.cloud[name] = new Client({ region: 'us-east-1' }))));
  const leftAt = {};
  let now = 0;
  world.cloud.clock = virtualClock((time) => (now = time));
  const getState = (id) => (id in leftAt ? now < leftAt[id] + 10_000 && 'draining' : (world.states[id] ?? 'healthy'));
  mock
    .on(describe)
    .callsFake(() => answer(world.live('nodes').flatMap((id) => (getState(id) ? [[id, getState(id)]] : []))));
  mock.on(deregister).callsFake((input) => ((leftAt[idIn(input)] = now), world.note(`out ${idIn(input)}`)));
  mock.on(register).callsFake((input) => (delete leftAt[idIn(input)], world.note(`in ${idIn(input)}`)));
  world.onDrain = async (id) => world.note(`drain ${id}, ${getState(id) || 'out'}`);
  return world;
}

for (const kind of Object.keys(KINDS)) {
  test(`a node leaves a ${kind}, and its connections end, before its drain`, async () => {
    const world = behind(kind);
    await world.roll({ instance: '1a' });
    expect(world.log).toEqual(['grow to 3', 'out 1a', 'drain 1a, out', '1a']);
  });

  test(`connections to a ${kind} hold it up no longer than the drain timeout`, async () => {
    const world = behind(kind);
    await world.roll({ instance: '1a', settings: { drainTimeout: 3000 } });
    expect(world.log).toContain('drain 1a, draining');
  });

  test(`it stays in a ${kind} that has not checked its replacement yet`, async () => {
    const world = behind(kind);
    world.states.new1a = 'initial';
    await expect(world.roll()).rejects.toThrow(/new1a is initial in .*web/);
    expect(world.log).toEqual(['grow to 3']);
  });

  test(`a roll that stops puts back in a ${kind} only what it took out`, async () => {
    const world = behind(kind);
    world.onDrain = () => Promise.reject(new KubeError(403, 'blocked'));
    await expect(world.roll()).rejects.toThrow('blocked');
    expect(world.log).toEqual(['grow to 3', 'out 1a', 'in 1a']);
  });

  test(`a ${kind} that has been deleted is no obstacle`, async () => {
    const world = behind(kind);
    world.balancer.reset();
    world.balancer.rejects(awsError(KINDS[kind].missing));
    await world.roll();
    expect(world.live('nodes')).toEqual(['new1a', 'new2a']);
  });
}
