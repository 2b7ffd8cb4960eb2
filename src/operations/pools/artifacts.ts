import { locateArtifacts } from '../../api/checks/artifacts.js';
import { errorMessage, isBug } from '../../api/errors.js';
import { fieldError, type Finding, fieldNotice } from '../../api/finding.js';
import type { Cluster } from '../../api/manifest.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { formatSelection } from '../../api/settings/warm-content.js';
import { type ListedSource, listSource, type SourceAccess, sumFileSizes } from '../artifacts/listing.js';

/** `bytes` is absent where the source could not be read, or states no size. */
export interface CheckedArtifact {
  source: string;
  path: string;
  bytes?: number;
}

/** Asks the sources of the pools' artifacts for their sizes, each only once. */
export class PoolArtifacts {
  private readonly listings = new Map<string, Promise<ListedSource>>();

  constructor(
    private readonly cluster: Cluster,
    private readonly access: SourceAccess,
  ) {}

  async check(group: ResolvedGroup): Promise<{ artifacts: CheckedArtifact[]; findings: Finding[] }> {
    const located = locateArtifacts(this.cluster, group.manifest);
    const distinct = new Map(located.map((each) => [JSON.stringify(each.artifact), each]));
    const results = await Promise.all(
      [...distinct.values()].map(async ({ artifact, manifest, at }) => {
        const { source, path } = artifact;
        const name = formatSelection(artifact);
        const pending = this.listings.get(name) ?? listSource(artifact, this.access);
        this.listings.set(name, pending);
        try {
          const { listing, notices } = await pending;
          const findings = notices.map((notice) => fieldNotice(manifest, [...at, 'source'], `${source}: ${notice}`));
          return { artifact: { source, path, bytes: sumFileSizes(listing) }, findings };
        } catch (error) {
          if (isBug(error)) throw error;
          const finding = fieldError(manifest, [...at, 'source'], `${source}: ${errorMessage(error)}`);
          return { artifact: { source, path }, findings: [finding] };
        }
      }),
    );
    return {
      artifacts: results.map(({ artifact }) => artifact),
      findings: results.flatMap(({ findings }) => findings),
    };
  }
}
