import { fieldError } from '../../api/finding.js';
import { POOL_FOLDERS, REPORT_FOLDERS, reportKey, REPORTS_FOLDER } from '../../api/names.js';
import { throwOnErrors } from '../../api/reading/document.js';
import { type Role, roleSlug } from '../../api/settings/group.js';
import { permit, type Statement } from '../../api/statements.js';
import { withoutTrailingSlash } from '../../api/values/mirror.js';
import { NODE_FOLDER } from '../../aws/collect-garbage.js';
import { BUNDLE_FOLDER } from '../../aws/s3/bundle.js';
import type { ModelContext } from '../context.js';
import { nodeConfigFolder } from '../names.js';
import { artifactPermissions } from './artifact-permissions.js';
import { compactStatements } from './compact.js';
import { denyContentWrites, denyPrivateObjects, denyReportReads } from './denials.js';
import { launchHookPermissions } from './hook-permissions.js';
import { configArn, MAX_INLINE_CHARACTERS, permitListing, buildPolicy, policySize, s3Arn } from './policy.js';
import { pullPermissions } from './pull-permissions.js';

/** `any-folder` is the short form, for a policy that has no room for the other. */
type ReportScope = 'each-folder' | 'any-folder';

const FOLLOWED_FOLDERS = [POOL_FOLDERS.content, POOL_FOLDERS.workloads];

/** What the agent needs on an instance of this role, and `more`, which the kind of control plane adds. */
export function instancePermissions(context: ModelContext, role: Role, more: Statement[]): Statement[] {
  const fillsCaches = fillsEcrCaches(context, role, more);
  const build = (reports: ReportScope): Statement[] =>
    compactStatements([...agentPermissions(context, role, fillsCaches, reports), ...more]);
  // With a wildcard a worker could write any number of objects, so it gets one only where its policy has no room.
  const exact = role === 'Node' ? build('each-folder') : undefined;
  const statements = exact && fitsInline(exact) ? exact : build('any-folder');
  const size = policySize(buildPolicy(statements));
  if (size > MAX_INLINE_CHARACTERS) {
    const hasArtifacts = context.groups.some(({ warmPool }) => warmPool?.artifacts.length);
    const message = `the policy of the ${roleSlug(role)} role would have ${size} characters, and IAM takes ${MAX_INLINE_CHARACTERS}; a fileRepository would stand for all s3:// charts in it, and a containerRegistry with a path, or iam.allowContainerRegistry: true, for all ECR repositories${hasArtifacts ? ', and one s3:// prefix for the artifacts under it' : ''}`;
    throwOnErrors([fieldError(context.cluster.manifest, 'assets', message)]);
  }
  return statements;
}

/** False only where the role reads every repository anyway, and has no room to name those that it may create. */
export function fillsEcrCaches(context: ModelContext, role: Role, more: Statement[]): boolean {
  if (!context.cluster.iam.allowContainerRegistry) return true;
  return fitsInline(compactStatements([...agentPermissions(context, role, true, 'any-folder'), ...more]));
}

function fitsInline(statements: Statement[]): boolean {
  return policySize(buildPolicy(statements)) <= MAX_INLINE_CHARACTERS;
}

function agentPermissions(context: ModelContext, role: Role, fillsCaches: boolean, reports: ReportScope): Statement[] {
  return [
    downloadPermission(context, role),
    ...pullPermissions(context, role, fillsCaches),
    reportPermission(context, reports),
    // A bucket may be encrypted with a customer's key. This opens no object that the other statements do not.
    permit(['kms:Decrypt', 'kms:GenerateDataKey'], '*', { StringLike: { 'kms:ViaService': 's3.*.amazonaws.com' } }),
    // AWS cannot narrow these to a resource.
    permit(['autoscaling:DescribeAutoScalingInstances', 'autoscaling:DescribeLifecycleHooks'], '*'),
    ...(role === 'Node' ? workerPermissions(context) : []),
  ];
}

function workerPermissions(context: ModelContext): Statement[] {
  return [
    ...launchHookPermissions(context),
    ...artifactPermissions(context),
    // To tell content that is missing from content that it may not read.
    permitListing(context, FOLLOWED_FOLDERS),
    denyPrivateObjects(context, 'worker'),
    denyContentWrites(context),
    denyReportReads(context),
  ];
}

function downloadPermission(context: ModelContext, role: Role): Statement {
  const { fileRepository } = context.cluster.assets;
  // The controller reads the workers' node configs too.
  const readable =
    role === 'Node'
      ? [BUNDLE_FOLDER, nodeConfigFolder(role), ...FOLLOWED_FOLDERS].map((folder) => `${folder}/`)
      : [NODE_FOLDER];
  const folders = readable.map((folder) => configArn(context, `${folder}*`));
  if (fileRepository?.startsWith('s3://')) folders.push(s3Arn(context, `${withoutTrailingSlash(fileRepository)}/*`));
  return permit(['s3:GetObject'], folders);
}

function reportPermission(context: ModelContext, scope: ReportScope): Statement {
  const userId = '${aws:userid}';
  const keys =
    scope === 'each-folder'
      ? REPORT_FOLDERS.map((folder) => reportKey(folder, userId))
      : [`${REPORTS_FOLDER}/*/${userId}.*`];
  return permit(
    ['s3:PutObject'],
    keys.map((key) => configArn(context, key)),
  );
}
