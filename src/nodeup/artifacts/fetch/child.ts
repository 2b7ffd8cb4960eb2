import { hash } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { errorMessage } from '../../../api/errors.js';
import type { ArtifactListing } from '../../../api/formats/artifact-listing.js';
import type { NodeConfig } from '../../../api/formats/node-config.js';
import { ROLL_ADVICE } from '../../../api/formats/version.js';
import { HUB_TOKEN_KEY, listingKey } from '../../../api/names.js';
import { validateArtifactListing } from '../../../api/validators.generated.js';
import { tryParseJson } from '../../../api/values/json.js';
import { S3Folder } from '../../../clients/aws/s3-folder.js';
import { s3Client } from '../../../clients/aws/s3.js';
import { systemClock as clock } from '../../../clients/clock.js';
import { hasErrno } from '../../../clients/errno.js';
import { programRunner } from '../../../clients/program.js';
import { hasTransferReason } from '../../../clients/transfer/error.js';
import { Host } from '../../host.js';
import { PermanentError } from '../../retry.js';
import { MismatchError } from './checksum.js';
import type { FetchOutcome, FetchRequest } from './protocol.js';
import { fetchVersion, FileError } from './version.js';

const RANGE_BYTES = 8 * 2 ** 20;
const CONNECTIONS_PER_CORE = 32;
// Memory sets this limit.
const MAX_CONNECTIONS = 128;

/** All that the child process does. */
export async function runFetch(
  { region, configBase }: NodeConfig,
  request: FetchRequest,
  signal: AbortSignal,
): Promise<FetchOutcome> {
  // Pods run as any user.
  process.umask(0o022);
  const connections = Math.min(availableParallelism() * CONNECTIONS_PER_CORE, MAX_CONNECTIONS);
  const shared = { host: new Host(programRunner()), clock, signal, tuning: { connections, rangeBytes: RANGE_BYTES } };
  let hubToken: string | undefined;
  try {
    const published = new S3Folder(s3Client(region), configBase);
    const listing = await readListing(published, request.version);
    if (listing.origin.kind === 'hub' && listing.origin.hasToken) {
      hubToken = (await published.read(HUB_TOKEN_KEY))?.text.trim();
    }
    return { kind: 'done', summary: await fetchVersion({ ...request, ...shared, listing, hubToken }) };
  } catch (error) {
    return describeFailure(error, hubToken);
  }
}

export function describeFailure(error: unknown, hubToken?: string): FetchOutcome {
  const cause = error instanceof FileError ? error.cause : error;
  // A server may quote the token.
  const message = hubToken ? errorMessage(error).replaceAll(hubToken, '***') : errorMessage(error);
  if ([cause, (cause as Error).cause].some((each) => hasErrno(each, 'ENOSPC', 'EDQUOT'))) {
    return { kind: 'disk-full', message: `the disk is full; raise the root volume size (${message})` };
  }
  const isPermanent =
    cause instanceof PermanentError ||
    cause instanceof MismatchError ||
    hasTransferReason(cause, 'denied', 'not-found', 'invalid');
  return { kind: isPermanent ? 'permanent' : 'transient', message };
}

async function readListing(published: S3Folder, version: string): Promise<ArtifactListing> {
  const key = listingKey(version);
  const object = await published.read(key);
  if (!object || hash('sha256', object.text) !== version) {
    throw new PermanentError(`${key} is missing or damaged. Run \`kwarm update cluster --yes\` to write it again.`);
  }
  const listing = tryParseJson(object.text);
  if (validateArtifactListing(listing)) return listing;
  throw new PermanentError(`${key} is in a format that this agent cannot read. ${ROLL_ADVICE}`);
}
