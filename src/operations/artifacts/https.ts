import { type WaitContext, withTimeout } from '../../clients/clock.js';
import { retryTransfer, TransferError } from '../../clients/transfer/error.js';
import { discard, requireSuccess, send } from '../../clients/transfer/request.js';

/** An update can do without the answer, and a server that only nodes can reach may never give one. */
const TIMEOUT_MS = 10_000;

/** Undefined where the server states none. */
export function readFileSize(address: string, waits: WaitContext): Promise<number | undefined> {
  const url = new URL(address);
  const tooLate = new TransferError('unreachable', `${url.host} did not answer in time`);
  return withTimeout(waits, TIMEOUT_MS, tooLate, (signal) => {
    const limited = { ...waits, signal };
    return retryTransfer(limited, () => requestSize(url, limited));
  });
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
