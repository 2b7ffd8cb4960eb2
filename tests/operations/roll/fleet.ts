import * as scaling from '@aws-sdk/client-auto-scaling';
import * as ec2 from '@aws-sdk/client-ec2';
import { NODE_CONFIG_TAG } from '../../../src/aws/s3/managed-file.js';
import { awsError, mockCloud, OWNED } from '../../aws/mock-cloud.js';

/**
 * Groups that launch at once. Each is `{ live, warm, role, launches, …AWS's own fields }`, by name. An instance is given by
 * its id, whose last letter is its zone; it was launched from template version 1, and the group is at `launches`.
 * `versions` has each version's Kubernetes. `log` tells of every growth and termination, and `after` hears each.
 */
export function fleet(initial, versions = { 1: '1.34.1', 2: '1.34.2' }) {
  const mocks = mockCloud();
  const world = { ...mocks, groups: {}, log: [], after: () => {}, prefix: 'new', detached: [], objects: new Map() };
  let launched = 0;
  for (const [name, { live = [], warm = [], role = 'node', launches = 2, ...fields }] of Object.entries(initial)) {
    const members = [...live, ...warm].map((id) => ({
      id,
      version: 1,
      state: warm.includes(id) ? 'Warmed:Stopped' : 'InService',
    }));
    const sizes = { desired: live.length, max: live.length, pool: warm.length, prepared: 0 };
    world.groups[name] = { name, role, launches, fields, members, ...sizes };
  }
  const findGroup = (id) => Object.values(world.groups).find(({ members }) => members.some((each) => each.id === id));
  const isWarm = ({ state }) => state.startsWith('Warmed:');
  const liveIn = ({ members }) => members.filter((each) => !isWarm(each));
  const launch = (group, state) =>
    group.members.push({ id: `${world.prefix}${++launched}a`, version: group.launches, state });

  world.live = (name) => liveIn(world.groups[name]).map(({ id }) => id);
  world.member = (id) => findGroup(id)?.members.find((each) => each.id === id);
  world.note = (line) => (world.log.push(line), world.after(line));
  world.fill = (group) => {
    while (liveIn(group).filter(({ state }) => state !== 'Standby').length < group.desired) {
      const parked = group.members.find(isWarm);
      if (parked) parked.state = 'InService';
      else launch(group, 'InService');
    }
    while (group.members.filter(isWarm).length < group.pool) launch(group, 'Warmed:Stopped');
  };
  world.detach = (id) => {
    const group = findGroup(id);
    group.members = group.members.filter((each) => each.id !== id);
    group.desired -= 1;
    world.detached.push(id);
  };
  const remove = (id, shrink) => {
    const group = findGroup(id);
    group.members = group.members.filter((each) => each.id !== id);
    group.desired -= Number(shrink);
    world.fill(group);
    world.note(id);
  };
  world.remove = remove;

  const template = (Version) => ({ LaunchTemplateId: 'lt-1', Version: String(Version) });
  const describe = ({ id, state, version, isProtected }) => ({
    InstanceId: id,
    LifecycleState: state,
    ProtectedFromScaleIn: isProtected,
    AvailabilityZone: id.at(-1),
    LaunchTemplate: template(version),
  });
  mocks.autoScaling.on(scaling.DescribeAutoScalingGroupsCommand).callsFake(({ AutoScalingGroupNames: names }) => ({
    AutoScalingGroups: (names ?? Object.keys(world.groups))
      .map((name) => world.groups[name])
      .map((group) => ({
        AutoScalingGroupName: group.name,
        Tags: [...OWNED, { Key: 'kwarm/role', Value: group.role }],
        LaunchTemplate: template(group.launches),
        MinSize: 0,
        MaxSize: group.max,
        DesiredCapacity: group.desired,
        WarmPoolConfiguration: group.pool
          ? { MinSize: group.pool, MaxGroupPreparedCapacity: group.prepared }
          : undefined,
        Instances: liveIn(group).map(describe),
        ...group.fields,
      })),
  }));
  mocks.autoScaling.on(scaling.DescribeWarmPoolCommand).callsFake(({ AutoScalingGroupName: name }) => ({
    Instances: world.groups[name].members.filter(isWarm).map(describe),
  }));
  mocks.autoScaling.on(scaling.PutWarmPoolCommand).callsFake(({ AutoScalingGroupName: name, ...settings }) => {
    const group = world.groups[name];
    world.fill(Object.assign(group, { pool: settings.MinSize, prepared: settings.MaxGroupPreparedCapacity }));
    world.note(`pool of ${group.pool}`);
    const oldestFirst = group.members.filter(isWarm).sort((a, b) => a.version - b.version);
    for (const { id } of oldestFirst.slice(0, -group.pool)) remove(id, false);
  });
  mocks.autoScaling
    .on(scaling.UpdateAutoScalingGroupCommand)
    .callsFake(({ AutoScalingGroupName: name, DesiredCapacity, MaxSize }) => {
      const group = world.groups[name];
      world.fill(Object.assign(group, { desired: DesiredCapacity ?? group.desired, max: MaxSize }));
      if (DesiredCapacity) world.note(`grow to ${DesiredCapacity}`);
    });
  mocks.autoScaling.on(scaling.SetInstanceProtectionCommand).callsFake(({ InstanceIds, ProtectedFromScaleIn }) => {
    if (InstanceIds.some((id) => world.member(id)?.state !== 'InService')) throw awsError('ValidationError');
    for (const id of InstanceIds) world.member(id).isProtected = ProtectedFromScaleIn;
  });
  mocks.autoScaling
    .on(scaling.TerminateInstanceInAutoScalingGroupCommand)
    .callsFake(({ InstanceId, ShouldDecrementDesiredCapacity }) => remove(InstanceId, ShouldDecrementDesiredCapacity));
  mocks.ec2
    .on(ec2.TerminateInstancesCommand)
    .callsFake(({ InstanceIds }) => InstanceIds.forEach((id) => remove(id, false)));
  mocks.ec2.on(ec2.DescribeInstancesCommand).callsFake(({ InstanceIds }) => {
    const ids = InstanceIds ?? Object.values(world.groups).flatMap(({ members }) => members.map(({ id }) => id));
    const Instances = ids.map((id) => ({
      InstanceId: id,
      SubnetId: world.member(id)?.subnet,
      State: { Name: findGroup(id) || world.detached.includes(id) ? 'running' : 'terminated' },
    }));
    return { Reservations: [{ Instances }] };
  });
  mocks.ec2.on(ec2.DescribeLaunchTemplateVersionsCommand).resolves({
    LaunchTemplateVersions: Object.entries(versions).map(([number, Value]) => ({
      VersionNumber: Number(number),
      LaunchTemplateData: {
        TagSpecifications: [{ ResourceType: 'instance', Tags: [{ Key: NODE_CONFIG_TAG, Value }] }],
      },
    })),
  });
  Object.assign(mocks.cloud.configBase, {
    read: async (key) =>
      /^(warmpools|reports)/.test(key) ? world.objects.get(key) : { text: `kubernetesVersion: ${key}` },
    write: async (key, text) => (world.objects.set(key, { text, etag: text }), text),
    objects: async (under) =>
      [...world.objects.keys()].flatMap((key) => (key.startsWith(under) ? { key, size: 1 } : [])),
  });
  return world;
}
