/** What passes between the agent and the child process that fetches an artifact. */

/** The request follows it, as JSON. */
export const FETCH_FLAG = '--fetch';

/** Where one version of an artifact lies. Both folders are on one filesystem, and neither is inside the other. */
export interface VersionFolders {
  /** Exactly what pods are to see. For the Hub, that is the inside of `models--ORG--NAME`. */
  folder: string;
  /** The fetch's own records. Without them the version can be neither resumed nor reused. Either folder may be moved. */
  stateFolder: string;
}

export interface FetchRequest extends VersionFolders {
  /** The SHA-256 of the listing. */
  version: string;
  /** Other versions, finished or not. Their files are hard-linked where they are the same, and still as fetched. */
  reuse: VersionFolders[];
}

export interface FetchSummary {
  files: number;
  /** By this run, so without what was resumed or reused. */
  downloadedBytes: number;
  /** Their source publishes no hash, so only their version and size were checked. */
  unverifiedFiles: number;
}

/** The child's only output. */
export type FetchOutcome =
  { kind: 'done'; summary: FetchSummary } | { kind: 'transient' | 'permanent' | 'disk-full'; message: string };
