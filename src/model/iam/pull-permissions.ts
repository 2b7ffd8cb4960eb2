import { DOCKER_SECRET_KEY } from '../../api/names.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import type { Role } from '../../api/settings/group.js';
import { listPoolImages } from '../../api/settings/warm-content.js';
import { buildArn, permit, type Statement } from '../../api/statements.js';
import { parseImage, qualify } from '../../api/values/image-reference.js';
import { getMirrorUrls, withoutTrailingSlash } from '../../api/values/mirror.js';
import { ecrMirrorRoot, parseEcrRepository } from '../../assets/registry/ecr-names.js';
import { mergeRegistrySettings } from '../../assets/registry/mirrors.js';
import type { ModelContext } from '../context.js';
import { configArn } from './policy.js';

export const ECR_READ = ['ecr:BatchCheckLayerAvailability', 'ecr:BatchGetImage', 'ecr:GetDownloadUrlForLayer'];

/** A pull-through cache makes a repository, and fills it, in the name of whoever pulls first. */
const [CREATE, IMPORT] = ['ecr:CreateRepository', 'ecr:BatchImportUpstreamImage'];

/** What an instance needs to pull private images. `fillsCaches` adds what an ECR pull-through cache asks of it. */
export function pullPermissions(context: ModelContext, role: Role, fillsCaches: boolean): Statement[] {
  const { cluster, facts } = context;
  const secret = facts.secretRegistries ? [permit(['s3:GetObject'], configArn(context, DOCKER_SECRET_KEY))] : [];
  const { allowContainerRegistry } = cluster.iam;
  const roleGroups = context.groups.filter((group) => group.role === role);
  const named = ecrArns(context, listRepositories(context, roleGroups));
  const scope = mirrorPrefix(context) ?? named;
  const mirrored = ecrArns(
    context,
    roleGroups.flatMap((group) => mirroredRepositories(context, group)),
  );
  const grants: [string[], string[]][] = allowContainerRegistry
    ? [[ECR_READ, ['*']]]
    : [
        [ECR_READ, scope],
        [ECR_READ, mirrored],
      ];
  if (grants.every(([, arns]) => arns.length === 0)) return secret;

  // `containerRegistry` flattens names, so it cannot be a pull-through cache.
  const mayBeCache = fillsCaches && !cluster.assets.containerRegistry;
  if (mayBeCache) grants.push([[IMPORT], scope], [[CREATE], named]);
  if (fillsCaches) grants.push([[IMPORT, CREATE], mirrored]);
  // A list is written once, however many actions it serves.
  const statements = [...new Set(grants.map(([, arns]) => arns))]
    .filter((arns) => arns.length > 0)
    .map((arns) =>
      permit(
        grants.flatMap(([actions, on]) => (on === arns ? actions : [])),
        arns,
      ),
    );
  return [...secret, permit(['ecr:GetAuthorizationToken'], '*'), ...statements];
}

/** A mirror with a path names all that is under it. One that is a whole registry names only what kwarm pulls. */
function mirrorPrefix(context: ModelContext): string[] | undefined {
  const { containerRegistry, containerProxy } = context.cluster.assets;
  const mirror = withoutTrailingSlash(containerRegistry ?? containerProxy ?? '');
  return mirror.includes('/') ? ecrArns(context, [`${mirror}/*`]) : undefined;
}

function ecrArns(context: ModelContext, repositories: string[]): string[] {
  const arns = repositories
    .flatMap((repository) => parseEcrRepository(repository) ?? [])
    .map(({ name, ...place }) => buildArn(context, 'ecr', `repository/${name}`, place));
  return [...new Set(arns)].sort();
}

/**
 * Where `containerd.registryMirrors` sends a group's pulls within ECR. A prefix is granted whole: it serves pods'
 * images too, and containerd would pass over the mirror in silence for each that the role could not create.
 */
function mirroredRepositories(context: ModelContext, group: ResolvedGroup): string[] {
  const { registryMirrors } = mergeRegistrySettings(group.containerdLayers);
  const roots = (addresses: string[]): string[] => addresses.flatMap((address) => ecrMirrorRoot(address) ?? []);
  const all = roots(Object.values(registryMirrors).flat());
  const prefixes = all.filter((root) => root.includes('/')).map((root) => `${root}/*`);
  if (prefixes.length === all.length) return prefixes;
  const inWholeRegistries = listRepositories(context, [group]).flatMap((repository) => {
    const { host, path } = qualify(parseImage(repository));
    return roots(getMirrorUrls(host, registryMirrors)).flatMap((root) => (root.includes('/') ? [] : `${root}/${path}`));
  });
  return [...prefixes, ...inWholeRegistries];
}

/** As `HOST/PATH`: where each image that an instance of these groups may run is pulled from. */
function listRepositories({ assets }: ModelContext, groups: ResolvedGroup[]): string[] {
  const ofGroups = groups.flatMap((group) => [
    ...listPoolImages(group.warmPool),
    ...assets.contents.groupImages(group),
  ]);
  return [...assets.contents.podImages, ...ofGroups]
    .map((image) => qualify(parseImage(assets.image(image))))
    .map(({ host, path }) => `${host}/${path}`);
}
