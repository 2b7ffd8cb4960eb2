import { describe, expect, test } from 'vitest';
import { formatDocuments } from '../../src/api/reading/document.js';
import { applyEdits } from '../../src/cli/field-edits.js';
import { maskChange } from '../../src/cli/output/sensitive/changes.js';
import { CANARY, sensitiveFields } from '../canaries.js';
import { cluster, controlPlane, listManifestErrors, group, manifests } from '../manifests.js';
import { eksManifests, planEks } from '../model/eks/plans.js';
import { planManifests } from '../model/plans.js';
import { cli } from './kwarm.js';

function withSecrets(mark) {
  const fields = sensitiveFields(mark);
  const networking = { cilium: { extraConfig: { token: `CANARY-cilium-${mark}` } } };
  const bastion = group({ role: 'Bastion', additionalUserData: fields.group.additionalUserData }, 'bastions');
  return [...manifests({ ...fields.cluster, networking }, fields.group), bastion];
}

async function preview(to, from, ...flags) {
  const { kwarm, file } = cli();
  const result = await kwarm(['preview', '-f', file(to), ...(from ? ['--from', file(from)] : []), ...flags]);
  expect(result.exitCode, result.stderr).toBe(0);
  return result.stdout + result.stderr;
}

const NAMES = ['/etc/app/token', '/etc/app/binary', 'login.service', 'box.service', 'default/shop', 'plain.sh'];

describe.each(['table', 'markdown'])('a plan as %s', (format) => {
  test.each([
    ['a new cluster', withSecrets('a'), undefined],
    ['an addition', withSecrets('a'), manifests()],
    ['a change', withSecrets('b'), withSecrets('a')],
    ['a removal', manifests(), withSecrets('a')],
  ])('names what %s touches, and shows none of it', async (_what, to, from) => {
    const text = await preview(to, from, '-o', format);
    expect(text).not.toMatch(CANARY);
    // A new cluster's fields may be too long for a comment.
    if (from || format === 'table') for (const name of NAMES) expect(text).toContain(`sensitive value of ${name})`);
  });
});

test('a change marks only the values that differ', async () => {
  const text = await preview(withSecrets('b'), withSecrets('a'));
  expect(text).toMatch(
    /- .*\(old sensitive value of \/etc\/app\/token\)\n +\+ .*\(new sensitive value of \/etc\/app\/token\)/,
  );
  expect(text).toMatch(/\+ +auth.password: \(new sensitive value of default\/shop\)/);
  expect(text).not.toMatch(/^ {32}[-+] .*steady/m);
});

test.each([['--show-sensitive'], ['-o', 'json'], ['-o', 'yaml']])('%s %s shows both sides', async (...flags) => {
  const text = await preview(withSecrets('b'), withSecrets('a'), ...flags);
  for (const name of ['file', 'unit', 'env', 'values', 'data', 'auth'])
    for (const mark of 'ab') expect(text).toContain(`CANARY-${name}-${mark}`);
});

test("a user's chart is hidden under the name of one of kwarm's add-ons too", async () => {
  const chart = { ...sensitiveFields('a').cluster.helmCharts[0], name: 'cilium', namespace: 'kube-system' };
  expect(await preview(manifests({ networking: { cni: {} }, helmCharts: [chart] }))).not.toMatch(CANARY);
});

test('documents without a secret are printed as they are', () => {
  const addons = { clusterAutoscaler: { enabled: true }, certManager: { enabled: true } };
  const spec = { sysctlParameters: ['net.core.somaxconn=1'], ...addons };
  const { changes } = planManifests(manifests(spec, { containerd: { root: '/data' } }));
  expect(changes.map(maskChange)).toEqual(changes);
});

test("Cilium's free text is hidden in a cluster without charts of the user's", async () => {
  expect(await preview(manifests({ networking: { cilium: { extraConfig: { token: 'CANARY' } } } }))).not.toMatch(
    CANARY,
  );
});

