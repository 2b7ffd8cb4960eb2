import { expect, test } from 'vitest';
import { createAuthority } from '../../../../src/api/certificates.js';
import { planOffline } from '../../../../src/engine/offline-plan.js';
import { eksPlanner } from '../../../../src/operations/update/eks/planner.js';
import { computeImpact } from '../../../../src/operations/update/impact/impact.js';
import { summarisePlan } from '../../../../src/operations/update/plan-summary.js';
import { buildEksContext, eksManifests } from '../../../model/eks/plans.js';

const MANIFESTS = eksManifests({}, { warmPool: { minSize: 1, maxSize: 1 } });
const [old, successor] = await Promise.all(
  ['2018-06-01', '2026-06-01'].map(async (day) => (await createAuthority('kubernetes', new Date(day))).certificate),
);
const trusting = (...certificates) => ({ certificateAuthority: btoa(certificates.join('')) });

function summarise(before, after) {
  const image = (reference) => ({ id: `ami-for-${reference}`, rootDevice: '/dev/xvda' });
  const [applied, wanted] = [before, after].map((described) => buildEksContext(MANIFESTS, described, { image }));
  const plan = planOffline(eksPlanner.model(wanted), eksPlanner.model(applied));
  return summarisePlan({ plan, impact: computeImpact(plan, eksPlanner.explain) }, wanted, []);
}

test('an upgraded control plane replaces the instances, for a reason that says so', () => {
  const { impact, notices } = summarise({ version: '1.34' }, { version: '1.35' });
  expect(impact).toMatchObject([{ group: 'nodes', serving: 'replace', parked: 'replace' }]);
  expect(impact[0].reasons[0]).toBe('Kubernetes: 1.34 -> 1.35');
  expect(notices).toEqual([expect.stringMatching(/^prod now runs Kubernetes 1.35.*before the cluster's next upgrade/)]);
});

test.each([
  ['a successor', [old], [successor, old], /before the new one is activated.*expires on 2028-05-29/],
  ['the end of a rotation', [old, successor], [successor], /their roll can wait/],
  ['a rotation that was missed', [old], [successor], /cut off.*--cloudonly/],
])('%s of the authority replaces the instances, and the notice says how soon', (_, before, after, notice) => {
  const { impact, notices } = summarise(trusting(...before), trusting(...after));
  expect(impact).toMatchObject([{ serving: 'replace', parked: 'replace' }]);
  expect(impact[0].reasons[0]).toBe("the cluster's certificate authority has changed");
  expect(notices).toEqual([expect.stringMatching(notice)]);
});
