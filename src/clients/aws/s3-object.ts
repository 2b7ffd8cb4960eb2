import { SECOND } from '../clock.js';
import { TransferError } from '../transfer/error.js';
import { discard, readResponseError, send, type TransferResponse, type TransferSettings } from '../transfer/request.js';
import { s3Client } from './s3.js';

export interface ObjectRequest {
  method: 'GET' | 'HEAD';
  key: string;
  /** Any other version of the object is an error. */
  etag?: string;
  partNumber?: number;
  headers: Record<string, string>;
}

// A role's new policy takes a while to apply.
const DENIAL_PAUSE = 5 * SECOND;

/**
 * Sends one request for an object, and gives only a success. The SDK finds the endpoint and signs, but its commands
 * would take several times the CPU, which counts where there are thousands of them.
 */
export function s3ObjectReader(
  bucket: string,
  region: string,
  settings: TransferSettings,
): (request: ObjectRequest) => Promise<TransferResponse> {
  const { config } = s3Client(region);
  const endpoint = config.endpointProvider({
    Bucket: bucket,
    Region: region,
    Endpoint: process.env.AWS_ENDPOINT_URL_S3 ?? process.env.AWS_ENDPOINT_URL,
    ForcePathStyle: config.forcePathStyle === true,
  });
  const base = endpoint.url.href.replace(/\/$/, '');
  let loadingSigner: ReturnType<typeof config.signer> | undefined;

  return async ({ method, key, etag, partNumber, headers }) => {
    const url = new URL(`${base}/${encodeKey(key)}${partNumber ? `?partNumber=${partNumber}` : ''}`);
    const signer = await (loadingSigner ??= config.signer());
    const signed = await signer.sign({
      method,
      protocol: url.protocol,
      hostname: url.hostname,
      path: url.pathname,
      query: Object.fromEntries(url.searchParams),
      headers: {
        ...headers,
        host: url.host,
        ...(etag && { 'if-match': etag }),
        'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
      },
    });
    const { host, ...signedHeaders } = signed.headers;
    const response = await send({ method, url, headers: signedHeaders, staysOnOrigin: true }, settings);
    const isSuccess = response.status < 300;
    if (etag && (response.status === 412 || (isSuccess && (response.message.headers.etag ?? etag) !== etag))) {
      discard(response);
      throw new TransferError('invalid', `it has been replaced: its ETag is no longer ${etag}`);
    }
    if (isSuccess) return response;
    const error = await readResponseError(response);
    if (error.reason === 'denied') throw new TransferError('denied', error.message, DENIAL_PAUSE);
    // These are a 400.
    throw /ExpiredToken|RequestTimeout/.test(error.message)
      ? new TransferError('unreachable', error.message, 0)
      : error;
  };
}

/** As a signature wants it, which is stricter than `encodeURIComponent`. */
function encodeKey(key: string): string {
  const escape = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(key)
    .replaceAll('%2F', '/')
    .replaceAll(/[!'()*]/g, escape);
}