test.each([
  'releases: [{ values: { a: CANARY } }]',
  'releases:\n  - values: { a: CANARY }',
  'releases:\n- values: { a: CANARY }',
])('an unmarked release is hidden, however it is written: %j', (releases) => {
  const fields = { Contents: `formatVersion: 1\n${releases}\n` };
  const masked = maskChange({ action: 'create', kind: 'ClusterFile', name: 'a', before: {}, fields });
  expect(masked.fields.Contents).toContain('values: (sensitive value');
});

test("nodeadm's settings are shown, but for containerd's", () => {
  const containerd = { configAdditions: { 'plugins."io.containerd.runtime.v2.task".note': 'CANARY-toml-a' } };
  const { changes } = planEks(eksManifests({}, { containerd }));
  const template = changes.find(({ kind }) => kind === 'LaunchTemplate');
  expect(template.fields.UserData).toMatch(CANARY);
  expect(maskChange(template).fields.UserData).toContain('apiServerEndpoint: https://');
  expect(JSON.stringify(changes.map(maskChange))).not.toMatch(CANARY);
});

test.each([
  ['ClusterFile', 'Contents', 'releases: [{ values: "CANARY'],
  ['ManagedFile', 'Contents', 'CANARY'],
  ['LaunchTemplate', 'UserData', '#!/bin/bash\necho CANARY\n'],
])('a %s that someone has altered is hidden whole', (kind, field, text) => {
  const change = { action: 'update', kind, name: 'a', before: { [field]: text }, fields: { [field]: null } };
  expect(maskChange(change).before[field]).toMatch(/^\(sensitive value of the /);
});

describe('an error', () => {
  const head = `${formatDocuments([controlPlane(), cluster()])}`;
  const chart = '  helmCharts:\n  - name: a\n    url: https://example.com/a.tgz\n    values:';
  const container = '  hooks:\n  - execContainer:\n      image: a\n      ';

  test.each([
    '  fileAssets: [CANARY]',
    '  fileAssets: [{ name: a, content: 86753091 }]',
    '  fileAssets: [{ name: a, content: "\\UCANARY12" }]',
    '  fileAssets: [{ name: a, isBase64: true, content: CANARY! }]',
    '  fileAssets:\n  - name: a\n    content: |CANARY\n',
    '  fileAssets:\n  - name: a\n    content: |\n      one\n    export A=CANARY: b',
    '  fileAssets:\n  - name: a\n    content: "one"\n] CANARY',
    '  fileAssets: [{ path: /srv/a/b, content: "a: |CANARY" }]\n  kubeAPIServer: { auditPolicyFile: /srv/a/b }',
    `${container}environment: TOKEN=CANARY`,
    `${container}environment: { TOKEN=CANARY }`,
    `${container}environment: { PIN: 86753091 }`,
    `${container}environment: { PIN: 0123456 }`,
    `${container}command: login CANARY`,
    `${chart} "password: CANARY"`,
    `${chart}\n      password: !CANARY`,
    `${chart}\n      password: *CANARY`,
    `${chart}\n      password: !x!CANARY`,
    '  containerd: { configOverride: "password = CANARY" }',
    '  containerd: { configAdditions: { a.password=CANARY: b } }',
    '  containerd: { packages: { urlAmd64: "https://me:CANARY@example.com/a.tgz" } }',
    '  containerd: { packages: { urlAmd64: "https://example.com/a.tgz?token=CANARY" } }',
    '  assets: { fileRepository: "https://me:CANARY@example.com" }',
  ])('in %j does not quote the value', (text) => {
    const errors = listManifestErrors(`${head}${text}\n`).join('\n');
    expect(errors).not.toBe('');
    expect(errors).not.toMatch(/CANARY|86753091|123456/);
  });

  test('in --set does not quote the value', () => {
    for (const value of ['"CANARY', '*CANARY']) {
      expect(() => applyEdits({}, { set: [`fileAssets[0].content=${value}`] })).toThrow(/^--set (?!.*CANARY)/);
    }
  });
});
