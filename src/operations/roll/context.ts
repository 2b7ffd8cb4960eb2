import type { GroupRoll } from '../../api/formats/roll-record.js';
import type { Manifests } from '../../api/manifest.js';
import type { GroupRole } from '../../api/settings/group.js';
import { readGroupWithInstances } from '../../aws/autoscaling/instances.js';
import type { Cloud } from '../../aws/cloud.js';
import type { Kube } from '../../kube/client.js';
import type { Drainer } from '../../kube/drainer.js';
import type { Tenancy } from '../../kube/tenancy.js';
import { type GroupInstance, isStandbyOrDetached } from '../../pool/instance.js';
import type { ClusterState } from '../../state/cluster-state.js';
import type { ControlPlane } from '../access/control-plane.js';
import type { ClusterOptions } from '../options.js';

/** Durations are in milliseconds. */
export interface RollSettings {
  /** Leave Kubernetes out of it: no drain, and no check but AWS's and the agents'. */
  cloudOnly: boolean;
  deleteUnmanagedPods: boolean;
  drainTimeout: number;
  postDrainDelay: number;
  validationTimeout: number;
  validateCount: number;
  controlPlaneInterval: number;
  nodeInterval: number;
  bastionInterval: number;
  failOnDrainError: boolean;
  failOnValidateError: boolean;
  /** Asked before each instance in service is replaced. False ends the roll. */
  confirm?: (instanceId: string) => Promise<boolean>;
}

export const DEFAULT_ROLL_SETTINGS: RollSettings = {
  cloudOnly: false,
  deleteUnmanagedPods: false,
  drainTimeout: 900_000,
  postDrainDelay: 5000,
  validationTimeout: 900_000,
  validateCount: 2,
  controlPlaneInterval: 15_000,
  nodeInterval: 15_000,
  bastionInterval: 15_000,
  failOnDrainError: true,
  failOnValidateError: true,
};

/** What a roll works with outside Kubernetes. */
export interface RollContext {
  readonly cloud: Cloud;
  readonly controlPlane: ControlPlane;
  readonly state: ClusterState;
  readonly manifests: Manifests;
  readonly settings: RollSettings;
  readonly signal: AbortSignal;
  readonly reportProgress: (message: string) => void;
}

/**
 * How a roll reaches Nodes. An update goes through the controller where the API is out of reach. There is no way under
 * `cloudOnly`, and none is needed for bastions or before the control plane has first run.
 */
export type NodeAccess = { via: 'api'; kube: Kube } | { via: 'controller'; drainer: Drainer } | { via: 'none' };

/** Every function that touches Nodes takes a session, so it cannot run before access to them is decided. */
export interface RollSession extends RollContext {
  readonly access: NodeAccess;
}

export function createRollContext(
  cluster: Pick<RollContext, 'cloud' | 'controlPlane' | 'state' | 'manifests'>,
  settings: Partial<RollSettings> | undefined,
  { signal = new AbortController().signal, onEvent }: ClusterOptions,
): RollContext {
  const reportProgress = (message: string): void => onEvent?.({ type: 'progress', message });
  return { ...cluster, settings: { ...DEFAULT_ROLL_SETTINGS, ...settings }, signal, reportProgress };
}

export function startSession(context: RollContext, access: NodeAccess): RollSession {
  return { ...context, access };
}

export function getTenancy({ controlPlane, cloud }: RollContext): Tenancy {
  return controlPlane.getTenancy(cloud);
}

/** What a roll does to one group. */
export interface GroupRollPlan {
  /** The manifest's name. */
  name: string;
  autoScalingGroup: string;
  role: GroupRole;
  /** The instances to replace, each with the reason. */
  instances: (GroupInstance & { zone: string; reason: string })[];
  /**
   * Parked instances that only lack content. One that enters service meanwhile stays. Absent without a pool, and where
   * content is no reason to replace.
   */
  outdated?: GroupRollPlan['instances'];
  /** The instances are replaced even if they are up to date. */
  forced?: boolean;
  /** The progress of an unfinished earlier run, if this one resumes it. */
  begun?: GroupRoll;
  /** Why AWS could not replace the instances. */
  obstacle?: string;
  /** A sentence for each instance that would be replaced, if it were not on standby or detached. */
  skipped?: string[];
}

export function getInstanceIds({ instances }: { instances: { id: string }[] }): string[] {
  return instances.map(({ id }) => id);
}

/** The group as it is now, without the instances that are terminating, on standby or detached. */
export async function readGroup(
  { cloud }: RollContext,
  { autoScalingGroup }: GroupRollPlan,
): ReturnType<typeof readGroupWithInstances> {
  const { group, live, warm } = await readGroupWithInstances(cloud, autoScalingGroup);
  return { group, live: live.filter((instance) => !isStandbyOrDetached(instance)), warm };
}
