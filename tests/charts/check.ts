import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse, parseAllDocuments } from 'yaml';
import { formatDocuments } from '../../src/api/reading/document.js';
import { UNRESOLVED } from '../../src/assets/catalog/files.js';
import { programRunner } from '../../src/clients/program.js';
import { Helm, prepareRenderFlags, writeObjectsChart } from '../../src/controller/addons/helm.js';
import { ReleaseRecords } from '../../src/controller/addons/records.js';
import { planReleaseSteps } from '../../src/controller/addons/steps.js';
import { kubeClient } from '../../src/kube/client.js';
import { readKubeconfigAccess } from '../../src/kube/local-access.js';
import { cluster, controlPlane, group } from '../manifests.js';
import { planManifests } from '../model/plans.js';
import { installed, startApiServer } from './api-server.js';
import { listOperatorWorkloads } from './calico.js';
import { checkOrder } from './order.js';
import { differences, SETTINGS } from './settings.js';
import { checkWebhooks, injectBundles } from './webhooks.js';

/** What kubeadm and containerd run, rather than a chart. */
const NOT_IN_CHARTS = /^registry\.k8s\.io\/(pause|etcd|coredns\/coredns|kube-[a-z-]+):/;
const ON_EVERY_NODE = /^registry\.k8s\.io\/(pause|kube-proxy|coredns\/coredns):/;
const NEED_CREDENTIALS = [
  'aws-cloud-controller-manager',
  'ebs-csi-controller',
  'cluster-autoscaler',
  'aws-load-balancer-controller',
];

const LAB_CHART = fileURLToPath(new URL('../lab/autoscaler/chart', import.meta.url));

const [charts, ...chosen] = process.argv.slice(2);
// The first needs an API server without releases.
const CASES = ['order', ...Object.keys(SETTINGS)];
const unknown = chosen.filter((title) => !CASES.includes(title));
if (unknown.length > 0) {
  console.error(`There is no case ${unknown.join(', ')}. The cases are: ${CASES.join(', ')}`);
  process.exit(1);
}
const folder = await mkdtemp(join(tmpdir(), 'kwarm-charts-'));
const [helm, kubectl] = [installed('tools/bin/helm'), installed('kubernetes/bin/kubectl')];
const { signal } = new AbortController();
const archives = new Map();
let run, kube, records;
try {
  const KUBECONFIG = await startApiServer(folder);
  run = programRunner({ KUBECONFIG, HOME: folder });
  kube = kubeClient(() => readKubeconfigAccess(KUBECONFIG));
  records = new ReleaseRecords(kube);
  const installer = await labHelm();
  for (const title of CASES.filter((each) => chosen.length === 0 || chosen.includes(each))) {
    const spec = SETTINGS[title];
    console.log(
      `${title}: ${await (spec ? check(spec, installer) : checkOrder({ kube, records, installer }, signal))}`,
    );
  }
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

  for (const step of [...planReleaseSteps(published.releases, await records.releases(signal)).values()].reverse()) {
    if (step.action === 'uninstall') await installer.uninstall(published.helm.amd64, step.record, signal);
  }
  await removeOtherPlugins(published.releases);
  const objects = [];
  for (const release of published.releases) {
    const { chart } = release;
    const isListed = ({ download, sha }) => download === chart.url && (sha ?? UNRESOLVED) === chart.sha256;
    assert(!chart || files.some(isListed), `get assets does not list the chart of ${release.name}`);
    const own = await render(release, await findChart(release));
    await installer.install(published.helm.amd64, release, signal);
    await checkWebhooks(kube, release, own, signal);
    await injectBundles(kube, own, signal);
    await validate(release, own);
    const readValues = async () => run(helm, ['show', 'values', await findChart(release)], signal);
    objects.push(...own, ...(await listOperatorWorkloads(own, readValues)));
  }
  const installedNow = await records.releases(signal);
  for (const { name, needs = [] } of published.releases) {
    const record = installedNow.find((each) => each.name === name);
    assert.deepEqual(differences(record.needs, needs, `${name}'s needs`), []);
  }
  const steps = planReleaseSteps(published.releases, installedNow);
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
  if (named['ConfigMap/cilium-config'])
    named['ConfigMap/cilium-config'] = await kube.get(
      '/api/v1/namespaces/kube-system/configmaps/cilium-config',
      signal,
    );
  assert.deepEqual(differences(named, rendered, ''), []);
  checkPlacement(workloads);
  const autoscaler = published.releases.find(({ name }) => name === 'cluster-autoscaler');
  if (autoscaler) await checkLabChart(autoscaler, named);
  return `${objects.length} objects valid and installed, ${findImages(objects).length} images listed, ${everywhere.length} pre-pulled`;
}

