import type { IncomingHttpHeaders } from 'node:http';
import type { ArtifactFile, ArtifactOrigin } from '../../../api/formats/artifact-listing.js';
import { TransferError } from '../../../clients/transfer/error.js';
import { discard, requireSuccess, send, type TransferSettings } from '../../../clients/transfer/request.js';
import { PermanentError } from '../../retry.js';
import type { Checksum } from './checksum.js';
import { type RemoteFile, type Source, ValidatorChangedError } from './source.js';

export function httpsSource(url: string, settings: TransferSettings): Source {
  return (file) => {
    const get = createGetter(new URL(url), settings);
    let validator: string | undefined;
    return {
      async get(headers) {
        const response = await get(validator && headers.range ? { ...headers, 'if-range': validator } : headers);
        const current = findValidator(response.message.headers);
        // A response without a range starts the file afresh.
        if (!headers.range || validator === undefined) validator = current;
        if (current === undefined || current === validator) return response;
        discard(response);
        throw new ValidatorChangedError('it was replaced during the fetch');
      },
      findChecksum: () => Promise.resolve(getListedChecksum(file)),
    };
  };
}

/** The commit in each address holds every range to one version. */
export function hubSource(
  { endpoint, repository, commit }: Extract<ArtifactOrigin, { kind: 'hub' }>,
  token: string | undefined,
  settings: TransferSettings,
): Source {
  return (file) => {
    const path = file.name.split('/').map(encodeURIComponent).join('/');
    return {
      get: createGetter(new URL(`${endpoint}/${repository}/resolve/${commit}/${path}`), settings, token),
      findChecksum: () => Promise.resolve(getListedChecksum(file)),
    };
  };
}

/** Later requests go straight to where the first was redirected, since the Hub limits how often it may be asked. */
function createGetter(home: URL, settings: TransferSettings, token?: string): RemoteFile['get'] {
  let target = home;
  return async function get(headers) {
    const url = target;
    const login: typeof headers = token && url.origin === home.origin ? { authorization: `Bearer ${token}` } : {};
    try {
      const request = { url, headers: { ...headers, ...login, 'accept-encoding': 'identity' } };
      const response = await requireSuccess(await send({ method: 'GET', ...request }, settings));
      target = response.url;
      return response;
    } catch (error) {
      if (url === home || !(error instanceof TransferError)) throw error;
      target = home;
      // Servers refuse an expired signature in many ways.
      if (error.reason === 'unreachable') throw error;
      return get(headers);
    }
  };
}

/** `If-Range` takes no weak ETag. */
function findValidator({ etag, 'last-modified': modified }: IncomingHttpHeaders): string | undefined {
  return etag?.startsWith('"') ? etag : modified;
}

function getListedChecksum({ sha256, blobId }: ArtifactFile): Checksum {
  if (sha256) return { algorithm: 'SHA-256', value: sha256.toLowerCase(), encoding: 'hex' };
  if (blobId) return { algorithm: 'Git blob hash', value: blobId, encoding: 'hex' };
  throw new PermanentError('the listing gives no hash for it');
}
