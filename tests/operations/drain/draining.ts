import { resolveManifests } from '../../../src/api/resolved/resolve.js';
import { autoscalingGroup } from '../../../src/aws/autoscaling/group.js';
import { withEmptyCache } from '../../../src/aws/cloud.js';
import { subnet } from '../../../src/aws/network/subnet.js';
import { DrainBlocked } from '../../../src/kube/drain.js';
import { kubeadmControlPlane } from '../../../src/operations/access/kubeadm/control-plane.js';
import { removeInstances } from '../../../src/operations/drain/apply.js';
import { planDrains } from '../../../src/operations/drain/plan.js';
import { DEFAULT_ROLL_SETTINGS } from '../../../src/operations/roll/context.js';
import { computeImpact } from '../../../src/operations/update/impact/impact.js';
import { cluster, group } from '../../manifests.js';
import { fleet } from '../roll/fleet.js';

export const asg = (name) => `${name}.test.example.com`;

/**
 * A fleet under an update. `wanted` has each group that stays, with its `maxSize` and `zones` where they change.
 * Every instance in service is a Node that can take pods, but for those in `world.faults` and `world.absent`.
 */
export function draining(groups, wanted, { deletedSubnets = [] } = {}) {
  const world = Object.assign(
    fleet(Object.fromEntries(Object.entries(groups).map(([name, each]) => [asg(name), each]))),
    {
      record: {},
      faults: {},
      absent: [],
      blocked: [],
      cordoned: new Set(),
      held: new Set(),
      drains: [],
    },
  );
  for (const each of Object.values(world.groups)) {
    each.launches = 1;
    each.fields.VPCZoneIdentifier = 'subnet-a';
  }
  world.cloud.configBase.read = async () => ({ text: '{"formatVersion":1}' });
  const subnets = ['a', 'b'].map((zone) => ({ name: zone, zone }));
  const manifests = {
    cluster: cluster({ subnets }),
    groups: Object.entries(wanted).map(([name, { zones = ['a', 'b'], minSize = 0, role = 'Node' }]) =>
      group({ role, minSize, subnets: zones }, name),
    ),
  };
  const tasks = Object.entries(wanted).map(([name, { maxSize, zones }]) => ({
    task: { resource: autoscalingGroup, name: asg(name) },
    needs: [],
    change: {
      fields: { MaxSize: maxSize, Subnets: zones },
      before: { MaxSize: world.groups[asg(name)]?.max, Subnets: zones && ['a', 'b'] },
    },
  }));
  const deletedGroups = Object.keys(groups).filter((name) => !wanted[name] && !groups[name].role);
  const removals = [
    ...deletedSubnets.map((id) => ({ resource: subnet, existing: { outputs: { id } } })),
    ...deletedGroups.map((name) => ({
      resource: autoscalingGroup,
      existing: { name: asg(name), fields: {}, outputs: {} },
    })),
  ];
  const plan = { tasks, removals };

  world.drainer = {
    listNodes: async () =>
      Object.keys(world.groups)
        .flatMap((name) => world.live(name))
        .filter((name) => !world.absent.includes(name))
        .map((id) => ({ id, fault: world.faults[id], isClosed: world.cordoned.has(id) })),
    holdNodes: (ids) => (ids.forEach((id) => world.held.add(id)), world.drainer.listNodes()),
    whyNoRoom: async () => undefined,
    releaseNodes: async () => world.held.clear(),
    async drain({ nodes, leaving, cover, required = [] }) {
      await world.onDrain?.();
      if (required.some((id) => !world.member(id))) throw new Error('No more pods were evicted');
      for (const name of leaving) world.cordoned.add(name);
      if (nodes.some((name) => world.blocked.includes(name))) throw new DrainBlocked('a budget is in the way');
      world.drains.push({ nodes, cover });
      world.note(`drain ${nodes}`);
    },
    uncordon: async (names) => names.forEach((name) => world.cordoned.delete(name)),
  };
  world.tasks = tasks;
  world.plan = () =>
    planDrains(
      { plan, impact: computeImpact(plan) },
      resolveManifests(manifests),
      world.record,
      withEmptyCache(world.cloud),
    );
  world.leaving = async () =>
    (await world.plan()).flatMap(({ removed, replaced }) => [...removed, ...replaced].map(({ id }) => id));
  world.apply = async ({
    access = { via: 'controller', drainer: world.drainer },
    drains = undefined,
    ...settings
  } = {}) => {
    const roll = {
      cloud: withEmptyCache(world.cloud),
      state: { read: async () => world.record, update: async (change) => (world.record = change(world.record)) },
      controlPlane: kubeadmControlPlane,
      manifests,
      settings: { ...DEFAULT_ROLL_SETTINGS, validationTimeout: 9000, ...settings },
      signal: new AbortController().signal,
      reportProgress() {},
    };
    await removeInstances(roll, drains ?? (await world.plan()), async () => access, {});
  };
  return world;
}
