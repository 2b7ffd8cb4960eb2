import type { IncomingMessage } from 'node:http';
import { Agent } from 'node:https';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { errorMessage } from '../api/errors.js';
import { httpRequest, getProxyAgent } from '../clients/network/request.js';
import { isApiObject, isFromApiServer, isList, isObjectAt, isWatchEvent } from './reply.js';
import { parseReply, type ReplyTest, unexpectedReplyError } from './reply.js';

/** A client certificate and its key, as PEM, or a bearer token. */
export type KubeCredential = { cert: string; key: string } | { token: string };

/** Where an API server is and how to authenticate to it. `ca` is PEM. */
export interface KubeAccess {
  server: string;
  ca: string;
  credential: KubeCredential;
}

/** The path of an object or a list, which carries the type of what is there. */
export type Path<T> = string & { readonly holds?: T };

/** A JSON merge patch: null removes a key, and a list replaces the whole list. */
export type Patch<T> = T extends unknown[] ? T : T extends object ? { [K in keyof T]?: Patch<T[K]> | null } : T;

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  object: T;
}

/** It says that there has been no further change up to its version. */
export interface Bookmark {
  type: 'BOOKMARK';
  object: { metadata: { resourceVersion: string } };
}

export interface Snapshot<T> {
  items: T[];
  resourceVersion?: string;
}

export interface DeleteOptions {
  gracePeriodSeconds?: number;
  preconditions?: { uid?: string; resourceVersion?: string };
}

export interface Kube {
  /** Undefined where there is no such object. */
  get<T>(path: Path<T>, signal: AbortSignal): Promise<T | undefined>;
  list<T>(path: Path<T[]>, signal: AbortSignal): Promise<T[]>;
  /** A list, with the version at which a watch takes over from it. `trim` is applied page by page. */
  snapshot<T>(path: Path<T[]>, signal: AbortSignal, trim?: (object: T) => T): Promise<Snapshot<T>>;
  /** The version that a snapshot would have now, at the cost of one object. */
  readVersion(path: string, signal: AbortSignal): Promise<string | undefined>;
  create<T>(path: Path<T[]>, object: T, signal: AbortSignal): Promise<T>;
  /** With `metadata.resourceVersion` in the patch, it fails with status 409 if the object has changed since. */
  patch<T>(path: Path<T>, patch: Patch<T>, signal: AbortSignal): Promise<T>;
  /** Leaves the object's other conditions alone. */
  setCondition(path: string, condition: { type: string }, signal: AbortSignal): Promise<void>;
  /** It fails with status 409 where a precondition does not hold. */
  delete(path: string, signal: AbortSignal, options?: DeleteOptions): Promise<void>;
  /**
   * Yields each change after `resourceVersion`, until the server ends the watch some minutes later. Without a version,
   * it first yields every object as added.
   */
  watch<T>(path: Path<T[]>, signal: AbortSignal, resourceVersion?: string): AsyncIterable<WatchEvent<T>>;
  /** A watch of a few seconds. After the changes so far, the server usually sends a bookmark. */
  replay<T>(path: Path<T[]>, signal: AbortSignal, resourceVersion: string): AsyncIterable<WatchEvent<T> | Bookmark>;
}

/** An error response from the API server, as opposed to a failure to reach it. */
export class KubeError extends Error {
  override name = 'KubeError';

  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof KubeError && statuses.includes(error.status);
}

/** Remedies, which end the messages of failures. */
export interface KubeAdvice {
  /** For a failure to connect. */
  hint?: string;
  /** For a credential that the server does not know (401), or that lacks a permission (403). */
  explainRefusal?(status: 401 | 403): Promise<string>;
}

const PAGE = 500;
const WATCH_SECONDS = 300;
/** The API server sends a bookmark two seconds before a watch ends, and none in a watch that is no longer than that. */
const REPLAY_SECONDS = 3;
const TIMEOUT_MS = 15_000;

