import type { IncomingHttpHeaders } from 'node:http';
import { KwarmError } from '../../api/errors.js';
import { tryParseJson } from '../../api/values/json.js';
import { isMapping } from '../../api/values/mapping.js';
import { withoutTrailingSlash } from '../../api/values/mirror.js';
import type { WaitContext } from '../../clients/clock.js';
import { retryTransfer, TransferError } from '../../clients/transfer/error.js';
import { discard, isLoopback, readBody, readResponseError } from '../../clients/transfer/request.js';
import { resolveSecureUrl, send, type TransferResponse } from '../../clients/transfer/request.js';
import type { RemoteFile } from './selection.js';

export interface HubAccess extends WaitContext {
  /** The value of `HF_ENDPOINT`. */
  hubEndpoint?: string;
  hubToken?: string;
}

const DEFAULT_ENDPOINT = 'https://huggingface.co';
const MAX_PAGE_BYTES = 32 * 2 ** 20;
const SHA1 = /^[0-9a-f]{40}$/;
const SHA256 = /^[0-9a-f]{64}$/;

/** Beyond this the Hub serves a file only through Xet, which the agent does not speak. */
const MAX_FILE_BYTES = 50e9;

/** A model's repository on the Hugging Face Hub. */
export class HubRepository {
  readonly endpoint: string;

  constructor(
    private readonly name: string,
    private readonly access: HubAccess,
  ) {
    this.endpoint = resolveEndpoint(access);
  }

  async resolveCommit(revision: string): Promise<string> {
    const { value } = await this.read(this.toApiUrl(`revision/${encodeURIComponent(revision)}`));
    if (isMapping(value) && isHash(value.sha, SHA1)) return value.sha;
    throw this.unexpectedAnswerError();
  }

  async *listFiles(commit: string): AsyncGenerator<RemoteFile> {
    const seen = new Set<string>();
    for (let url: URL | undefined = this.toApiUrl(`tree/${commit}?recursive=true`); url;) {
      if (seen.has(url.href)) throw this.unexpectedAnswerError();
      seen.add(url.href);
      const { value, next } = await this.read(url);
      if (!Array.isArray(value)) throw this.unexpectedAnswerError();
      for (const entry of value) if (isMapping(entry) && entry.type === 'file') yield this.parseFile(entry);
      url = next;
    }
  }

  /** Anyone may list a gated model, so only asking for a file shows whether nodes will get it. */
  async checkAccess(commit: string, file: string): Promise<void> {
    const path = file.split('/').map(encodeURIComponent).join('/');
    const url = new URL(`${this.endpoint}/${this.name}/resolve/${commit}/${path}`);
    await retryTransfer(this.access, async () => discard(await this.request('HEAD', url)));
  }

  private toApiUrl(path: string): URL {
    return new URL(`${this.endpoint}/api/models/${this.name}/${path}`);
  }

  private read(url: URL): Promise<{ value: unknown; next?: URL }> {
    return retryTransfer(this.access, async () => {
      const response = await this.request('GET', url);
      const value = tryParseJson((await readBody(response, MAX_PAGE_BYTES)).toString());
      const [, next] = /<([^>]+)>[^,]*;\s*rel="?next\b/.exec(String(response.message.headers.link)) ?? [];
      return { value, next: next === undefined ? undefined : resolveSecureUrl(response.url, next) };
    });
  }

  private async request(method: 'GET' | 'HEAD', url: URL): Promise<TransferResponse> {
    const { hubToken } = this.access;
    // The address of a further page comes from the server, and may be anywhere.
    const isOwn = url.origin === new URL(this.endpoint).origin;
    const headers = hubToken && isOwn ? { authorization: `Bearer ${hubToken}` } : undefined;
    // The Hub's redirect to its storage is answer enough, and only nodes need a route there.
    const response = await send({ method, url, headers, staysOnOrigin: method === 'HEAD' }, this.access);
    if (response.status < 400) return response;
    throw this.explain(await readResponseError(response), response.message.headers);
  }

  private explain(error: TransferError, headers: IncomingHttpHeaders): Error {
    if (error.retryAfterMs !== undefined) return error;
    const code = headers['x-error-code'];
    const advice = this.access.hubToken
      ? "check that the cluster's huggingface secret is a valid token that may read it"
      : 'store a token that may read it with `kwarm create secret huggingface`';
    if (code === 'RevisionNotFound') return new KwarmError(`${this.name} has no such branch, tag or commit`);
    if (code === 'GatedRepo')
      return new KwarmError(`it is gated; accept its terms at ${this.endpoint}/${this.name}, and ${advice}`);
    if (code === 'RepoNotFound' || error.reason === 'denied')
      return new KwarmError(`it does not exist, or is private (${error.message}); check the name, or ${advice}`);
    return error;
  }

  private parseFile({ path: name, size, oid: blobId, lfs }: Record<string, unknown>): RemoteFile {
    const sha256 = isMapping(lfs) ? lfs.oid : undefined;
    // The hashes become the names of files in the cache.
    if (!isHash(blobId, SHA1) || (sha256 !== undefined && !isHash(sha256, SHA256))) throw this.unexpectedAnswerError();
    if (typeof name !== 'string' || typeof size !== 'number' || !Number.isSafeInteger(size) || size < 0)
      throw this.unexpectedAnswerError();
    const obstacle =
      size > MAX_FILE_BYTES ? 'is over the 50 GB that the Hub serves by HTTP (S3 has no such limit)' : undefined;
    return { name, size, sha256, blobId, obstacle };
  }

  private unexpectedAnswerError(): TransferError {
    return new TransferError('invalid', `${this.endpoint} does not answer as the Hub does; check HF_ENDPOINT`);
  }
}

function resolveEndpoint({ hubEndpoint }: HubAccess): string {
  const address = hubEndpoint || DEFAULT_ENDPOINT;
  const url = URL.canParse(address) ? new URL(address) : undefined;
  const isSecure = url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url));
  if (url && isSecure && url.href === url.origin + url.pathname) return withoutTrailingSlash(url.href);
  throw new KwarmError('HF_ENDPOINT must be an https:// address without credentials or a query');
}

function isHash(value: unknown, pattern: RegExp): value is string {
  return typeof value === 'string' && pattern.test(value);
}
