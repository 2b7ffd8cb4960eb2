import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { chartFile } from '../../content/files.js';
import { labForSuite } from '../../suite.js';
import { ControlPlane, SLOW } from './control-plane.js';

const IMAGE = 'example.com/greeter:1';
const pod = `{spec: {restartPolicy: Never, containers: [{name: main, image: ${IMAGE}}]}}`;
const TEMPLATES = {
  'values.yaml': 'greeting: none',
  'templates/greeting.yaml': `{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"},
    data: {text: "{{ .Values.greeting }} from {{ .Chart.Version }}"}}`,
  'templates/pod.yaml': `{apiVersion: v1, kind: PodTemplate, metadata: {name: "{{ .Release.Name }}"}, template: ${pod}}`,
  // No node takes this Job's pod, so Helm waits.
  'templates/hook.yaml': `{{ if .Values.hang }}
apiVersion: batch/v1
kind: Job
metadata: {name: hang, annotations: {helm.sh/hook: pre-upgrade}}
spec: {template: ${pod}}
{{ end }}`,
};

const lab = await labForSuite();
const plane = new ControlPlane(lab, 'charts.lab.test', ['control-plane']);
const { cluster } = plane;

async function chart(name, version, values) {
  const url = `https://charts.example.com/greeter-${version}.tgz`;
  const file = await chartFile('greeter', version, TEMPLATES);
  cluster.content.files[url] = file;
  return { name, namespace: 'apps', url, sha256: file.sha256, values, images: [IMAGE] };
}

const get = (path, ...what) =>
  plane.kubectl('-n', 'apps', 'get', ...what, '--ignore-not-found', '-o', `jsonpath={${path}}`);
const greeting = (name) => get('.data.text', 'configmap', name);
const revisions = (name) => get('.items[*].metadata.labels.status', 'secrets', '-l', `name=${name}`);

async function validation() {
  const { stdout, stderr } = await cluster.kwarm(['validate', 'cluster'], { reject: false });
  return stdout + stderr;
}

test('a chart is installed with its images on the mirror, beside one whose checksum is wrong', async () => {
  const wrong = { ...(await chart('wrong', '0.1.0')), sha256: 'f'.repeat(64) };
  cluster.content.files[wrong.url] = { ...cluster.content.files[wrong.url], sha256: wrong.sha256 };
  cluster.spec.helmCharts = [await chart('greeter', '1.0.0', { greeting: 'hello' }), wrong];
  await plane.create();

  await expect.poll(() => greeting('greeter'), SLOW).toBe('hello from 1.0.0');
  const { download } = cluster.assets.images.find(({ canonical }) => canonical === IMAGE);
  expect(download).not.toBe(IMAGE);
  await expect.poll(() => get('.template.spec.containers[0].image', 'podtemplate', 'greeter'), SLOW).toBe(download);
  await expect.poll(validation, SLOW).toMatch(/apps\/wrong: failed: .*greeter-0\.1\.0\.tgz: its checksum should be/);
  expect(await revisions('wrong')).toBe('');
});

test('it is upgraded, and a value that was dropped goes back to its default', async () => {
  cluster.spec.helmCharts = [await chart('greeter', '2.0.0')];
  await cluster.apply();
  await expect.poll(() => greeting('greeter'), SLOW).toBe('none from 2.0.0');
  await expect.poll(validation, SLOW).not.toContain('apps/');
});

test('a Helm run that hangs holds up no other chart, and once it is killed its release recovers', async () => {
  cluster.spec.helmCharts = [await chart('greeter', '2.0.0', { hang: true })];
  await cluster.apply();
  await expect.poll(() => revisions('greeter'), SLOW).toContain('pending-upgrade');
  cluster.spec.helmCharts = [await chart('greeter', '2.0.0', { greeting: 'again' }), await chart('other', '2.0.0')];
  await cluster.apply();
  // Helm records this last. The kill must find only the run that hangs.
  await expect.poll(() => revisions('other'), SLOW).toBe('deployed');
  expect(await greeting('other')).toBe('none from 2.0.0');
  expect(await revisions('greeter')).toContain('pending-upgrade');

  await plane.instance().run('systemctl kill --signal=KILL kwarm-controller.service');
  await expect.poll(() => greeting('greeter'), SLOW).toBe('again from 2.0.0');
  await expect.poll(() => revisions('greeter'), SLOW).toMatch(/failed deployed$/);
  expect(await revisions('other')).toBe('deployed');
});

test('charts that leave the manifest are uninstalled, and one that was installed by hand stays', async () => {
  const { file } = await chartFile('greeter', '1.0.0', TEMPLATES);
  const env = { KUBECONFIG: join(process.env.HOME, 'by-hand.kubeconfig') };
  await cluster.kwarm(['export', 'kubeconfig', '--admin'], { env });
  await execa('helm', ['install', 'by-hand', file, '--namespace=apps'], { env });
  delete cluster.spec.helmCharts;
  await cluster.apply();
  await expect.poll(() => get('.items[*].metadata.labels.name', 'secrets'), SLOW).toBe('by-hand');
  expect(await Promise.all(['greeter', 'other', 'by-hand'].map(greeting))).toEqual(['', '', 'none from 1.0.0']);
});
