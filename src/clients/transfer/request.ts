import type { IncomingMessage } from 'node:http';
import { finished, PassThrough } from 'node:stream';
import type { WaitContext } from '../clock.js';
import { hasErrno } from '../errno.js';
import { ProxyError, RequestTimeoutError } from '../network/errors.js';
import { httpRequest, getProxyAgent } from '../network/request.js';
import { formatTrustHint, getTrustedCertificates } from '../network/trust.js';
import { type TransferFailureReason, TransferError } from './error.js';

export interface TransferSettings extends WaitContext {
  /** How long a connection may be idle. */
  stallMs?: number;
  /** The PEM certificate of an authority to trust besides the public ones. */
  authority?: string;
}

export interface TransferRequest {
  method: 'GET' | 'HEAD' | 'POST' | 'PATCH' | 'PUT';
  url: URL;
  headers?: Record<string, string>;
  /** A redirect to another origin is then the response. */
  staysOnOrigin?: boolean;
  /** A function, because a request may have to be sent again. */
  body?: Buffer | (() => AsyncIterable<Buffer>);
}

export interface TransferResponse {
  /** Who answered, after redirects. */
  url: URL;
  status: number;
  /** Must be read to its end, or discarded. */
  message: IncomingMessage;
}

const STALL_MS = 30_000;
const UPLOAD_STALL_FACTOR = 10;
const MAX_REDIRECTS = 10;
const MAX_ERROR_BYTES = 64 * 1024;
const TRANSIENT = /^(ECONN|EPIPE$|ETIMEDOUT$|EAI_AGAIN$|E(HOST|NET)UNREACH$|ERR_STREAM_PREMATURE_CLOSE$)/;
const REASONS: Record<number, TransferFailureReason> = { 401: 'denied', 403: 'denied', 404: 'not-found' };

/** One request and its redirects. Neither `authorization` nor a body ever follows one to another origin. */
export async function send(request: TransferRequest, settings: TransferSettings): Promise<TransferResponse> {
  let { url, headers = {} } = request;
  for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
    const response = await sendOnce({ ...request, url, headers }, settings);
    const { location } = response.message.headers;
    const followed = isRead(request) ? [301, 302, 303, 307, 308] : [307, 308];
    if (location === undefined || !followed.includes(response.status)) return response;
    discard(response);
    const next = resolveSecureUrl(url, location);
    if (next.origin !== url.origin) {
      if (request.staysOnOrigin) return response;
      if (!isRead(request)) throw new TransferError('invalid', `${url.host} redirects a write to ${next.host}`);
      const { authorization, ...otherHeaders } = headers;
      headers = otherHeaders;
    }
    url = next;
  }
  throw new TransferError('invalid', `${request.url.host} redirects more than ${MAX_REDIRECTS} times`);
}

/** An address that a server has named. It may be plain HTTP only where it stays on loopback, or on a plain origin. */
export function resolveSecureUrl(server: URL, address: string): URL {
  const url = URL.canParse(address, server.href) ? new URL(address, server) : undefined;
  const local = url?.protocol === 'http:' && isLoopback(url) && isLoopback(server);
  if (url && (url.protocol === 'https:' || local || url.origin === server.origin)) return url;
  throw new TransferError('invalid', `${server.host} points to ${url?.origin ?? 'an address'}, which is not HTTPS`);
}

export function isLoopback({ hostname }: URL): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);
}

/** Passes a success on, and throws anything else with the server's own explanation. */
export async function requireSuccess(response: TransferResponse): Promise<TransferResponse> {
  if (response.status >= 200 && response.status < 300) return response;
  throw await readResponseError(response);
}

