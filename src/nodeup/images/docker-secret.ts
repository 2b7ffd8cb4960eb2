import { rm } from 'node:fs/promises';
import { raceAbort } from '../../api/abort.js';
import { hasCode } from '../../clients/aws/error.js';
import { type Clock, SECOND, timeoutSignal } from '../../clients/clock.js';
import type { Host } from '../host.js';

export const SECRET_COPY = '/var/lib/kwarm/dockerconfig.json';
const S3_TIMEOUT_MS = 3 * SECOND;

/**
 * The text of the cluster's dockerconfig secret. The instance keeps the last one that it read, and uses it while S3
 * fails, so that a pod on a node that has just woken does not wait for S3.
 */
export async function readSecretOrCopy(
  read: () => Promise<string | undefined>,
  { host, clock }: { host: Host; clock: Clock },
): Promise<string | undefined> {
  const copy = await host.read(SECRET_COPY);
  let text: string | undefined;
  try {
    text = await (copy === undefined ? read() : raceAbort(read(), timeoutSignal({ clock }, S3_TIMEOUT_MS)));
  } catch (error) {
    // A secret that has been deleted takes the role's permission with it.
    if (!hasCode(error, 'AccessDenied')) {
      if (copy === undefined) throw error;
      return copy;
    }
    await rm(host.path(SECRET_COPY), { force: true });
    throw error;
  }
  if (text === undefined) await rm(host.path(SECRET_COPY), { force: true });
  // Several pulls may write it at once, and none depends on it.
  else if (text !== copy) await host.write(SECRET_COPY, text, 0o600).catch(() => undefined);
  return text;
}
