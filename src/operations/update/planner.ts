import type { Finding } from '../../api/finding.js';
import type { ClusterRecord, ImmutableFields } from '../../api/formats/cluster-record.js';
import type { ResolvedCluster } from '../../api/resolved/cluster.js';
import type { ResolvedManifests } from '../../api/resolved/resolve.js';
import type { Role } from '../../api/settings/group.js';
import type { Cloud } from '../../aws/cloud.js';
import type { Plan } from '../../engine/plan.js';
import type { Outputs } from '../../engine/resource.js';
import type { AwsTask, ModelContext, Facts } from '../../model/context.js';
import type { Statement } from '../../model/iam/policy.js';
import type { Connection } from '../connect.js';
import type { Observed } from './observed.js';

/**
 * The part of planning that depends on who runs the control plane. `C` is that kind's resolved cluster, and `B` its
 * model context, which `observe` or `preview` completes with its own facts.
 */
export interface Planner<C extends ResolvedCluster = ResolvedCluster, B extends ModelContext<C> = ModelContext<C>> {
  /** What the cluster is bound to once it has been applied. */
  commitments(cluster: C, configBase: string): ImmutableFields;
  /** Resolves the manifests again, with what AWS says of a control plane that is not kwarm's. */
  describe(manifests: ResolvedManifests<C>, cloud: Cloud): Promise<ResolvedManifests<C>>;
  lookUpNetwork(cluster: C, cloud: Cloud): Promise<NetworkLookup>;
  /** Follows the shared lookups, and refuses a change that the running control plane cannot take. */
  observe(observed: Observed<ModelContext<C>>, connection: Connection, record: ClusterRecord): Promise<Observed<B>>;
  /** The same without AWS. Without `applied`, the account is taken as empty. */
  preview(wanted: ModelContext<C>, applied?: ModelContext<C>): { modelContext: B; notices: string[] };
  /** What should exist on AWS. */
  model(modelContext: B): AwsTask[];
  permissions(modelContext: ModelContext<C>, role: Role): Statement[];
  /** What is left for the user to do. */
  notices(plan: Plan<Cloud>, modelContext: B): string[];
  /** What only the apply could add to those. */
  noticesAfter(plan: Plan<Cloud>, modelContext: B, outputs: Map<string, Outputs>): string[];
}

export interface NetworkLookup {
  facts: Pick<Facts, 'vpcRanges' | 'internetGateway' | 'addresses'>;
  findings: Finding[];
}
