import { TAGS } from '../../api/names.js';
import type { KubeadmCluster } from '../../api/resolved/kubeadm/cluster.js';
import { toEnvironment, type VpcCni } from '../../api/settings/vpc-cni.js';
import { type Addon, namedBy, type ReleaseContext, type ReleaseSettings } from '../addon.js';
import { chartAt } from '../charts.js';
import { proxyVariables } from '../values.js';
import { checkVpcCni } from './checks.js';
import { listPermissions } from './permissions.js';
import { IMAGE_FIELDS, type ImageField, parseTags, resolveImage, VERSION } from './settings.js';

/** The chart's probes name no host, so no entry of NO_PROXY would keep them from the proxy. */
const DIRECT_PROBE = {
  exec: { command: ['/app/grpc-health-probe', '-addr=127.0.0.1:50051', '-connect-timeout=5s', '-rpc-timeout=5s'] },
};

export function vpcCni(cluster: KubeadmCluster): Addon | undefined {
  const spec = cluster.addons.vpcCni;
  if (!spec) return undefined;
  return {
    name: 'aws-vpc-cni',
    chart: chartAt(`https://aws.github.io/eks-charts/aws-vpc-cni-${VERSION}.tgz`),
    images: IMAGE_FIELDS.map((field) => ({
      name: resolveImage(cluster, spec, field),
      runsOn: 'everyNode',
      ...namedBy(['networking', 'amazonvpc', field], spec[field]),
    })),
    configure: (context) => configure(context, spec),
    permissions: (context) => ({
      ControlPlane: listPermissions(context, 'ControlPlane'),
      Node: listPermissions(context, 'Node'),
    }),
    check: () => checkVpcCni(cluster, spec),
  };
}

function configure(context: ReleaseContext, spec: VpcCni): ReleaseSettings {
  const { cluster, api } = context;
  const image = (field: ImageField) => ({ override: context.image(resolveImage(cluster, spec, field)) });
  const stated = toEnvironment(spec.env);
  const values = {
    image: image('imageName'),
    init: { image: image('initImageName'), env: spec.initEnv && toEnvironment(spec.initEnv) },
    nodeAgent: { image: image('networkPolicyAgentImage') },
    env: {
      CLUSTER_NAME: cluster.name,
      // It then need not wait for kube-proxy.
      CLUSTER_ENDPOINT: `https://${api.host}:${api.port}`,
      ...toEnvironment(proxyVariables(context)),
      ...stated,
      ADDITIONAL_ENI_TAGS: JSON.stringify(buildInterfaceTags(context, stated.ADDITIONAL_ENI_TAGS)),
    },
    ...(context.proxy && { livenessProbe: DIRECT_PROBE, readinessProbe: DIRECT_PROBE }),
  };
  return { values, essential: true };
}

/** aws-node also puts these on an instance's first interface, so they leave its `Name` alone. */
function buildInterfaceTags({ cluster, facts }: ReleaseContext, stated = '{}'): Record<string, string> {
  return {
    ...cluster.cloudLabels,
    ...parseTags(stated),
    KubernetesCluster: cluster.name,
    [`kubernetes.io/cluster/${cluster.name}`]: 'owned',
    [TAGS.clusterId]: facts.clusterId,
  };
}
