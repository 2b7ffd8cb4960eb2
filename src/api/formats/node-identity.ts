import { isMapping } from '../values/mapping.js';
import { tryParseYaml } from '../values/yaml-text.js';

export interface SplitNodeConfig {
  /** What an instance is. One that differs from its group in any of this is stale. */
  identity: Record<string, unknown>;
  /** What it holds at launch. From then on it follows the published content. */
  content: { images: string[]; imageAliases: unknown; pinDigests: boolean; artifacts: unknown; warmUp: unknown };
}

/** Takes a node config of any release, as text or parsed. A damaged one counts as empty. */
export function splitNodeConfig(config: string | object): SplitNodeConfig {
  const fields = typeof config === 'string' ? tryParseYaml(config) : config;
  const { warmPoolImages, imageAliases, pinDigests, warmPoolArtifacts, warmPoolWarmUp, ...identity } = isMapping(fields)
    ? fields
    : {};
  const hasPool = Array.isArray(warmPoolImages);
  return {
    // Only an agent that was launched with a pool follows the published content.
    identity: { ...identity, hasPool },
    content: {
      images: hasPool ? warmPoolImages.map(String) : [],
      imageAliases,
      pinDigests: pinDigests === true,
      artifacts: warmPoolArtifacts,
      warmUp: warmPoolWarmUp,
    },
  };
}
