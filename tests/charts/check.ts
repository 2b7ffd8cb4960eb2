import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse, parseAllDocuments } from 'yaml';
import { formatDocuments } from '../../src/api/reading/document.js';
import { programRunner } from '../../src/clients/program.js';
import { Helm, prepareRenderFlags } from '../../src/controller/addons/helm.js';
import { ReleaseRecords } from '../../src/controller/addons/records.js';
import { planReleaseSteps } from '../../src/controller/addons/steps.js';
import { kubeClient } from '../../src/kube/client.js';
import { readKubeconfigAccess } from '../../src/kube/local-access.js';
import { cluster, controlPlane, group } from '../manifests.js';
import { planManifests } from '../model/plans.js';
import { installed, startApiServer } from './api-server.js';
import { differences, SETTINGS } from './settings.js';

/** What kubeadm and containerd run, rather than a chart. */
const NOT_IN_CHARTS = /^registry\.k8s\.io\/(pause|etcd|coredns\/coredns|kube-[a-z-]+):/;
const ON_EVERY_NODE = /^registry\.k8s\.io\/(pause|kube-proxy|coredns\/coredns):/;
const NEED_CREDENTIALS = ['aws-cloud-controller-manager', 'ebs-csi-controller', 'cluster-autoscaler'];

const LAB_CHART = fileURLToPath(new URL('../lab/autoscaler/chart', import.meta.url));

const [charts] = process.argv.slice(2);
const folder = await mkdtemp(join(tmpdir(), 'kwarm-charts-'));
const [helm, kubectl] = [installed('tools/bin/helm'), installed('kubernetes/bin/kubectl')];
const { signal } = new AbortController();
const archives = new Map();
let run, records;
try {
  const KUBECONFIG = await startApiServer(folder);
  run = programRunner({ KUBECONFIG, HOME: folder });
  records = new ReleaseRecords(kubeClient(() => readKubeconfigAccess(KUBECONFIG)));
  const installer = await labHelm();
  for (const [title, spec] of Object.entries(SETTINGS)) console.log(`${title}: ${await check(spec, installer)}`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
await rm(folder, { recursive: true, force: true, maxRetries: 3 });
process.exit();

async function check({ members = ['a'], rendered = {}, ...spec }, installer) {
  const documents = [
    cluster({ clusterAutoscaler: { enabled: true }, ...spec }),
    ...members.map((name) => controlPlane({}, name)),
    group({ warmPool: {}, taints: ['ebs.csi.aws.com/agent-not-ready:NoExecute'] }),
    group({ warmPool: {}, machineType: 'g5.xlarge' }, 'gpu'),
  ];
  const plan = planManifests(documents);
  // A host name stands in for the load balancer's, which an offline plan does not know.
  const published = parse(
    plan.fields('ClusterFile/addons.yaml').Contents.replaceAll('(known after apply)', 'api.example.com'),
  );
  await writeFile(join(folder, 'cluster.yaml'), formatDocuments(documents));
  const listed = await run(
    process.execPath,
    ['bin/kwarm.js', 'get', 'assets', '-f', join(folder, 'cluster.yaml'), '-o', 'json'],
    signal,
  );
  const { images, files } = JSON.parse(listed);

  const objects = [];
  for (const release of published.releases) {
    assert(files.some(({ download, sha }) => download === release.chart.url && sha === release.chart.sha256));
    objects.push(...(await renderAndValidate(release)));
    await installer.install(published.helm.amd64, release, signal);
  }
  for (const step of planReleaseSteps(published.releases, await records.releases(signal)).values()) {
    if (step.action === 'uninstall') await installer.uninstall(published.helm.amd64, step.record, signal);
  }
  const steps = planReleaseSteps(published.releases, await records.releases(signal));
  for (const step of steps.values()) assert.deepEqual(step, { action: 'leave', state: 'installed' });

  const downloads = (keep) => images.filter(({ canonical }) => keep(canonical)).map(({ download }) => download);
  const workloads = objects.filter((each) => each.spec?.template);
  assert.deepEqual(findImages(objects), downloads((name) => !NOT_IN_CHARTS.test(name)).sort());
  const [everywhere] = ['nodes', 'gpu'].map((name) => {
    const { kubelet, warmPoolImages } = plan.nodeConfig(name);
    const daemons = workloads.filter((each) => each.kind === 'DaemonSet' && selects(each, kubelet.labels));
    assert.deepEqual([...findImages(daemons), ...downloads((name) => ON_EVERY_NODE.test(name))].sort(), warmPoolImages);
    return warmPoolImages;
  });
  const named = indexByName(objects);
  // `extraConfig` repeats keys, so what counts is what Helm made of them.
  const read = ['get', 'configmap/cilium-config', '--namespace=kube-system', '--output=json'];
  named['ConfigMap/cilium-config'] = JSON.parse(await run(kubectl, read, signal));
  assert.deepEqual(differences(named, rendered, ''), []);
  checkPlacement(workloads);
  await checkLabChart(
    published.releases.find(({ name }) => name === 'cluster-autoscaler'),
    named,
  );
  return `${objects.length} objects valid and installed, ${findImages(objects).length} images listed, ${everywhere.length} pre-pulled`;
}

async function render(release, chart) {
  // With this API the EBS chart adds a sidecar, whose image must be listed too.
  const flags = ['--kube-version=1.34.1', '--api-versions=snapshot.storage.k8s.io/v1', '--include-crds'];
  const args = ['template', release.name, chart, ...flags];
  const text = await run(
    helm,
    [...args, ...(await prepareRenderFlags(release, folder, kubectl))],
    signal,
    JSON.stringify(release.values),
  );
  return parseAllDocuments(text).flatMap((document) => document.toJS() ?? []);
}

async function renderAndValidate(release) {
  const objects = await render(release, await fetchArchive(release.chart));
  // A dry run makes no namespace, so what belongs in a chart's own is tried in the release's.
  const items = objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace: release.namespace } }));
  const dryRun = ['--server-side', '--force-conflicts', '--dry-run=server', '--validate=strict', '--filename=-'];
  await run(kubectl, ['apply', ...dryRun], signal, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  return objects;
}

