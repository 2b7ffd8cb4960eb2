import pLimit, { type LimitFunction } from 'p-limit';
import { errorMessage } from '../../api/errors.js';
import { fieldError, type Finding, fieldNotice, type Path } from '../../api/finding.js';
import { type Cluster, type InstanceGroup, isCluster, type Manifest } from '../../api/manifest.js';
import type { Architecture } from '../../api/names.js';
import { locatePoolImages } from '../../api/settings/warm-content.js';
import { runtimeName } from '../../api/values/image-reference.js';
import type { AssetBuilder } from '../../assets/builder.js';
import { type Inspection, inspectImage, type LayerSize } from '../../assets/registry/inspection.js';
import { locateImage } from '../../assets/registry/location.js';
import { type RegistryMirrors, resolveRegistrySettings, readThroughMirrors } from '../../assets/registry/mirrors.js';
import { parseEcrHost } from '../../clients/aws/ecr-hosts.js';
import type { Repositories } from '../../clients/registry/repository.js';
import { hasTransferReason, ignoringReasons } from '../../clients/transfer/error.js';
import type { RegistryAccess } from '../assets/registry-logins.js';

export interface CheckedImage {
  download: string;
  /** Absent where the image could not be sized. */
  layers?: LayerSize[];
  problem?: ImageProblem;
}

/** Why nodes would not get an image. With `unknown` they still may, since their network and role are not the caller's. */
export interface ImageProblem {
  kind: 'missing' | 'platform' | 'denied' | 'unknown';
  finding: Finding;
}

export interface ImageCheckSettings extends RegistryAccess {
  cluster: Cluster;
  assets: AssetBuilder;
  /** Whether `asNode` has the cluster's secret, if there is one. With manifests from files it does not. */
  knowsSecret: boolean;
}

/** The field that brings an image into a pool. */
interface ImageOrigin {
  canonical: string;
  manifest: Manifest;
  path: Path;
  listed: boolean;
}

type ImageLookup = { inspection: Inspection; nodesDenied?: string } | { error: unknown };

const CONCURRENT_IMAGES_PER_HOST = 6;

/**
 * Checks images at the registries that nodes will use, with the nodes' credentials. Lookups are cached across groups.
 */
export class PoolImages {
  private readonly limits = new Map<string, LimitFunction>();
  private readonly lookups = new Map<string, Promise<ImageLookup>>();

  constructor(private readonly settings: ImageCheckSettings) {}

  async check(group: InstanceGroup, download: string, architecture: Architecture): Promise<CheckedImage> {
    const { registryMirrors } = resolveRegistrySettings({ cluster: this.settings.cluster, groups: [group] });
    const key = JSON.stringify([download, architecture, registryMirrors]);
    const pending =
      this.lookups.get(key) ?? this.getHostLimit(download)(() => this.lookUp(download, architecture, registryMirrors));
    this.lookups.set(key, pending);
    const lookup = await pending;
    const origin = this.findOrigin(group, download);
    const problem = await this.diagnose(
      lookup,
      download,
      origin,
      `group ${group.metadata.name} is linux/${architecture}`,
    );
    const layers = 'inspection' in lookup && 'layers' in lookup.inspection ? lookup.inspection.layers : undefined;
    return { download, layers, problem };
  }

  /** A registry that hangs must not hold up the others. */
  private getHostLimit(image: string): LimitFunction {
    const { host } = locateImage(image);
    const limit = this.limits.get(host) ?? pLimit(CONCURRENT_IMAGES_PER_HOST);
    this.limits.set(host, limit);
    return limit;
  }

  private async diagnose(
    lookup: ImageLookup,
    download: string,
    origin: ImageOrigin,
    need: string,
  ): Promise<ImageProblem | undefined> {
    if ('error' in lookup) {
      const kind = hasTransferReason(lookup.error, 'not-found') ? 'missing' : 'unknown';
      return { kind, finding: await this.explain(lookup.error, download, origin) };
    }
    const { inspection, nodesDenied } = lookup;
    if ('platforms' in inspection) {
      const has = inspection.platforms.length > 0 ? `only for ${inspection.platforms.join(', ')}` : 'for no platform';
      const message = `${download} is built ${has}, and ${need}; use an image for that, or change the group's machineType`;
      return { kind: 'platform', finding: fieldError(origin.manifest, origin.path, message) };
    }
    if (nodesDenied === undefined) return undefined;
    // At ECR the caller's AWS credentials only stood in for the nodes' role.
    const kind = parseEcrHost(locateImage(download).host) ? 'unknown' : 'denied';
    return { kind, finding: this.credentialsFinding(download, nodesDenied, origin) };
  }

