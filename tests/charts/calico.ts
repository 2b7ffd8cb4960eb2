import assert from 'node:assert/strict';
import { posix } from 'node:path';
import { parse } from 'yaml';

/**
 * The workloads that Calico's operator would make of an Installation, as far as their images go. It follows the source
 * of operator 1.42, and takes Calico's release from the chart, whose values name the one that its operator runs.
 */
export async function listOperatorWorkloads(objects, readChartValues) {
  const installation = objects.find(({ kind }) => kind === 'Installation')?.spec;
  if (!installation) return [];
  const { registry = 'quay.io', imagePath = 'calico', imagePrefix = '' } = installation;
  const { calicoctl, tigeraOperator } = parse(await readChartValues());
  const operator = objects.find(({ kind, metadata }) => kind === 'Deployment' && metadata.name === 'tigera-operator');
  assert(
    operator.spec.template.spec.containers[0].image.endsWith(`:${tigeraOperator.version}`),
    "the operator is not the chart's",
  );
  const has = (kind) => objects.some((each) => each.kind === kind && each.apiVersion.startsWith('operator.tigera.io'));
  const components = {
    DaemonSet: [
      'node',
      'cni',
      ...(installation.flexVolumePath === 'None' ? [] : ['pod2daemon-flexvol']),
      ...(installation.kubeletVolumePluginPath === 'None' ? [] : ['csi', 'node-driver-registrar']),
    ],
    Deployment: ['typha', 'kube-controllers', ...['APIServer', 'Goldmane', 'Whisker'].filter(has)],
  };
  return Object.entries(components).map(([kind, names]) => {
    const containers = names.map((name) => ({
      image: `${posix.join(registry, imagePath, imagePrefix + name.toLowerCase())}:${calicoctl.tag}`,
    }));
    return {
      kind,
      metadata: { name: 'calico' },
      spec: { template: { spec: { containers, tolerations: [{ operator: 'Exists' }] } } },
    };
  });
}