export async function readResponseError(response: TransferResponse): Promise<TransferError> {
  const { url, status, message } = response;
  const body = await readBody(response, MAX_ERROR_BYTES).catch(() => '');
  const explanation = findExplanation(body.toString()) ?? message.headers['x-error-message']?.toString();
  const text = `${url.host} answered HTTP ${status}${explanation ? `: ${explanation}` : ''}`;
  const busy = status === 408 || status === 429 || status >= 500;
  if (!busy) return new TransferError(REASONS[status] ?? 'invalid', text);
  const [, seconds = message.headers['retry-after']] = /\bt=(\d+)/.exec(String(message.headers.ratelimit)) ?? [];
  return new TransferError('unreachable', text, Number(seconds) * 1000 || 0);
}

export async function* streamBody({ url, message }: TransferResponse): AsyncGenerator<Buffer> {
  // The message's own iterator would copy the chunks that wait into one.
  const chunks = message.pipe(new PassThrough({ objectMode: true, highWaterMark: 1 }));
  finished(message, (error) => error && chunks.destroy(error));
  try {
    yield* chunks as AsyncIterable<Buffer>;
  } catch (error) {
    throw toConnectionError(url, error);
  } finally {
    message.destroy();
  }
}

export async function readBody(response: TransferResponse, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of streamBody(response)) {
    size += chunk.length;
    if (size > maxBytes) throw new TransferError('invalid', `${response.url.host} sent more than ${maxBytes} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Keeps the connection for the next request, unless that would mean reading on. */
export function discard({ message }: TransferResponse): void {
  if (message.complete) message.resume();
  else message.destroy();
}

/** From a registry's JSON, or S3's XML. */
function findExplanation(body: string): string | undefined {
  const [, code, text = ''] = /<Code>(\w+)<\/Code>\s*<Message>([^<]{0,500})/.exec(body) ?? [];
  return code ? `${code}: ${text}` : /"(?:message|details)"\s*:\s*"((?:[^"\\]|\\.){1,300})/.exec(body)?.[1];
}

function isRead({ method }: TransferRequest): boolean {
  return method === 'GET' || method === 'HEAD';
}

async function sendOnce(request: TransferRequest, settings: TransferSettings): Promise<TransferResponse> {
  const { method, url, body } = request;
  const { signal, onDelay, stallMs = STALL_MS, authority } = settings;
  // An upload waits on its own source, and then on a server that may be slow to store it.
  const isUpload = method === 'PUT' || method === 'PATCH';
  const timeout = isUpload ? stallMs * UPLOAD_STALL_FACTOR : stallMs;
  const headers = { 'user-agent': 'kwarm', ...request.headers };
  const route = { agent: await getProxyAgent(url), ca: getTrustedCertificates(authority) };
  const delay = `An upload to ${url.host} has been stalled for ${stallMs / 1000} s, and times out after ${timeout / 1000} s`;
  const watchdog = isUpload ? setTimeout(() => onDelay?.(delay), stallMs) : undefined;
  async function* watched(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      watchdog?.refresh();
      yield chunk;
    }
  }
  try {
    const content = typeof body === 'function' ? watched(body()) : body;
    const message = await httpRequest(url, { method, headers, signal, timeout, ...route, body: content });
    return { url, status: message.statusCode ?? 0, message };
  } catch (error) {
    throw toConnectionError(url, error);
  } finally {
    clearTimeout(watchdog);
  }
}

function toConnectionError(url: URL, error: unknown): Error {
  if (!(error instanceof Error)) return new Error(String(error));
  if (error.name === 'AbortError' || !('code' in error)) return error;
  const code = String(error.code);
  const reason =
    code === 'EPROTO'
      ? 'no TLS connection could be made, and plain HTTP is only for loopback'
      : error.message.trim() || code;
  const namesHost = error instanceof RequestTimeoutError || error instanceof ProxyError;
  const text = namesHost ? error.message : `the connection to ${url.host} failed: ${reason}${formatTrustHint(code)}`;
  const failure = new TransferError('unreachable', text, TRANSIENT.test(code) ? 0 : undefined);
  return Object.assign(failure, { cause: error });
}

/** Whether a TLS handshake met a server that speaks something else. */
export function isNonTlsServerError(error: unknown): boolean {
  return error instanceof TransferError && hasErrno(error.cause, 'EPROTO');
}
