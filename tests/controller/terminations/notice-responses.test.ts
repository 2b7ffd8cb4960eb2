import { expect, test } from 'vitest';
import { announceMaintenance, cancelRollMaintenance, cordon, setConditionTrue } from '../../../src/kube/maintenance.js';
import { world } from './world.js';

const NO_TRAFFIC = 'node.kubernetes.io/exclude-from-external-load-balancers';

function getOutcome(it) {
  if (it.pods.length === 0) return 'drained';
  if (it.node.spec.unschedulable) return 'cordoned';
  return it.signs().includes('MaintenancePlanned') ? 'announced' : 'untouched';
}

test.each([
  ['SpotInterruption', {}, 'drained'],
  ['SpotInterruption', { enableSpotInterruptionDraining: false }, 'untouched'],
  ['SpotInterruption', { enabled: false }, 'untouched'],
  ['RebalanceRecommendation', {}, 'untouched'],
  ['RebalanceRecommendation', { enableRebalanceMonitoring: true }, 'cordoned'],
  ['RebalanceRecommendation', { enableRebalanceDraining: true }, 'drained'],
  ['MaintenanceScheduled', {}, 'announced'],
  ['MaintenanceDue', {}, 'drained'],
  ['MaintenanceDue', { enableScheduledEventDraining: false }, 'untouched'],
  ['Termination', {}, 'drained'],
  ['constructor', {}, 'untouched'],
])('at %s with %j the node is %s', async (notice, handler, outcome) => {
  const it = world(handler);
  it.notify(notice);
  await it.pass(10);
  expect(getOutcome(it)).toBe(outcome);
});

test('the grace period and the choice about load balancers are honoured', async () => {
  const it = world({ podTerminationGracePeriod: 7, excludeFromLoadBalancers: false });
  it.notify('SpotInterruption');
  await it.pass(10);
  expect(it.evictions).toMatchObject([{ gracePeriodSeconds: 7 }]);
  expect(it.node.metadata.labels).not.toHaveProperty([NO_TRAFFIC]);
});

test('a notice that is withdrawn during a drain ends it, and leaves no mark', async () => {
  const it = Object.assign(world(), { isGuarded: true });
  it.notify('MaintenanceDue');
  await it.pass(20);
  expect(it.node.metadata.labels).toHaveProperty([NO_TRAFFIC]);
  it.notify(undefined);
  await it.pass(2);
  it.isGuarded = false;
  await it.pass(20);
  const { labels, annotations } = it.node.metadata;
  expect({ outcome: getOutcome(it), signs: it.signs(), taints: it.taints(), labels, annotations }).toEqual({
    outcome: 'untouched',
    signs: [],
    taints: [],
    labels: {},
    annotations: {},
  });
});

test('a roll that stops does not open a node that AWS is taking away', async () => {
  const it = Object.assign(world(), { isGuarded: true });
  await announceMaintenance(it.handle);
  it.notify('SpotInterruption');
  await it.pass(10);
  await cancelRollMaintenance(it.handle);
  expect(getOutcome(it)).toBe('cordoned');
});

test('a notice that is withdrawn does not open a node that a roll is draining', async () => {
  const it = world();
  it.notify('MaintenanceScheduled');
  await it.pass(2);
  await cordon(it.handle);
  await setConditionTrue(it.handle, 'MaintenanceInProgress');
  it.notify(undefined);
  await it.pass(10);
  expect(getOutcome(it)).toBe('cordoned');
});

test("a shutdown is published from kubelet's report until the node is back", async () => {
  const it = world();
  const published = () => [it.signs(), it.node.metadata.labels];
  it.set('Ready', 'False', { message: 'container runtime is down' });
  await it.pass(1);
  expect(published()).toEqual([[], {}]);
  for (const ready of [['False', { message: 'node is shutting down' }], ['Unknown']]) {
    it.set('Ready', ...ready);
    await it.pass(1);
    expect(published()).toEqual([['GracefulNodeShutdownInProgress'], { 'kwarm/shutting-down': 'true' }]);
  }
  it.set('Ready', 'True');
  await it.pass(1);
  expect(published()).toEqual([[], {}]);
});
