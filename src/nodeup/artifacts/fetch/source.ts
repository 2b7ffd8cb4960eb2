import type { IncomingHttpHeaders } from 'node:http';
import type { ArtifactFile } from '../../../api/formats/artifact-listing.js';
import type { TransferResponse } from '../../../clients/transfer/request.js';
import { type Checksum, MismatchError } from './checksum.js';

/** One version of one file at its source. */
export interface RemoteFile {
  /** Sends one GET with these headers added, and does not retry. It gives only a success. */
  get(headers: Record<string, string>): Promise<TransferResponse>;
  /** Undefined where the source publishes none. The headers of a GET without a range may save a request. */
  findChecksum(headers?: IncomingHttpHeaders): Promise<Checksum | undefined>;
}

/** `isRetry` is set after a mismatch, and rules out shortcuts that may have caused it. */
export type Source = (file: ArtifactFile, isRetry: boolean) => RemoteFile;

/** Two ranges of a file came with different validators. */
export class ValidatorChangedError extends MismatchError {}
