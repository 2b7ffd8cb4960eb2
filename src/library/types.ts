/** The library's public types. They are written out here so that no change inside kwarm can alter them. */

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  spec: Record<string, unknown>;
}

export interface Manifests {
  cluster: Manifest;
  /** Sorted by name. */
  groups: Manifest[];
  sshCredential?: Manifest;
  notices: string[];
}

export interface Assets {
  images: { canonical: string; download: string }[];
  files: { canonical: string; download: string; sha: string }[];
}

/** A row of `get warmpools`. */
export interface WarmPoolStatus {
  group: string;
  /** The pool's stated size, without the surge of a refresh. */
  wanted: number;
  /** Parked, not stale, and holding all the current content. */
  ready: number;
  outdated: number;
  stale: number;
  warming: number;
  /** Present for a pool with `spareNodes`. A ready one is idle, and can take a pod now. */
  spareNodes?: { wanted: number; ready: number };
  /** What is wrong now. It is meant for people, and may quote an instance, so escape it for where it is shown. */
  lastError: string | null;
  /** For people too. Present for a day after AWS has terminated a parked instance that it had no room to start. */
  failedWakes?: string;
}

/** So many of one thing that AWS charges for. Here and below, an amount is null where it is not known. */
export interface CostLine {
  /** Null for what belongs to the cluster as a whole. */
  group: string | null;
  /** Later releases may add uses. */
  use: 'control-plane' | 'bastion' | 'serving' | 'spare' | 'parked' | 'etcd' | 'load-balancer' | 'nat';
  /** For people to read. */
  item: string;
  count: number;
  /** For all `count` of them. */
  monthly: number | null;
}

export interface PoolCost {
  group: string;
  state: 'Stopped' | 'Running' | 'Hibernated';
  parked: number;
  spareNodes: number;
  /** For the parked instances and the spare nodes. */
  monthly: number | null;
  /** For the same number of instances, all running. */
  monthlyIfRunning: number | null;
  /** The median of what its instances have reported. */
  secondsToWarm: number | null;
  /** For replacing every parked instance once. */
  refresh: number | null;
}

/** What `get cost` shows. */
export interface Cost {
  cluster: string;
  region: string;
  currency: string;
  monthly: number | null;
  /** The sum of the lines whose price is known. */
  monthlyAtLeast: number;
  lines: CostLine[];
  pools: PoolCost[];
  /** Why an amount is unknown, and what the amounts leave out. */
  notes: string[];
}

/** How a plan changes the monthly cost. */
export interface PlanCost {
  currency: string;
  monthlyChange: number | null;
  /** Only what changes. `count` and `monthly` are negative for what goes. */
  lines: CostLine[];
  notes: string[];
}

/** What `get scaleouts -o json` prints. */
export interface ScaleOutHistory {
  /** The start of the period, in ISO 8601. */
  since: string;
  /** The oldest first. */
  scaleOuts: ScaleOut[];
  /** For each group that scaled out. */
  groups: (ScaleOutSummary & {
    group: string;
    hasPool: boolean;
    /** The least `warmPool.minSize` with which each scale-out would have found a parked instance. */
    coveringPoolSize: number;
    refillSeconds: number;
    isRefillAssumed: boolean;
  })[];
  /** For the groups that have a pool, together. */
  summary: ScaleOutSummary;
  notices: string[];
}

export interface ScaleOut {
  group: string;
  instance: string;
  /** When the clock started, in ISO 8601. */
  at: string;
  timedFrom: 'request' | 'launch' | 'agent';
  start: 'warm' | 'cold';
  fromPool: boolean;
  outcome: 'ready' | 'pending' | 'never-ready' | 'unrecorded';
  secondsToReady?: number;
  /** In seconds. */
  steps: Partial<Record<'request' | 'launch' | 'boot' | 'prepare' | 'join' | 'network', number>>;
  /** What it still had to fetch. The instance wrote this, so escape it for where it is shown. */
  missing?: string[];
  secondsToFetch?: number;
  /** Why Auto Scaling gave up the launch. */
  reason?: string;
}

