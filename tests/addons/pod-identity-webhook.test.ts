import { expect, test } from 'vitest';
import { ISSUER, listNotices, ON, planAddons, roleArn } from './releases.js';

const BASE = { certManager: ON, podIdentityWebhook: ON };
const findObject = (spec, wanted) =>
  planAddons(spec).releases['pod-identity-webhook'].objects.find(({ kind }) => kind === wanted);

test('the roles in the manifest need no annotation, unless their namespace is a pattern', () => {
  const aws = { policyARNs: ['arn:aws:iam::aws:policy/X'] };
  const accounts = ['web', '*', 'team-*'].map((namespace) => ({ name: 'app', namespace, aws }));
  const spec = { ...BASE, ...ISSUER, iam: { serviceAccountExternalPermissions: accounts } };
  const entry = (account) => ({ RoleARN: roleArn(account), Audience: 'amazonaws.com', UseRegionalSTS: true });
  expect(JSON.parse(findObject(spec, 'ConfigMap').data.config)).toEqual({
    'web/app': entry('app.web'),
    '*/app': entry('app.wildcard'),
  });
  expect(listNotices(spec)).toEqual([expect.stringMatching(/\[2\]\.namespace.*annotate each ServiceAccount/)]);
});

test('it has two replicas unless the manifest gives a number above 0', () => {
  const count = (replicas) =>
    findObject({ ...BASE, podIdentityWebhook: { ...ON, replicas } }, 'Deployment').spec.replicas;
  expect([undefined, 0, 3].map(count)).toEqual([2, 2, 3]);
});

test("while it is down it admits the pods of the user's own cert-manager, without which it cannot start", () => {
  const { webhooks } = findObject({ ...BASE, certManager: { ...ON, managed: false } }, 'MutatingWebhookConfiguration');
  const { Ignore, Fail } = Object.fromEntries(
    webhooks.map(({ failurePolicy, matchConditions }) => [failurePolicy, matchConditions[0].expression]),
  );
  expect(Ignore).toContain("request.namespace in ['kube-system', 'cert-manager']");
  expect(Fail).toBe(`!(${Ignore})`);
});

test('without a public issuer it gets a notice', () => {
  expect(listNotices(BASE)).toEqual([expect.stringContaining('tokens that AWS cannot verify')]);
});
