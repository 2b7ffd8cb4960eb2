import { mkdtemp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { parse, stringify } from 'yaml';
import { startDaemon } from '../../hub/daemon.js';
import { folders } from '../../hub/settings.js';
import { until } from '../../until.js';

export const EXAMPLES = 'examples/monitoring';

const DEBIAN = join(folders.cache, 'prometheus/usr');

export function promtool(args, input = undefined) {
  return execa(join(DEBIAN, 'bin/promtool'), args, { input, all: true });
}

/** Runs Prometheus in the hub with the shipped configuration and rules, but for their intervals and each `for`. */
export async function startPrometheus(cluster) {
  const folder = await mkdtemp(join(process.env.TMPDIR, 'prometheus-'));
  const [config, rules] = await Promise.all(
    ['prometheus', 'alerts'].map(async (name) => parse(await readFile(`${EXAMPLES}/${name}.yaml`, 'utf8'))),
  );
  const [job] = config.scrape_configs;
  config.global.evaluation_interval = job.scrape_interval = '1s';
  for (const rule of rules.groups.flatMap((group) => group.rules)) rule.for = '2s';
  if (process.env.LAB_PROMETHEUS) job.kubernetes_sd_configs[0].kubeconfig_file = cluster.kubeconfig;
  else {
    // Debian builds Prometheus without Kubernetes's discovery.
    delete job.kubernetes_sd_configs;
    job.static_configs = (await cluster.get('nodes')).items.map(discoverNode);
  }
  await writeFile(join(folder, 'prometheus.yaml'), stringify(config));
  await writeFile(join(folder, 'alerts.yaml'), stringify(rules));

  const { url, stop } = await startDaemon(join(folders.logs, 'prometheus.log'), (port) => ({
    file: process.env.LAB_PROMETHEUS ?? join(DEBIAN, 'bin/prometheus'),
    args: [
      `--config.file=${folder}/prometheus.yaml`,
      `--storage.tsdb.path=${folder}/data`,
      `--web.listen-address=127.0.0.1:${port}`,
    ],
  }));
  await until('Prometheus to be ready', async () => (await fetch(`${url}/-/ready`)).ok, { seconds: 30 });

  /** Gives each series's value, by the values of these labels. */
  async function query(expression, ...labels) {
    const answer = await (await fetch(`${url}/api/v1/query?${new URLSearchParams({ query: expression })}`)).json();
    if (answer.status !== 'success') throw new Error(`${expression}: ${answer.error}`);
    return Object.fromEntries(
      answer.data.result.map(({ metric, value }) => [labels.map((name) => metric[name]).join(' '), Number(value[1])]),
    );
  }
  return { query, stop };
}

/** The target that the role `node` makes of a Node. */
function discoverNode({ metadata, status }) {
  const toName = (text) => `__meta_kubernetes_node_${text.replaceAll(/\W/g, '_')}`;
  const labels = [
    ['instance', metadata.name],
    ...Object.keys(metadata.labels).map((key) => [toName(`labelpresent_${key}`), 'true']),
    ...status.addresses.map(({ type, address }) => [toName(`address_${type}`), address]),
  ];
  return { targets: [`${status.addresses[0].address}:10250`], labels: Object.fromEntries(labels) };
}
