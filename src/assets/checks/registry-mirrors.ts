import { type Finding, fieldNotice } from '../../api/finding.js';
import type { Manifests } from '../../api/manifest.js';
import type { ResolvedCluster } from '../../api/resolved/cluster.js';
import { isRegistryHost } from '../../api/values/image-reference.js';
import { ecrMirrorRoot } from '../registry/ecr-names.js';

const DOCKER_HUB_HOSTS = ['registry-1.docker.io', 'registry.hub.docker.com', 'hub.docker.com'];

/** Warns of mirrors that containerd would silently skip, falling back to the registry itself. */
export function* checkRegistryMirrors({ cluster, groups }: Manifests, iam: ResolvedCluster['iam']): Generator<Finding> {
  const manifests = [cluster, ...groups];
  const addresses = manifests.flatMap(({ spec }) => Object.values(spec.containerd?.registryMirrors ?? {}).flat());
  for (const manifest of manifests) {
    const { registryMirrors = {}, useECRCredentialsForMirrors } = manifest.spec.containerd ?? {};
    if (useECRCredentialsForMirrors && !addresses.some(ecrMirrorRoot)) {
      const message = "has no effect: the role's login goes only to mirrors in ECR, and registryMirrors has none";
      yield fieldNotice(manifest, 'containerd.useECRCredentialsForMirrors', message);
    }
    for (const [registry, mirrors] of Object.entries(registryMirrors)) {
      const path = ['containerd', 'registryMirrors', registry];
      if (registry !== '*' && !isRegistryHost(registry)) {
        yield fieldNotice(
          manifest,
          path,
          "matches no image; give the registry's host as images name it, such as docker.io",
        );
      } else if (DOCKER_HUB_HOSTS.includes(registry) && !('docker.io' in registryMirrors)) {
        yield fieldNotice(
          manifest,
          path,
          "matches only images that spell out this host; Docker Hub's are under docker.io",
        );
      }
      for (const [index, mirror] of mirrors.entries()) {
        if (ecrMirrorRoot(mirror)?.includes('/') !== false || iam.allowContainerRegistry) continue;
        const message =
          'is a whole registry, where nodes may read only the repositories that the manifests name; add its prefix, as in /v2/docker-hub, or set iam.allowContainerRegistry';
        yield fieldNotice(manifest, [...path, index], message);
      }
    }
  }
}