/** kwarm never uninstalls a network plugin, but the cases share an API server. No hook could run without a node. */
async function removeOtherPlugins(wanted) {
  const others = (await records.releases(signal)).filter(({ name }) => !wanted.some((each) => each.name === name));
  for (const { name, namespace } of others.sort((a, b) => b.needs.length - a.needs.length))
    await run(helm, ['uninstall', name, `--namespace=${namespace}`, '--no-hooks'], signal);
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
  return parseAllDocuments(text)
    .flatMap((document) => document.toJS() ?? [])
    .flatMap((each) => (each.kind === 'List' ? each.items : each));
}

/** After the install, which makes the namespaces and the definitions that the objects need. */
async function validate(release, items) {
  const dryRun = ['--server-side', '--force-conflicts', '--dry-run=server', '--validate=strict', '--filename=-'];
  await run(
    kubectl,
    ['apply', `--context=${await contextFor(release)}`, ...dryRun],
    signal,
    JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  );
}

/** kubectl's own flag would refuse the objects that name another namespace. */
async function contextFor({ namespace }) {
  const settings = ['--cluster=lab', '--user=lab', `--namespace=${namespace}`];
  await run(kubectl, ['config', 'set-context', namespace, ...settings], signal);
  return namespace;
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
  for (const workload of workloads.filter(({ metadata }) => NEED_CREDENTIALS.includes(metadata.name))) {
    const { hostNetwork, containers } = workload.spec.template.spec;
    const hasRole = containers[0].env?.some(({ name }) => name === 'AWS_ROLE_ARN');
    assert(hasRole || (hostNetwork && isOnControlPlane(workload)), `${workload.metadata.name} gets no credentials`);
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
  // cert-manager starts the pods of this one itself.
  if (typeof value === 'string') return /^--acme-http01-solver-image=(.*)/.exec(value)?.slice(1) ?? [];
  const within = ([key, child]) => (key === 'image' && typeof child === 'string' ? [child] : findImages(child));
  return typeof value === 'object' && value !== null ? [...new Set(Object.entries(value).flatMap(within))].sort() : [];
}

async function findChart(release) {
  if (release.chart) return fetchArchive(release.chart);
  const chart = await mkdtemp(join(folder, 'objects-'));
  await writeObjectsChart(release, chart);
  return chart;
}

/** The published archive, if it has the catalog's hash; else one made from the chart's source at that version. */
async function fetchArchive({ url, sha256 }) {
  const name = basename(url);
  if (archives.has(name)) return archives.get(name);
  const [versioned, bare] = [/\.tgz$/, /-v?[\d.]+\.tgz$/].map((end) => join(charts, name.replace(end, '')));
  const source = existsSync(versioned) ? versioned : bare;
  if (existsSync(join(charts, name))) {
    const actual = createHash('sha256')
      .update(await readFile(join(charts, name)))
      .digest('hex');
    if (sha256 !== UNRESOLVED) assert.equal(actual, sha256, `${name} does not have the catalog's hash`);
    console.log(`${name}: ${sha256 === UNRESOLVED ? 'the catalog has no hash for it' : "the hash is the catalog's"}`);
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
