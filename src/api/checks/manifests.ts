import type { Finding } from '../finding.js';
import type { Manifests } from '../manifest.js';
import { checkApi } from './api.js';
import { checkArtifactList } from './artifacts.js';
import { checkAssets } from './assets.js';
import { checkClusterRanges } from './cluster-ranges.js';
import { checkComponents } from './components.js';
import { checkContainerd } from './containerd.js';
import { checkEtcd } from './etcd.js';
import { checkGroup, checkGroupNames } from './group.js';
import { checkIam } from './iam.js';
import { checkKubenet } from './kubenet.js';
import { checkTags } from './labels.js';
import { checkMachine } from './machine.js';
import { checkNetwork } from './network.js';
import { checkPlanSize } from './plan-size.js';
import { checkSsh } from './ssh.js';
import { checkImageList, checkWorkloadSelectors } from './warm-pool.js';
import { checkWarmUpList } from './warm-ups.js';

/** Runs the checks that the schema cannot express. */
export function* checkManifests({ cluster, groups, sshCredential }: Manifests): Generator<Finding> {
  if (cluster.spec.eks) return;
  yield* checkNetwork(cluster);
  yield* checkClusterRanges(cluster);
  yield* checkKubenet({ cluster, groups });
  yield* checkApi({ cluster, groups });
  yield* checkEtcd(cluster);
  yield* checkAssets(cluster);
  yield* checkIam(cluster);
  yield* checkMachine({ cluster, groups });
  yield* checkPlanSize({ cluster, groups });
  yield* checkSsh({ cluster, groups, sshCredential });
  yield* checkGroupNames(groups);
  yield* checkComponents({ cluster, groups });
  for (const manifest of [cluster, ...groups]) {
    yield* checkTags(manifest);
    yield* checkImageList(manifest);
    yield* checkWorkloadSelectors(manifest);
    yield* checkArtifactList(manifest);
    yield* checkWarmUpList(manifest);
    yield* checkContainerd(manifest);
  }
  for (const group of groups) yield* checkGroup(cluster, group);
}
