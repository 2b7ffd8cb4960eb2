import { listingKey, type SecretName } from '../api/names.js';
import { artifactListing, formatListingName } from '../aws/s3/artifact-listing.js';
import { bucket } from '../aws/s3/bucket.js';
import { bundle, formatBundleKey, formatBundleName, type Program } from '../aws/s3/bundle.js';
import { secret } from '../aws/s3/secret.js';
import { task } from '../engine/task.js';
import type { AwsTask, ModelContext } from './context.js';
import { buildTags } from './tags.js';

/** What instances download besides their node configs. Each ends up in a plan only if another task needs it. */
export interface ConfigBase {
  bucket?: AwsTask;
  secrets: AwsTask[];
  /** By the artifact's version. */
  listings: Map<string, AwsTask>;
  bundles: Record<Program, AwsTask>;
}

export function modelConfigBase(context: ModelContext): ConfigBase {
  const { ownBucket, bundles: hashes, secretRegistries, hasHubToken, artifacts } = context.facts;
  const bucketTask = ownBucket
    ? task(bucket, ownBucket, () => ({ BlockPublicAccess: true, Tags: buildTags(context, ownBucket) }))
    : undefined;
  const upload = (program: Program): AwsTask => {
    const Location = formatBundleKey(program, hashes[program]);
    return task(bundle, formatBundleName(Location), () => ({ Version: hashes.version, Location }), [bucketTask]);
  };
  const publish = (name: SecretName, Registries?: string[]): AwsTask =>
    task(secret, name, () => ({ Registries, UpToDate: true }), [bucketTask]);
  const listings = [...artifacts].flatMap(([Source, fact]) => {
    if (fact.kind !== 'listed') return [];
    const fields = { Source, Location: listingKey(fact.summary.version), Contents: fact.listing };
    const name = formatListingName(fields.Location);
    return [[fact.summary.version, task(artifactListing, name, () => fields, [bucketTask])] as const];
  });
  return {
    bucket: bucketTask,
    secrets: [
      ...(secretRegistries ? [publish('dockerconfig', secretRegistries)] : []),
      ...(hasHubToken ? [publish('huggingface')] : []),
    ],
    listings: new Map(listings),
    bundles: {
      agent: upload('agent'),
      'control-plane-agent': upload('control-plane-agent'),
      'eks-agent': upload('eks-agent'),
      controller: upload('controller'),
    },
  };
}
