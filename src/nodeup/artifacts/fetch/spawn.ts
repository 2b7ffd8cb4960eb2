import { execa } from 'execa';
import { tryParseJson } from '../../../api/values/json.js';
import { DiskFullError } from '../../content/disk-guard.js';
import type { AgentContext } from '../../context.js';
import { PermanentError } from '../../retry.js';
import { FETCH_FLAG, type FetchOutcome, type FetchRequest, type FetchSummary } from './protocol.js';

/**
 * Resolves once the folder is complete, verified and flushed. It creates both folders, and carries on from whatever an
 * earlier call left there. When it settles, also after an abort, nothing writes to them any more.
 *
 * It rejects with a `DiskFullError`, with a `PermanentError` where a file is corrupt, replaced, missing or denied, and
 * otherwise with an error that is worth another call. A message names the file, but not the artifact.
 */
export type FetchArtifact = (request: FetchRequest, signal: AbortSignal) => Promise<FetchSummary>;

/** With many small files, V8 would let its young generation grow far larger. */
export const NODE_FLAGS = ['--max-semi-space-size=8'];

const ERRORS = { transient: Error, permanent: PermanentError, 'disk-full': DiskFullError };

/** Each fetch is a process of its own, which has V8's compilers on, and takes its memory with it when it ends. */
export function artifactFetcher([nodejs, ...agent]: AgentContext['command']): FetchArtifact {
  return async (request, cancelSignal) => {
    cancelSignal.throwIfAborted();
    const args = [...NODE_FLAGS, ...agent, FETCH_FLAG, JSON.stringify(request)];
    const result = await execa(nodejs, args, { stdin: 'ignore', stderr: 'inherit', cancelSignal, reject: false });
    cancelSignal.throwIfAborted();
    const outcome = tryParseJson(result.stdout) as FetchOutcome | undefined;
    if (!outcome)
      throw new Error(`the fetch ended with ${result.signal ?? result.code ?? `status ${String(result.exitCode)}`}`);
    if (outcome.kind !== 'done') throw new ERRORS[outcome.kind](outcome.message);
    return outcome.summary;
  };
}
