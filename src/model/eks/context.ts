import type { EksCluster } from '../../api/resolved/eks/cluster.js';
import type { Facts, ModelContext } from '../context.js';

export interface EksModelContext extends ModelContext<EksCluster> {
  facts: EksFacts;
}

/** What is looked up only for a cluster that EKS runs. */
export interface EksFacts extends Facts {
  /** The user's own roles that get their access entry from kwarm, also those that only older instances still have. */
  entryRoles: RoleIdentity[];
  /** Whether instances have kwarm's role, which they need until they are rolled, whatever their group asks for now. */
  isRoleInUse: boolean;
}

export interface RoleIdentity {
  name: string;
  arn: string;
  /** IAM's unique id, which differs for a role that was made again under the same name. */
  id: string;
}
