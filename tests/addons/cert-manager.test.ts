import { expect, test } from 'vitest';
import { listManifestErrors, manifests } from '../manifests.js';
import { allowedBy, ISSUER, listNotices, ON, planAddons, roleArn } from './releases.js';

const ROLE = 'cert-manager.kube-system.sa.test.example.com';
const withZone = { ...ISSUER, certManager: { ...ON, hostedZoneIDs: ['Z1'] } };

test.each([
  ['1.32.3', 'v1.20.3'],
  ['1.36.1', 'v1.21.1'],
])('Kubernetes %s gets %s, whose hash is left for the update to look up', (kubernetesVersion, version) => {
  const { chart, values } = planAddons({ kubernetesVersion, certManager: ON }).releases['cert-manager'];
  expect(chart).toEqual({
    url: `https://charts.jetstack.io/charts/cert-manager-${version}.tgz`,
    sha256: '(unresolved)',
  });
  expect(values.acmesolver.image.tag).toBe(version);
});

test('the webhook gets only the feature gates that it knows', () => {
  const featureGates = { ServerSideApply: true, OtherNames: false };
  const { values } = planAddons({ certManager: { ...ON, featureGates } }).releases['cert-manager'];
  expect(values).toMatchObject({
    featureGates: 'OtherNames=false,ServerSideApply=true',
    webhook: { featureGates: 'OtherNames=false' },
  });
});

test("with hosted zones it has a role, which may write only the challenges' records there", () => {
  const plan = planAddons(withZone);
  expect(plan.releases['cert-manager'].values.extraEnv).toContainEqual({
    name: 'AWS_ROLE_ARN',
    value: roleArn('cert-manager.kube-system'),
  });
  const mayWrite = (zone, name, type) =>
    allowedBy(plan, `IAMRolePolicy/addon.${ROLE}`)(
      'route53:ChangeResourceRecordSets',
      `arn:aws:route53:::hostedzone/${zone}`,
      {
        'route53:ChangeResourceRecordSetsNormalizedRecordNames': [name],
        'route53:ChangeResourceRecordSetsRecordTypes': [type],
      },
    );
  expect({
    challenge: mayWrite('Z1', '_acme-challenge.example.com', 'TXT'),
    otherZone: mayWrite('Z2', '_acme-challenge.example.com', 'TXT'),
    otherName: mayWrite('Z1', 'example.com', 'TXT'),
    otherType: mayWrite('Z1', '_acme-challenge.example.com', 'CNAME'),
  }).toEqual({ challenge: true, otherZone: false, otherName: false, otherType: false });
});

test("the manifest's permissions for its ServiceAccount go on the same role", () => {
  const aws = { inlinePolicy: '[{"Effect":"Allow","Action":"sts:AssumeRole","Resource":"*"}]' };
  const iam = { serviceAccountExternalPermissions: [{ name: 'cert-manager', namespace: 'kube-system', aws }] };
  const { titles } = planAddons({ ...withZone, iam });
  expect(titles.filter((title) => title.endsWith(ROLE)).sort()).toEqual(
    ['IAMRole/', 'IAMRolePolicy/addon.', 'IAMRolePolicy/', 'IAMRolePolicy/deny.'].map(
      (kind) => `create ${kind}${ROLE}`,
    ),
  );
});

test.each([
  [{ hostedZoneIDs: ['Z1'] }, 'hostedZoneIDs: needs tokens that AWS can verify'],
  [{ hostedZoneIDs: ['/hostedzone/Z1'] }, "hostedZoneIDs[0]: must be a hosted zone's id"],
  [{ nameservers: ['1.1.1.1:53'] }, 'nameservers[0]: must be an IP address'],
  [{ nameservers: ['1.1.1.1', '1.0.0.1', '8.8.8.8', '8.8.4.4'] }, 'nameservers: takes 3 at most'],
  [{ featureGates: { Typo: true } }, 'featureGates.Typo: is no feature gate'],
])('%j is refused', (fields, message) => {
  expect(listManifestErrors(manifests({ certManager: { ...ON, ...fields } }))).toEqual([
    expect.stringContaining(message),
  ]);
});

test('its image is named in a notice', () => {
  expect(listNotices({ certManager: { ...ON, image: 'a' } })).toEqual([expect.stringContaining('certManager.image')]);
});

test('a setting for a cert-manager that the user installs is named in a notice', () => {
  const certManager = { ...ON, managed: false, defaultIssuer: 'acme', hostedZoneIDs: ['Z1'], nameservers: [] };
  expect(listNotices({ certManager })).toEqual([
    expect.stringMatching(/certManager\.defaultIssuer.*is ignored with managed: false/),
    expect.stringMatching(/certManager\.hostedZoneIDs.*iam\.serviceAccountExternalPermissions/),
  ]);
});
