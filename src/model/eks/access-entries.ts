import type { Cloud } from '../../aws/cloud.js';
import { eksAccessEntry, NODE_ENTRY_TYPE } from '../../aws/eks/access-entry.js';
import { type Reader, task } from '../../engine/task.js';
import type { AwsTask } from '../context.js';
import { buildTags } from '../tags.js';
import type { EksModelContext, RoleIdentity } from './context.js';

/** The entry of the role that kwarm makes. */
export function modelRoleEntry(context: EksModelContext, role: AwsTask): AwsTask {
  return modelEntry(context, role.name, (read) => ({ arn: read.output(role, 'arn'), id: read.output(role, 'roleId') }));
}

/** The entries of the user's own roles, but for those that have one from someone else. */
export function modelProfileEntries(context: EksModelContext): AwsTask[] {
  return context.facts.entryRoles.map((role) => modelEntry(context, role.name, () => role));
}

function modelEntry(
  context: EksModelContext,
  name: string,
  readRole: (read: Reader<Cloud>) => Omit<RoleIdentity, 'name'>,
): AwsTask {
  return task(eksAccessEntry, name, (read) => {
    const { arn, id } = readRole(read);
    return { PrincipalARN: arn, RoleID: id, Type: NODE_ENTRY_TYPE, Tags: buildTags(context, name) };
  });
}
