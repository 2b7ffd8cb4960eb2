import { HUB_TOKEN_KEY, LISTINGS_FOLDER } from '../../api/names.js';
import { permit, type Statement } from '../../api/statements.js';
import { isSingleFile, parseSource } from '../../api/values/artifact-source.js';
import type { ModelContext } from '../context.js';
import { buildArtifacts, findPreviousSources } from '../node-config/artifacts.js';
import { configArn, s3Arn } from './policy.js';

/** What workers need to fetch artifacts. They go by the listings, so they may list no bucket. */
export function artifactPermissions(context: ModelContext): Statement[] {
  const groups = context.groups.filter(({ warmPool }) => warmPool?.artifacts.length);
  if (groups.length === 0) return [];
  const sources = groups
    .flatMap((group) => [
      ...buildArtifacts(context, group).map(({ source }) => source),
      ...Object.values(findPreviousSources(context, group)),
    ])
    .map(parseSource);
  const objects = sources.flatMap((source) =>
    source.kind === 's3' ? `${source.bucket}/${escapeWildcards(source.key)}${isSingleFile(source) ? '' : '*'}` : [],
  );
  const needsToken = context.facts.hasHubToken && sources.some(({ kind }) => kind === 'hub');
  return [
    permit(
      ['s3:GetObject'],
      [
        ...[`${LISTINGS_FOLDER}/*`, ...(needsToken ? [HUB_TOKEN_KEY] : [])].map((key) => configArn(context, key)),
        ...[...new Set(objects)].sort().map((object) => s3Arn(context, object)),
      ],
    ),
  ];
}

/** IAM has a variable for each character that it would otherwise take for a wildcard or the start of a variable. */
function escapeWildcards(key: string): string {
  return key.replaceAll(/[*?$]/g, (character) => `\${${character}}`);
}
