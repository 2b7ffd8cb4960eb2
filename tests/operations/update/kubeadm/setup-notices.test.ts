import { expect, test } from 'vitest';
import { loadBalancer } from '../../../../src/aws/balancing/load-balancer.js';
import { noticesAfter, setupNotices } from '../../../../src/operations/update/kubeadm/setup-notices.js';
import { manifests } from '../../../manifests.js';
import { buildModelContext } from '../../../model/plans.js';

const HOSTS = { 'api.test.example.com': 'public.elb', 'api.internal.test.example.com': 'internal.elb' };
const outputs = new Map(Object.entries(HOSTS).map(([name, host]) => [`${loadBalancer.kind}/${name}`, { host }]));
const planWhere = (exists) => ({
  tasks: Object.entries(HOSTS).map(([name, host]) => ({
    task: { resource: loadBalancer, name },
    existing: exists ? { outputs: { host } } : undefined,
  })),
  removals: [],
});
const recordsIn = (notices) => notices.map((notice) => notice.split('create a CNAME from ')[1]);
const NAMES = {
  masterPublicName: 'api.example.com',
  masterInternalName: 'inside.example.com',
  additionalSans: ['10.0.0.5', 'k8s.example.com'],
};

test('each DNS name gets a record to create, and an address gets none', () => {
  expect(recordsIn(setupNotices(planWhere(true), buildModelContext(manifests(NAMES))))).toEqual([
    'api.example.com to public.elb',
    'inside.example.com to internal.elb',
    'k8s.example.com to public.elb',
  ]);
  expect(setupNotices(planWhere(true), buildModelContext(manifests({ additionalSans: ['10.0.0.5'] })))).toEqual([]);
});

test('without a public load balancer, the public name leads to the internal one', () => {
  const spec = { masterPublicName: 'api.example.com', api: { loadBalancer: { type: 'Internal' } } };
  expect(recordsIn(setupNotices(planWhere(true), buildModelContext(manifests(spec))))).toEqual([
    'api.example.com to internal.elb',
  ]);
});

test('the apply that makes the load balancer spells the record out, and no later one repeats it', () => {
  const modelContext = buildModelContext(manifests({ masterPublicName: 'api.example.com' }));
  expect(setupNotices(planWhere(false), modelContext)).toEqual([expect.stringContaining('(known after apply)')]);
  expect(recordsIn(noticesAfter(planWhere(false), modelContext, outputs))).toEqual(['api.example.com to public.elb']);
  expect(noticesAfter(planWhere(true), modelContext, outputs)).toEqual([]);
});