  private async lookUp(download: string, architecture: Architecture, mirrors: RegistryMirrors): Promise<ImageLookup> {
    const image = locateImage(download);
    const inspect = async (access: Repositories): Promise<{ inspection: Inspection } | { error: unknown }> => {
      try {
        return {
          inspection: await readThroughMirrors(image, mirrors, (place) =>
            inspectImage(access(place), image.reference, architecture),
          ),
        };
      } catch (error) {
        return { error };
      }
    };
    const asNode = await inspect(this.settings.asNode);
    if (!('error' in asNode && hasTransferReason(asNode.error, 'denied'))) return asNode;
    const asUser = await inspect(this.settings.asUser);
    return 'error' in asUser ? asUser : { ...asUser, nodesDenied: asNode.error.message };
  }

  private async explain(error: unknown, download: string, origin: ImageOrigin): Promise<Finding> {
    const { cluster } = this.settings;
    const { manifest, path, canonical, listed } = origin;
    const why = errorMessage(error);
    const at = (message: string): Finding => fieldError(manifest, path, message);
    if (error instanceof Error && error.name === 'AbortError')
      return at(`${download} could not be checked: its registry did not answer in time`);
    if (hasTransferReason(error, 'denied')) {
      const advice = 'check the name, and if it is private, run `kwarm create secret dockerconfig`';
      return at(`${download} cannot be pulled: ${why}; ${advice}`);
    }
    if (hasTransferReason(error, 'unreachable')) {
      return at(`${download} could not be checked: ${why}; check the host, or run this where it can be reached`);
    }
    if (!hasTransferReason(error, 'not-found')) return at(`${download} cannot be pulled: ${why}`);

    const isCopied = cluster.spec.assets?.containerRegistry !== undefined && download !== canonical;
    if (!isCopied) return at(`${download} does not exist; check ${listed ? 'the name and the tag' : 'this'}`);
    const isUpstream = listed ? await this.existsUpstream(canonical) : true;
    const copy = 'run `kwarm get assets --copy`';
    if (isUpstream === undefined) return at(`the mirror lacks ${download}; check the name, and ${copy}`);
    if (isUpstream) return fieldError(cluster, 'assets.containerRegistry', `the mirror lacks ${download}; ${copy}`);
    return at(`${canonical} does not exist, in the mirror or upstream; check the name and the tag`);
  }

  /** Undefined if the upstream registry cannot be asked, as behind an air gap. */
  private async existsUpstream(canonical: string): Promise<boolean | undefined> {
    const image = locateImage(canonical);
    try {
      const asking = this.getHostLimit(canonical)(() => this.settings.asUser(image).fetchDigest(image.reference));
      return (await ignoringReasons(['not-found'], asking)) !== undefined;
    } catch {
      return undefined;
    }
  }

  private credentialsFinding(download: string, denial: string, { manifest, path }: ImageOrigin): Finding {
    const command = '`kwarm create secret dockerconfig`';
    return this.settings.knowsSecret
      ? fieldError(
          manifest,
          path,
          `you may pull ${download}, but nodes may not: ${denial}; give them credentials with ${command}`,
        )
      : fieldNotice(manifest, path, `${download} needs credentials; nodes must be given theirs with ${command}`);
  }

  private findOrigin(group: InstanceGroup, download: string): ImageOrigin {
    const { cluster, assets } = this.settings;
    // `pinDigests` adds a digest that the manifests do not have.
    const names = [download, download.replace(/@.*/, '')].map(runtimeName);
    const matches = (canonical: string): boolean => names.includes(runtimeName(assets.image(canonical)));
    const listed = [group, cluster]
      .flatMap((manifest) => listNamedImages(manifest, assets))
      .find(({ canonical }) => matches(canonical));
    if (listed) return listed;
    const canonical = assets.images().find((image) => matches(image.canonical))?.canonical ?? download;
    const mirror = (['containerRegistry', 'containerProxy'] as const).find((field) => cluster.spec.assets?.[field]);
    return { canonical, manifest: cluster, path: mirror ? ['assets', mirror] : ['kubernetesVersion'], listed: false };
  }
}

function listNamedImages(manifest: Cluster | InstanceGroup, { contents }: AssetBuilder): ImageOrigin[] {
  const { hooks = [], containerd } = manifest.spec;
  const at = (canonical: string | undefined, ...path: Path): ImageOrigin[] =>
    canonical ? [{ canonical, manifest, path, listed: true }] : [];
  return [
    ...locatePoolImages(manifest).flatMap(([path, name]) => at(name, ...path)),
    ...hooks.flatMap(({ execContainer }, index) => at(execContainer?.image, 'hooks', index, 'execContainer', 'image')),
    ...at(containerd?.sandboxImage, 'containerd', 'sandboxImage'),
    ...at(containerd?.nvidiaGPU?.image, 'containerd', 'nvidiaGPU', 'image'),
    ...(isCluster(manifest) ? contents.addonImageFields.flatMap(({ name, field }) => at(name, ...field)) : []),
  ];
}
