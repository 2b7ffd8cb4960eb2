import type { WaitContext } from '../../clients/clock.js';
import { retryTransfer } from '../../clients/transfer/error.js';
import { discard, requireSuccess, send } from '../../clients/transfer/request.js';

/** Undefined where the server states none. It asks for the first byte, since some servers refuse a HEAD. */
export function readFileSize(url: string, waits: WaitContext): Promise<number | undefined> {
  return retryTransfer(waits, async () => {
    const request = { url: new URL(url), headers: { range: 'bytes=0-0', 'accept-encoding': 'identity' } };
    const response = await send({ method: 'GET', ...request }, waits);
    const { status, message } = response;
    // An empty file has no first byte.
    discard(status === 416 ? response : await requireSuccess(response));
    const stated = status === 200 ? message.headers['content-length'] : message.headers['content-range']?.split('/')[1];
    return /^\d+$/.test(stated ?? '') ? Number(stated) : undefined;
  });
}