/** `access` is asked before each request, so that a renewed credential is taken up. Retries are the caller's. */
export function kubeClient(access: () => KubeAccess | Promise<KubeAccess>, advice: KubeAdvice = {}): Kube {
  const { hint } = advice;
  // Idle connections are closed well before a load balancer would drop them in silence.
  const direct = new Agent({ keepAlive: true, timeout: 30_000 });

  async function open(
    method: string,
    path: string,
    signal: AbortSignal,
    options: Options = {},
  ): Promise<IncomingMessage> {
    const { body, type = 'application/json', timeout = TIMEOUT_MS, encoding = 'identity' } = options;
    const { server, ca, credential } = await access();
    const tls = 'token' in credential ? { ca } : { ca, ...credential };
    const bearer = 'token' in credential && { authorization: `Bearer ${credential.token}` };
    const payload = body === undefined ? '' : JSON.stringify(body);
    // Node.js gives the body of a DELETE no length by itself.
    const content = { 'content-type': type, 'content-length': Buffer.byteLength(payload) };
    const accepted = { accept: 'application/json', 'accept-encoding': encoding };
    const headers = { ...accepted, 'user-agent': 'kwarm', ...bearer, ...content };
    const url = new URL(server + path);
    const request = { method, headers, agent: (await getProxyAgent(url)) ?? direct, signal, timeout, ...tls };
    const response = await httpRequest(url, { ...request, body: payload }).catch((cause: unknown) => {
      signal.throwIfAborted();
      throw new Error(`cannot reach the API at ${server}: ${errorMessage(cause)}${hint ? `; ${hint}` : ''}`, { cause });
    });
    const { statusCode: status = 0 } = response;
    if (status < 300) return response;
    const answer = await readBody(response);
    // Callers read 404 as "gone" and 409 as "there already". 429 and 5xx mean the same from any sender.
    if (status < 500 && status !== 429 && !isFromApiServer(response, answer))
      throw unexpectedReplyError(response, `${method} ${path}`);
    const message = `${method} ${path} got HTTP ${status}: ${parseStatusMessage(answer)}`;
    // Admission answers 403 too, as for an eviction in a namespace that is being deleted.
    const isRefused = status === 401 || (status === 403 && / cannot \w+ resource /.test(message));
    const remedy = isRefused && (await advice.explainRefusal?.(status));
    throw new KubeError(status, remedy ? `${message}; ${remedy}` : message);
  }

  async function send<T>(test: ReplyTest, ...call: Parameters<typeof open>): Promise<T> {
    const [method, path] = call;
    const response = await open(...call);
    return parseReply(await readBody(response), response, `${method} ${path}`, test) as T;
  }

  async function snapshot<T>(path: Path<T[]>, signal: AbortSignal, trim?: (object: T) => T): Promise<Snapshot<T>> {
    const items: T[] = [];
    for (let next = ''; ;) {
      const url = withQuery(path, `limit=${PAGE}&continue=${encodeURIComponent(next)}`);
      const page = await send<Page<T>>(isList, 'GET', url, signal, { encoding: 'gzip' });
      items.push(...(trim ? page.items.map(trim) : page.items));
      if (!page.metadata.continue) return { items, resourceVersion: page.metadata.resourceVersion };
      next = page.metadata.continue;
    }
  }

  async function* watch<E>(path: string, signal: AbortSignal, seconds: number, since?: string): AsyncIterable<E> {
    const version = since ? `&resourceVersion=${encodeURIComponent(since)}` : '';
    const url = withQuery(path, `watch=true&timeoutSeconds=${seconds}${version}`);
    const response = await open('GET', url, signal, { timeout: seconds * 1000 + TIMEOUT_MS });
    let rest = '';
    for await (const chunk of response.setEncoding('utf8')) {
      const lines = (rest + String(chunk)).split('\n');
      rest = lines.pop() ?? '';
      for (const line of lines) {
        const event = parseReply(line, response, `GET ${url}`, isWatchEvent) as WatchEvent<unknown> | WatchError;
        if (event.type === 'ERROR') throw new KubeError(event.object.code, event.object.message);
        yield event as E;
      }
    }
    // Otherwise a watch that never began would read as one of no objects.
    if (rest !== '' || !response.headers['content-type']?.startsWith('application/json'))
      throw unexpectedReplyError(response, `GET ${url}`);
  }

  return {
    get: <T>(path: Path<T>, signal: AbortSignal) =>
      send<T>(isObjectAt(path), 'GET', path, signal).catch(ignoreStatus404),
    list: async (path, signal) => (await snapshot(path, signal)).items,
    snapshot,
    readVersion: async (path, signal) =>
      (await send<Page<unknown>>(isList, 'GET', withQuery(path, 'limit=1'), signal)).metadata.resourceVersion,
    create: (path, body, signal) => send(isApiObject, 'POST', path, signal, { body }),
    patch: (path, body, signal) =>
      send(isObjectAt(path), 'PATCH', path, signal, { body, type: 'application/merge-patch+json' }),
    async setCondition(path, condition, signal) {
      const body = { status: { conditions: [{ ...condition, lastTransitionTime: new Date() }] } };
      await send(isObjectAt(path), 'PATCH', `${path}/status`, signal, {
        body,
        type: 'application/strategic-merge-patch+json',
      });
    },
    async delete(path, signal, body) {
      await send(isApiObject, 'DELETE', path, signal, { body }).catch(ignoreStatus404);
    },
    watch: (path, signal, since) => watch(path, signal, WATCH_SECONDS, since),
    replay: (path, signal, since) => watch(withQuery(path, 'allowWatchBookmarks=true'), signal, REPLAY_SECONDS, since),
  };
}

interface Page<T> {
  items: T[];
  metadata: { continue?: string; resourceVersion?: string };
}

interface WatchError {
  type: 'ERROR';
  object: { code: number; message: string };
}

interface Status {
  message?: string;
  details?: { causes?: { message: string }[] };
}

interface Options {
  body?: unknown;
  type?: string;
  timeout?: number;
  encoding?: 'identity' | 'gzip';
}

/** The API server compresses only large answers. */
function readBody(response: IncomingMessage): Promise<string> {
  if (response.headers['content-encoding'] !== 'gzip') return text(response);
  // A failure of either stream also destroys the last, and so reaches its reader.
  return text(pipeline(response, createGunzip(), () => undefined));
}

function withQuery(path: string, query: string): string {
  return `${path}${path.includes('?') ? '&' : '?'}${query}`;
}

function ignoreStatus404(error: unknown): undefined {
  if (!hasStatus(error, 404)) throw error;
}

function parseStatusMessage(answer: string): string {
  try {
    const { message = answer, details } = JSON.parse(answer) as Status;
    // Only the causes name the budget that holds back an eviction.
    return [
      message,
      ...(details?.causes ?? []).flatMap((cause) => (message.includes(cause.message) ? [] : cause.message)),
    ].join(' ');
  } catch {
    return answer.slice(0, 200).trim();
  }
}
