import { isBastion } from '../../settings/group.js';
import type { KindChecks } from '../kind-checks.js';
import { checkAddresses } from './addresses.js';
import { checkApi } from './api.js';
import { checkBastions } from './bastion.js';
import { checkClusterRanges } from './cluster-ranges.js';
import { checkComponents } from './components.js';
import { checkControlPlane } from './control-plane.js';
import { checkControllers } from './controllers.js';
import { checkEtcd, checkEtcdGroups } from './etcd.js';
import { checkFeatureGates } from './feature-gates.js';
import { checkGpuDriver } from './gpu.js';
import { checkGroupNames, checkKubeadmGroup } from './group.js';
import { checkKopsWiring } from './kops-wiring.js';
import { checkKubeDns } from './kube-dns.js';
import { checkKubenet } from './kubenet.js';
import { checkImageName } from './machine-image.js';
import { checkNetwork } from './network.js';
import { checkIdleSettings } from './no-effect.js';
import { checkDiscovery, checkServiceAccounts } from './service-accounts.js';

export const kubeadmChecks: KindChecks = {
  *checkManifests(manifests, resolved) {
    const { cluster, groups } = manifests;
    yield* checkNetwork(cluster);
    yield* checkClusterRanges(cluster);
    yield* checkKubeDns(cluster);
    yield* checkKubenet(manifests);
    yield* checkApi(manifests);
    yield* checkEtcd(cluster);
    yield* checkKopsWiring(cluster);
    yield* checkDiscovery(cluster);
    yield* checkServiceAccounts(cluster);
    yield* checkBastions(manifests);
    yield* checkGroupNames(groups);
    yield* checkComponents(manifests);
    for (const group of resolved.groups) yield* checkKubeadmGroup(cluster, group);
  },

  *checkViability(manifests) {
    const { cluster, groups } = manifests;
    yield* checkFeatureGates(manifests);
    yield* checkControllers(cluster);
    yield* checkAddresses(manifests);
    yield* checkIdleSettings(manifests);
    for (const group of groups.filter((each) => !isBastion(each))) yield* checkGpuDriver(cluster, group);
  },

  checkCompleteness: (manifests) => [...checkControlPlane(manifests), ...checkEtcdGroups(manifests)],
  checkImageName,
  refuseFields: () => [],
};
