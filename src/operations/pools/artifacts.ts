import { locateArtifacts } from '../../api/checks/artifacts.js';
import type { Finding } from '../../api/finding.js';
import type { Cluster } from '../../api/manifest.js';
import type { ResolvedGroup } from '../../api/resolved/group.js';
import { formatSelection } from '../../api/settings/warm-content.js';
import { reportLookup } from '../artifacts/findings.js';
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
      [...distinct.values()].map(async (each) => {
        const { artifact } = each;
        const { source, path } = artifact;
        const name = formatSelection(artifact);
        const pending = this.listings.get(name) ?? listSource(artifact, this.access);
        this.listings.set(name, pending);
        const { found, findings } = await reportLookup(each, pending, this.access);
        return { artifact: { source, path, ...(found && { bytes: sumFileSizes(found.listing) }) }, findings };
      }),
    );
    return {
      artifacts: results.map(({ artifact }) => artifact),
      findings: results.flatMap(({ findings }) => findings),
    };
  }
}
