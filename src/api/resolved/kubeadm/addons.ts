import type { Cluster, Manifests } from '../../manifest.js';
import { type Cilium, resolveCilium, ciliumReplacesKubeProxy, type HelmChart } from '../../settings/addons.js';
import {
  findDevicePluginImage,
  resolveChartNamespace,
  usesAutoscaler,
  usesDevicePlugin,
} from '../../settings/addons.js';
import { type Calico, resolveCalico } from '../../settings/calico.js';
import { usesCloudController, usesEbsDriver } from '../../settings/cluster.js';
import { resolveVpcCni, type VpcCni } from '../../settings/vpc-cni.js';

type Spec = Cluster['spec'];
type CloudConfig = NonNullable<Spec['cloudConfig']>;

/** A built-in add-on is absent if it is disabled. Its fields are as written, and become its chart's values. */
export interface Addons {
  cilium?: Cilium & { servesServices: boolean };
  calico?: Calico;
  vpcCni?: VpcCni;
  cloudController?: Spec['cloudControllerManager'] &
    Pick<CloudConfig, 'disableSecurityGroupIngress' | 'elbSecurityGroup'>;
  ebsDriver?: CloudConfig['awsEBSCSIDriver'] & { manageStorageClasses: boolean };
  autoscaler?: Spec['clusterAutoscaler'];
  devicePlugin?: { image?: string };
  /** Absent too where the user installs it. */
  certManager?: Spec['certManager'];
  loadBalancerController?: Spec['awsLoadBalancerController'];
  helmCharts: (HelmChart & { namespace: string })[];
}

export function resolveAddons(manifests: Manifests): Addons {
  const { cluster } = manifests;
  const { cloudControllerManager, cloudConfig = {}, clusterAutoscaler, helmCharts = [] } = cluster.spec;
  const { disableSecurityGroupIngress, elbSecurityGroup, awsEBSCSIDriver, manageStorageClasses = true } = cloudConfig;
  const { certManager, awsLoadBalancerController } = cluster.spec;
  const cilium = resolveCilium(cluster);
  return {
    cilium: cilium && { ...cilium, servesServices: ciliumReplacesKubeProxy(cluster) },
    calico: resolveCalico(cluster),
    vpcCni: resolveVpcCni(cluster),
    cloudController: usesCloudController(cluster)
      ? { ...cloudControllerManager, disableSecurityGroupIngress, elbSecurityGroup }
      : undefined,
    ebsDriver: usesEbsDriver(cluster) ? { ...awsEBSCSIDriver, manageStorageClasses } : undefined,
    autoscaler: usesAutoscaler(cluster) ? clusterAutoscaler : undefined,
    devicePlugin: usesDevicePlugin(manifests) ? { image: findDevicePluginImage(manifests) } : undefined,
    certManager: certManager?.enabled && certManager.managed !== false ? certManager : undefined,
    loadBalancerController: awsLoadBalancerController?.enabled ? awsLoadBalancerController : undefined,
    helmCharts: helmCharts.map((chart) => ({ ...chart, namespace: resolveChartNamespace(chart) })),
  };
}
