import { X509Certificate } from 'node:crypto';
import type { Cloud } from '../../../aws/cloud.js';
import type { Plan } from '../../../engine/plan.js';
import type { Fields } from '../../../engine/resource.js';
import type { EksModelContext } from '../../../model/eks/context.js';
import { type GroupPlan, splitPlanByGroup } from '../impact/group-plan.js';

/** EKS changes the control plane without any change to the manifests, so a plan says what has happened. */

interface Difference {
  before: string;
  after: string;
}

const ROLL = 'run `kwarm rolling-update cluster --yes`';

export function listControlPlaneChanges(group: GroupPlan): string[] {
  const release = diffRelease(group);
  return [
    ...(release ? [`Kubernetes: ${release.before} -> ${release.after}`] : []),
    ...(diffAuthority(group) ? ["the cluster's certificate authority has changed"] : []),
  ];
}

/** What the user must do about those changes, and by when. */
export function controlPlaneNotices(plan: Plan<Cloud>, { cluster }: EksModelContext): string[] {
  const { eksName, kubernetesVersion } = cluster;
  const notices = splitPlanByGroup(plan).flatMap((group) => {
    const [release, authority] = [diffRelease(group), diffAuthority(group)];
    const upgrade = `${eksName} now runs Kubernetes ${kubernetesVersion}. Nodes keep their older kubelet until they are replaced. After this update, and before the cluster's next upgrade, ${ROLL}.`;
    return [
      ...(release?.after === kubernetesVersion ? [upgrade] : []),
      ...(authority ? [describeRotation(eksName, authority)] : []),
    ];
  });
  return [...new Set(notices)];
}

function describeRotation(eksName: string, { before, after }: Difference): string {
  const [trusted, current] = [splitBundle(before), splitBundle(after)];
  const kept = current.find((certificate) => trusted.includes(certificate));
  if (!kept)
    return `${eksName} has a certificate authority that no instance of these groups trusts, so their nodes are cut off and cannot be drained. Apply this update now, and ${ROLL} with --cloudonly.`;
  if (current.every((certificate) => trusted.includes(certificate)))
    return `${eksName} has dropped a certificate authority that it no longer uses. The nodes go on working, and their roll can wait.`;
  const expiry = new Date(new X509Certificate(kept).validTo).toISOString().slice(0, 10);
  return `${eksName} is rotating its certificate authority. Apply this update and ${ROLL} before the new one is activated, which cuts off every instance that lacks it, parked ones too. EKS activates it about six months before the old one expires on ${expiry}, and the cluster's owner can do so at any time.`;
}

function splitBundle(base64: string): string[] {
  const pem = Buffer.from(base64, 'base64').toString();
  return pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}

/** The parameter of an EKS-optimised image names its release. */
function diffRelease(group: GroupPlan): Difference | undefined {
  return diffTemplates(group, 'Image', /\/eks\/optimized-ami\/(1\.\d+)\//);
}

/** kwarm's NodeConfig comes before the user's parts, which might hold such a line too. */
function diffAuthority(group: GroupPlan): Difference | undefined {
  return diffTemplates(group, 'UserData', /^ +certificateAuthority: ([\w+/=]+)$/m);
}

function diffTemplates({ template }: GroupPlan, field: string, pattern: RegExp): Difference | undefined {
  const extract = (fields?: Fields): string | undefined => pattern.exec(String(fields?.[field]))?.[1];
  const [before, after] = [extract(template.before), extract(template.after)];
  return before && after && before !== after ? { before, after } : undefined;
}
