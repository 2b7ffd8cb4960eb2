import type { Finding } from '../../api/finding.js';
import type { ClusterRecord, ImmutableFields } from '../../api/formats/cluster-record.js';
import type { Cluster } from '../../api/manifest.js';
import type { ResolvedCluster } from '../../api/resolved/cluster.js';
import type { ResolvedManifests } from '../../api/resolved/resolve.js';
import type { Role } from '../../api/settings/group.js';
import type { Statement } from '../../api/statements.js';
import type { Cloud } from '../../aws/cloud.js';
import type { Plan } from '../../engine/plan.js';
import type { Outputs } from '../../engine/resource.js';
import type { AwsTask, ModelContext, Facts } from '../../model/context.js';
import type { ClusterState } from '../../state/cluster-state.js';
import type { Connection } from '../connect.js';
import type { GroupPlan } from './impact/group-plan.js';
import type { Observed } from './observed.js';

/**
 * The part of planning that depends on who runs the control plane. `C` is that kind's resolved cluster, `B` its
 * model context, which `observe` or `preview` completes with its own facts, and `F` what the record holds of it.
 */
export interface Planner<
  C extends ResolvedCluster = ResolvedCluster,
  B extends ModelContext<C> = ModelContext<C>,
  F extends ImmutableFields = ImmutableFields,
> {
  /** What the cluster is bound to once it has been applied. */
  commitments(cluster: C, configBase: string): F;
  /** Adds to the recorded ones what an earlier kwarm did not record. */
  recallCommitments?(state: ClusterState, applied: F, wanted: F): Promise<F>;
  /** Both sides are of this kind, and `configBase` has been compared. */
  checkCommitments(cluster: Cluster, applied: F, wanted: F): Iterable<Finding>;
  /** Resolves the manifests again, with what AWS says of a control plane that is not kwarm's. */
  describe(manifests: ResolvedManifests<C>, clients: DescribeClients): Promise<ResolvedManifests<C>>;
  lookUpNetwork(cluster: C, cloud: Cloud): Promise<NetworkLookup>;
  /** Follows the shared lookups, and refuses a change that the running control plane cannot take. */
  observe(observed: Observed<ModelContext<C>>, connection: Connection, record: ClusterRecord): Promise<Observed<B>>;
  /** The same without AWS. Without `applied`, the account is taken as empty. */
  preview(wanted: ModelContext<C>, applied?: ModelContext<C>): { modelContext: B; notices: string[] };
  /** What should exist on AWS. */
  model(modelContext: B): AwsTask[];
  permissions(modelContext: ModelContext<C>, role: Role): Statement[];
  /** What a role needs besides, for which kwarm makes managed policies, by the add-on's name. */
  addonPolicies?(modelContext: ModelContext<C>, role: Role): Map<string, Statement[]>;
  /** The ARNs of the managed policies that a role needs besides. */
  managedPolicies?(modelContext: ModelContext<C>): string[];
  /** The reasons for a change to a group that lie with the control plane, and not with the manifests. */
  explain?: (group: GroupPlan) => string[];
  /** What is left for the user to do. */
  notices(plan: Plan<Cloud>, modelContext: B): string[];
  /** What only the apply could add to those. */
  noticesAfter(plan: Plan<Cloud>, modelContext: B, outputs: Map<string, Outputs>): string[];
}

export type DescribeClients = Pick<Cloud, 'ec2' | 'eks'>;

export interface NetworkLookup {
  facts: Pick<Facts, 'vpcRanges' | 'subnetRanges' | 'internetGateway' | 'addresses'>;
  findings: Finding[];
}