export interface ScaleOutSummary {
  /** The sum of the next three. */
  count: number;
  warm: number;
  cold: number;
  neverReady: number;
  /** From 0 to 1. */
  hitRate: number | null;
  medianSeconds: number | null;
  p95Seconds: number | null;
}

export interface Change {
  action: 'create' | 'update' | 'delete';
  kind: string;
  name: string;
  /** The new values. An update holds only those that differ, and a removed one is null. */
  fields: Record<string, unknown>;
  before: Record<string, unknown>;
}

/** What a plan means for the instances of an existing group. Each field has the worst that happens to any of them. */
export interface Impact {
  group: string;
  serving: 'none' | 'replace' | 'terminate';
  parked: 'none' | 'refresh' | 'replace' | 'terminate';
  /** For people to read. They hold no sensitive value. */
  reasons: string[];
}

/** What `-o json` prints. */
export interface Plan {
  changes: Change[];
  notices: string[];
  /** An entry for each existing group that the plan touches. */
  impact: Impact[];
  /** Present where a plan against AWS changes something that has a price. */
  cost?: PlanCost;
}

/** Later releases may add types. */
export type KwarmEvent =
  | { type: 'change-started' | 'change-done'; change: Change }
  | { type: 'change-failed'; change: Change; error: unknown }
  | { type: 'notice' | 'progress'; message: string };

export interface FileOptions {
  /** Files, or folders of them. */
  files: string[];
}

export interface PreviewOptions extends FileOptions {
  /** Manifests to take as applied. Default: an empty account. */
  from?: string[];
}

export interface ClusterOptions {
  /** May be left out where the files name the cluster, or the state store holds only one. */
  name?: string;
  /** `s3://…`, `file://…` or a path. Default: `.kwarm/state` in the user's home. */
  state?: string;
  /** Once it aborts, the changes under way finish, no more begin, and the call rejects with its reason. */
  signal?: AbortSignal;
  /**
   * If it throws or rejects, the call stops as for `signal`, and rejects with that error. The work does not wait for a
   * promise that it gives, but the call's result does.
   */
  onEvent?: (event: KwarmEvent) => unknown;
}

export interface ScaleOutOptions extends ClusterOptions {
  /** How far back to look, in milliseconds. Default: seven days. */
  since?: number;
}

export interface PlanOptions extends ClusterOptions {
  /** Files, or folders of them, to plan over the stored manifests. `plan` stores nothing; `apply` stores them once approved. */
  files?: string[];
  /** With `files`: delete the stored groups that they lack. */
  prune?: boolean;
  /** Does not check new images and artifacts, or the quotas, zones and reservations of new launches. */
  skipChecks?: boolean;
}

export interface ApplyOptions extends PlanOptions {
  /** How long to wait for another writer that is alive, in milliseconds. Default: not at all. */
  lockTimeout?: number;
  /** Terminate the nodes that the update takes away without draining them. */
  cloudOnly?: boolean;
  /** How long the drain of one node may take, in milliseconds. Default: 15 minutes. */
  drainTimeout?: number;
  /** Sees the very plan that is to be applied, under the lock. Unless it gives true, nothing is changed. */
  approve?: (plan: Plan) => boolean | Promise<boolean>;
}

export interface ApplyResult extends Plan {
  /** False if `approve` turned the plan down. */
  applied: boolean;
}

export interface RefreshOptions extends ClusterOptions {
  /** Default: every group that has a pool. */
  groups?: string[];
  /** Only list the instances. */
  dryRun?: boolean;
  /** How long to wait for another writer that is alive, in milliseconds. Default: not at all. */
  lockTimeout?: number;
  /** How long to wait for a new instance that makes no progress, in milliseconds. Default: 15 minutes. */
  validationTimeout?: number;
}

export interface RefreshResult {
  /** Those that were due when the call began. */
  instances: { group: string; id: string; state: string; zone: string; reason: string }[];
}