/** The lab's stand-in for the autoscaler's chart must give the same flags, priorities, and reasons to restart. */
async function checkLabChart(release, real) {
  const describe = (objects) => {
    const { metadata, spec } = objects['Deployment/cluster-autoscaler'].spec.template;
    const priorities = objects['ConfigMap/cluster-autoscaler-priority-expander'];
    return {
      command: spec.containers[0].command,
      annotations: metadata.annotations ?? {},
      priorities: priorities && [parse(priorities.data.priorities), priorities.metadata.annotations ?? {}],
    };
  };
  assert.deepEqual(describe(indexByName(await render(release, LAB_CHART))), describe(real));
}

function indexByName(objects) {
  return Object.fromEntries(objects.map((each) => [`${each.kind}/${each.metadata.name}`, each]));
}

function checkPlacement(workloads) {
  for (const { metadata, spec } of workloads.filter(({ kind }) => kind === 'DaemonSet')) {
    const { tolerations = [] } = spec.template.spec;
    const toleratesAll = tolerations.some(({ key, operator, effect }) => !key && !effect && operator === 'Exists');
    assert(toleratesAll, `a startup taint would keep ${metadata.name} off a new node`);
  }
  for (const name of NEED_CREDENTIALS) {
    const workload = workloads.find(({ metadata }) => metadata.name === name);
    assert(workload?.spec.template.spec.hostNetwork && isOnControlPlane(workload), `${name} gets no credentials`);
  }
  const ports = workloads
    .map(({ spec }) => spec.template.spec)
    .filter(({ hostNetwork }) => hostNetwork)
    .flatMap(({ containers }) =>
      containers.flatMap(({ ports = [] }) => ports.map(({ containerPort }) => containerPort)),
    );
  assert.deepEqual(ports, [...new Set(ports)], `two add-ons share a host port: ${ports.join(', ')}`);
}

function isOnControlPlane({ spec }) {
  return 'node-role.kubernetes.io/control-plane' in (spec.template.spec.nodeSelector ?? {});
}

function selects({ spec }, labels) {
  const wanted = spec.template.spec.nodeSelector ?? {};
  return differences({ 'kubernetes.io/os': 'linux', ...labels }, wanted, '').length === 0;
}

function findImages(value) {
  const within = ([key, child]) => (key === 'image' && typeof child === 'string' ? [child] : findImages(child));
  return typeof value === 'object' && value !== null ? [...new Set(Object.entries(value).flatMap(within))].sort() : [];
}

/** The published archive, if it has the catalog's hash; else one made from the chart's source at that version. */
async function fetchArchive({ url, sha256 }) {
  const name = basename(url);
  if (archives.has(name)) return archives.get(name);
  const source = join(charts, name.replace(/-[\d.]+\.tgz$/, ''));
  if (existsSync(join(charts, name))) {
    const actual = createHash('sha256')
      .update(await readFile(join(charts, name)))
      .digest('hex');
    assert.equal(actual, sha256, `${name} does not have the catalog's hash`);
    console.log(`${name}: the hash is the catalog's`);
    archives.set(name, join(charts, name));
  } else {
    assert(existsSync(source), `${charts} holds neither ${name} nor a folder ${basename(source)}`);
    await run(helm, ['package', source, `--destination=${folder}`], signal);
    assert(existsSync(join(folder, name)), `${source} is another version than ${name}`);
    console.log(`${name}: packed from its source, so the hash is not checked`);
    archives.set(name, join(folder, name));
  }
  return archives.get(name);
}

/** The controller's own way of running Helm, with local files for its downloads. */
async function labHelm() {
  const archive = join(folder, 'helm.tar.gz');
  await run('tar', ['-c', '-I', 'gzip -1', '-f', archive, '-C', installed('tools'), 'bin/helm'], signal);
  const download = async (source, path) =>
    copyFile(source.url.endsWith('.tgz') ? await fetchArchive(source) : archive, path);
  return new Helm({ run, download, folder, kubectl });
}
