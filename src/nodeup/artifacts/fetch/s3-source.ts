import type { IncomingHttpHeaders } from 'node:http';
import pLimit from 'p-limit';
import type { ArtifactOrigin } from '../../../api/formats/artifact-listing.js';
import { type ObjectRequest, s3ObjectReader } from '../../../clients/aws/s3-object.js';
import { retryTransfer } from '../../../clients/transfer/error.js';
import { discard, type TransferSettings } from '../../../clients/transfer/request.js';
import type { Algorithm, Checksum } from './checksum.js';
import type { Source } from './source.js';

/** The strongest first. */
const ALGORITHMS: Algorithm[] = ['SHA-512', 'SHA-256', 'SHA-1', 'CRC64NVME', 'CRC32C', 'CRC32', 'MD5'];
const CHECKSUM_MODE = { 'x-amz-checksum-mode': 'ENABLED' };
const PARALLEL_HEADS = 16;

export function s3Source(
  { bucket, region, prefix }: Extract<ArtifactOrigin, { kind: 's3' }>,
  settings: TransferSettings,
): Source {
  const read = s3ObjectReader(bucket, region, settings);
  const limit = pLimit(PARALLEL_HEADS);
  return ({ name, etag = '', size = 0 }, isRetry) => {
    const key = prefix + name;

    async function head(request: Omit<ObjectRequest, 'method' | 'key'>): Promise<IncomingHttpHeaders> {
      const response = await limit(() => retryTransfer(settings, () => read({ method: 'HEAD', key, ...request })));
      discard(response);
      return response.message.headers;
    }

    /** Undefined where the server does not tell them. */
    async function findPartSizes(count: number): Promise<number[] | undefined> {
      if (count === 1) return [size];
      // Some servers give each part an ETag of its own. Another version's sizes could only fail the check.
      const measure = async (index: number): Promise<number> =>
        Number((await head({ partNumber: index + 1, headers: {} }))['content-length']);
      const first = await measure(0);
      if (!(first < size)) return undefined;
      // Nearly every uploader makes all parts but the last alike.
      const areAlike = !isRetry && Math.ceil(size / first) === count;
      const guess = (index: number): Promise<number> => Promise.resolve(Math.min(first, size - index * first));
      return Promise.all([...Array(count).keys()].map(areAlike ? guess : measure));
    }

    return {
      get: (headers) => read({ method: 'GET', key, etag, headers: headers.range ? headers : CHECKSUM_MODE }),
      async findChecksum(headers) {
        headers ??= await head({ etag, headers: CHECKSUM_MODE });
        for (const { partCount, ...checksum } of listChecksums(headers, etag)) {
          if (partCount === undefined) return checksum;
          const partSizes = await findPartSizes(partCount);
          if (partSizes) return { ...checksum, partSizes };
        }
        return undefined;
      },
    };
  };
}

/** The best first. One with a `partCount` is a hash of the parts' hashes. */
function* listChecksums(headers: IncomingHttpHeaders, etag: string): Generator<Checksum & { partCount?: number }> {
  const [, md5, parts] = /^"([0-9a-f]{32})(?:-(\d+))?"$/.exec(etag) ?? [];
  const toCount = (text?: string): number | undefined => (text === undefined ? undefined : Number(text));
  for (const algorithm of ALGORITHMS) {
    const header = headers[`x-amz-checksum-${algorithm.replace('-', '').toLowerCase()}`];
    if (typeof header !== 'string') continue;
    const isFull = headers['x-amz-checksum-type'] === 'FULL_OBJECT' || algorithm === 'CRC64NVME';
    const [value = '', count = isFull ? undefined : parts] = header.split('-');
    yield { algorithm, value, encoding: 'base64', partCount: toCount(count) };
  }
  // Under any other encryption, an ETag only looks like an MD5.
  const isPlain = (headers['x-amz-server-side-encryption'] ?? 'AES256') === 'AES256';
  if (md5 && isPlain) yield { algorithm: 'MD5', value: md5, encoding: 'hex', partCount: toCount(parts) };
}
