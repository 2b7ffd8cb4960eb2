import { errorMessage } from '../../api/errors.js';
import { parseImage, qualify } from '../../api/values/image-reference.js';
import { parseEcrHost } from '../../clients/aws/ecr-hosts.js';
import { hasCode } from '../../clients/aws/error.js';
import type { ContentImage } from '../../pool/content.js';
import { GRPC_NOT_FOUND } from '../containerd/grpc-client.js';
import { DiskFullError } from '../content/disk-guard.js';
import { PermanentError } from '../retry.js';

const DISK_FULL = /no space left on device|disk quota exceeded/i;
const DENIED = /pull access denied|no basic auth credentials|\b401 Unauthorized|\b403 Forbidden/;

/**
 * containerd gives most failures the gRPC status Unknown, so only its message tells them apart. The first match wins.
 */
const PERMANENT: [RegExp, string][] = [
  [/no match for platform/, 'the image is not built for this architecture'],
  [DENIED, 'the registry denied access, or has no such repository'],
  [
    /certificate signed by unknown authority/,
    'the registry has a certificate from an unknown authority; add that to containerd.registryCAs',
  ],
  [/failed to parse image reference/, 'the name is not valid'],
  [/schema 1|manifest\.v1\+prettyjws/i, 'the image is in the retired schema 1 format'],
];

/** The error to raise for a failed CRI pull: a `PermanentError` where another attempt would end the same way. */
export function toPullError(cause: unknown): Error {
  const { code, details = errorMessage(cause) }: { code?: number; details?: string } =
    cause instanceof Object ? cause : {};
  if (DISK_FULL.test(details)) return new DiskFullError(`the disk is full; raise the root volume size (${details})`);
  const reason =
    PERMANENT.find(([pattern]) => pattern.test(details))?.[1] ??
    // NotFound also comes from containerd's own stores, when a lease or snapshot goes away under a pull.
    (code === GRPC_NOT_FOUND && /failed to resolve|from remote/.test(details) ? 'the image was not found' : undefined);
  return reason ? new PermanentError(`${reason} (${details})`, { cause }) : new Error(details, { cause });
}

/** The digest of a blob that containerd has recorded, but whose file is missing. */
export function findLostBlob(error: unknown): string | undefined {
  return /\bblob (sha\d+:[\da-f]+) expected at .*not found/.exec(errorMessage(error))?.[1];
}

/** Adds the remedy to a denial of an image that no manifest names, which the instance may have no login for. */
export function explainDenial(error: unknown, { name, isOptional, workloads }: ContentImage): unknown {
  const message = errorMessage(error);
  // A role with no repository to read gets no token either.
  const isDenied = hasCode(error, 'AccessDeniedException') || (error instanceof PermanentError && DENIED.test(message));
  if (!isOptional || !isDenied) return error;
  const advise = (advice: string): Error => new PermanentError(`${message}. ${advice}`, { cause: error });
  if (parseEcrHost(qualify(parseImage(name)).host)) {
    return advise(
      'Nodes may read only the ECR repositories that the manifests name; set iam.allowContainerRegistry: true',
    );
  }
  if (workloads.length === 0) return error;
  return advise('The agent does not use imagePullSecrets; give it a login with `kwarm create secret dockerconfig`');
}
