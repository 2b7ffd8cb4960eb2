import type { SplitNodeConfig } from '../../../api/formats/node-identity.js';
import { LAUNCH_HOOK } from '../../../api/names.js';
import { formatImage, type ImageReference, parseImage } from '../../../api/values/image-reference.js';
import { tryParseYaml } from '../../../api/values/yaml-text.js';
import { tryParsePublishedContent, tryParseWorkloadContent } from '../../../content/published.js';
import type { Fields } from '../../../engine/resource.js';
import { sameValue, UNKNOWN } from '../../../engine/values.js';
import { listContentImages, repositoryName } from '../../../pool/content.js';
import { listMissingImages } from '../../../pool/readiness.js';
import { assessArtifacts } from './artifacts.js';
import { asList, asMapping, describeField, listChangedFields } from './fields.js';
import type { GroupPlan } from './group-plan.js';
import type { NodeConfigDiff } from './node-config.js';

/**
 * What brings outdated parked instances up to date: `rolling-update`, the controller, their own agents in a Running
 * pool, or, without the launch hook, only their next wake.
 */
export type CatchUp = 'roll' | 'controller' | 'agents' | 'wake';

export interface ContentImpact {
  /** Present where the content gains something that the instances do not hold. */
  catchUp?: CatchUp;
  reasons: string[];
}

const SETTINGS = ['imagesFrom', 'keepPrevious', 'pinDigests', 'refresh', 'refreshSurge', 'spareNodes'];

/** Stands for a digest that a preview does not know, so that the name still parses. */
const UNKNOWN_DIGEST = `sha256:${'0'.repeat(64)}`;
const SHORT_DIGEST_LENGTH = 'sha256:'.length + 12;

/** For a group that has a pool both before and after the plan. */
export function assessContent(group: GroupPlan, config: NodeConfigDiff | undefined): ContentImpact {
  const { content, workloads } = group;
  if (!config && !content.change && !workloads.change) return { reasons: [] };
  // The images come from the node config, which is written last: an update that failed may have published them already.
  const [before, after] = [listImages(config?.before), listImages(config?.after)];
  const [old, published] = [parseFields(content.before), parseFields(content.after)];
  const wanted = listContentImages({ images: after, pinDigests: published.pinDigests === true });
  const images = [...before, ...listKeptImages(group)].map((name) => ({ name }));
  const artifacts = assessArtifacts(config, published);
  const ofWorkloads = assessWorkloads(group);
  const gains =
    listMissingImages(wanted, { images }).length > 0 ||
    artifacts.gains ||
    (ofWorkloads ? ofWorkloads.gains : addsSelector(old, published));

  const settings = content.before ? listChangedFields(old, published).filter((field) => SETTINGS.includes(field)) : [];
  const aliases = { ...asMapping(old.imageAliases), ...asMapping(published.imageAliases) };
  const reasons = [
    ...describeImageChanges(before, after, aliases),
    ...(ofWorkloads?.reasons ?? []),
    ...artifacts.reasons,
    ...settings.map((field) => describeField(field, old[field], published[field])),
  ];
  return { catchUp: gains ? chooseCatchUp(group, published) : undefined, reasons };
}

function parseFields(resource: Fields | undefined): Fields {
  const fields = asMapping(resource && tryParseYaml(withParsableDigests(String(resource.Contents))));
  return { pinDigests: false, ...fields, spareNodes: asMapping(fields.spareNodes).count ?? 0 };
}

function listImages(config: SplitNodeConfig | undefined): string[] {
  return config?.content.images.map(withParsableDigests) ?? [];
}

function withParsableDigests(text: string): string {
  return text.replaceAll(`@${UNKNOWN}`, `@${UNKNOWN_DIGEST}`);
}

/** What `keepPrevious` has kept so far. */
function listKeptImages({ name, content }: GroupPlan): string[] {
  const published = content.before && tryParsePublishedContent(String(content.before.Contents), name);
  return published ? listContentImages(published).flatMap((image) => (image.isOptional ? image.name : [])) : [];
}

/** Undefined where the plan does not know the workloads' images: offline, and where a controller publishes them. */
function assessWorkloads({ name, content, workloads }: GroupPlan): { gains: boolean; reasons: string[] } | undefined {
  const [before, after] = (['before', 'after'] as const).map((side) => {
    const fromWorkloads = tryParseWorkloadContent(String(workloads[side]?.Contents), name);
    if (!fromWorkloads) return undefined;
    const published = tryParsePublishedContent(String(content[side]?.Contents), name) ?? { images: [] };
    const current = [...(fromWorkloads.daemonSetImages ?? []), ...fromWorkloads.images].map((image) => image.name);
    return { current: [...new Set(current)], all: listContentImages(published, fromWorkloads) };
  });
  if (!after) return undefined;
  const optional = after.all.filter(({ isOptional }) => isOptional);
  return {
    gains: listMissingImages(optional, { images: before?.all }).length > 0,
    reasons: describeImageChanges(before?.current ?? [], after.current, {}),
  };
}

/** Where the images that a selector finds are not known, a new one is taken to find some. */
function addsSelector(before: Fields, after: Fields): boolean {
  return asList(after.imagesFrom).some((each) => !asList(before.imagesFrom).some((old) => sameValue(old, each)));
}

function chooseCatchUp({ pool, hooks }: GroupPlan, published: Fields): CatchUp {
  if (pool.before?.PoolState === 'Running') return 'agents';
  if (!hooks.some(({ after }) => after?.HookName === LAUNCH_HOOK)) return 'wake';
  return published.refresh === 'Automatic' ? 'controller' : 'roll';
}

/** One reason for each repository, which has the name that the manifests use, and not the mirror's. */
function describeImageChanges(before: string[], after: string[], aliases: Fields): string[] {
  const except = (names: string[], others: string[]): string[] =>
    names.filter((name) => !others.some((other) => spellOut(other) === spellOut(name)));
  const [removed, added] = [except(before, after), except(after, before)];
  const repositories = new Map([...removed, ...added].map((name) => [repositoryName(name), name]));
  return [...repositories].map(([repository, example]) => {
    const [written = example] = asList(aliases[example]).map(String);
    const { host, path } = parseImage(written);
    const select = (names: string[]): ImageReference[] =>
      names.filter((name) => repositoryName(name) === repository).map(parseImage);
    return `image ${formatImage({ host, path })}: ${describeVersions(select(removed), select(added))}`;
  });
}

function describeVersions(removed: ImageReference[], added: ImageReference[]): string {
  const [old, next] = [formatVersions(removed, added), formatVersions(added, removed)];
  return old && next ? `${old} -> ${next}` : old ? `${old} removed` : `${next} added`;
}

/** A digest is shown only where the tag does not tell the two sides apart. */
function formatVersions(images: ImageReference[], others: ImageReference[]): string {
  const versions = images.map(({ tag, digest }) => {
    if (!digest) return tag ?? 'latest';
    const short = digest === UNKNOWN_DIGEST ? UNKNOWN : digest.slice(0, SHORT_DIGEST_LENGTH);
    if (!tag) return short;
    return others.some((other) => (other.tag ?? 'latest') === tag) ? `${tag}@${short}` : tag;
  });
  return versions.join(', ');
}

function spellOut(name: string): string {
  const { tag = 'latest', digest = '' } = parseImage(name);
  return `${repositoryName(name)}:${tag}@${digest}`;
}
