import type { WaitContext } from '../../clients/clock.js';
import { retryTransfer, TransferError } from '../../clients/transfer/error.js';
import { discard, requireSuccess, send } from '../../clients/transfer/request.js';

/** An update can do without the answer, and a server that only nodes can reach may never give one. */
const TIMEOUT_MS = 10_000;

/** Undefined where the server states none. */
export async function readFileSize(
  url: string,
  waits: WaitContext,
  timeoutMs = TIMEOUT_MS,
): Promise<number | undefined> {
  const timeout = AbortSignal.timeout(timeoutMs);
  const limited = { ...waits, signal: AbortSignal.any([waits.signal ?? [], timeout].flat()) };
  try {
    return await retryTransfer(limited, () => requestSize(new URL(url), limited));
  } catch (error) {
    throw timeout.aborted ? new TransferError('unreachable', `${new URL(url).host} did not answer in time`) : error;
  }
}

/** It asks for the first byte, since some servers refuse a HEAD. */
async function requestSize(url: URL, waits: WaitContext): Promise<number | undefined> {
  const headers = { range: 'bytes=0-0', 'accept-encoding': 'identity' };
  const response = await send({ method: 'GET', url, headers }, waits);
  const { status, message } = response;
  // An empty file has no first byte.
  discard(status === 416 ? response : await requireSuccess(response));
  const stated = status === 200 ? message.headers['content-length'] : message.headers['content-range']?.split('/')[1];
  return /^\d+$/.test(stated ?? '') ? Number(stated) : undefined;
}
