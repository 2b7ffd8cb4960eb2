import type { PullConfig } from '../../api/formats/pull-config.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { listPoolImages } from '../../api/settings/warm-content.js';
import { parseImage, runtimeName } from '../../api/values/image-reference.js';
import { sortedUnlessEmpty } from '../../api/values/sorted.js';
import type { AssetBuilder } from '../../assets/builder.js';
import { mergeRegistrySettings } from '../../assets/registry/mirrors.js';
import type { ModelContext } from '../context.js';
import { buildArtifacts } from './artifacts.js';

export function buildPullConfig(context: ModelContext, group: ResolvedGroup): PullConfig {
  const { facts, assets } = context;
  const { registryMirrors, registryCAs } = mergeRegistrySettings(group.containerdLayers);
  const toPin = new Set(imagesToPin([group], assets).map(runtimeName));
  const pinned = (name: string): string =>
    toPin.has(runtimeName(name)) ? `${withTag(name)}@${facts.digest(runtimeName(name))}` : name;
  const downloads = assets.warmPoolImages(group);
  const canonicalNames = indexCanonicalNames(context, group);
  const aliases = (downloads ?? []).map((download) => {
    const names = canonicalNames.get(runtimeName(download)) ?? [];
    return [pinned(download), names.filter((name) => name !== download)] as const;
  });
  const artifacts = buildArtifacts(context, group);
  // One image may be spelled in several ways, and the pool holds it under one.
  const warmUps = (group.warmPool?.warmUp ?? []).map((warmUp) => {
    const image = assets.image(warmUp.image);
    return { ...warmUp, image: pinned(downloads?.find((name) => runtimeName(name) === runtimeName(image)) ?? image) };
  });
  return {
    registryMirrors: sortedUnlessEmpty(registryMirrors),
    registryCAs: sortedUnlessEmpty(registryCAs),
    secretRegistries: facts.secretRegistries?.length ? facts.secretRegistries : undefined,
    imageAliases: sortedUnlessEmpty(Object.fromEntries(aliases.filter(([, names]) => names.length > 0))),
    pinDigests: group.warmPool?.pinDigests || undefined,
    warmPoolArtifacts: artifacts.length > 0 ? artifacts : undefined,
    warmPoolWarmUp: warmUps.length > 0 ? warmUps : undefined,
    warmPoolImages: downloads?.map(pinned),
  };
}

/** The download names whose tags `pinDigests` has to resolve. */
export function imagesToPin(groups: ResolvedGroup[], assets: AssetBuilder): string[] {
  return groups
    .flatMap(({ warmPool }) => (warmPool?.pinDigests ? listPoolImages(warmPool) : []))
    .filter((name) => !parseImage(name).digest)
    .map((name) => assets.image(name));
}

/** The names that a mirror's images have elsewhere, by the runtime name of each download. */
function indexCanonicalNames({ cluster, assets }: ModelContext, group: ResolvedGroup): Map<string, string[]> {
  const index = new Map<string, string[]>();
  if (!cluster.assets.containerRegistry && !cluster.assets.containerProxy) return index;
  for (const name of [...new Set([...listPoolImages(group.warmPool), ...assets.contents.systemImages])].sort()) {
    const download = runtimeName(assets.image(name));
    index.set(download, [...(index.get(download) ?? []), name]);
  }
  return index;
}

/** Beside a digest, a missing tag no longer means `latest`. */
function withTag(name: string): string {
  return parseImage(name).tag ? name : `${name}:latest`;
}
