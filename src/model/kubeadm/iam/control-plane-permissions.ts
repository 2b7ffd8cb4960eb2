import { ETCD_KEYS } from '../../../api/formats/etcd-store.js';
import { AUTHORITIES_KEY, CONTROL_PLANE_FOLDERS, POOLS_FOLDER, REPORTS_FOLDER, TAGS } from '../../../api/names.js';
import type { KubeadmCluster } from '../../../api/resolved/kubeadm/cluster.js';
import { buildArn, clusterTagCondition, permit, type Statement } from '../../../api/statements.js';
import { roleSlug } from '../../../api/settings/group.js';
import type { ModelContext } from '../../context.js';
import { configArn, permitListing } from '../../iam/policy.js';

/** What a member needs: the authorities, its volume, and the folders under `configBase` of its agent and controller. */
export function controlPlanePermissions(context: ModelContext<KubeadmCluster>): Statement[] {
  const { etcd, drain } = CONTROL_PLANE_FOLDERS;
  const inFolders = (...folders: string[]): string[] => folders.map((folder) => configArn(context, `${folder}/*`));
  const ownVolumes = { ...clusterTagCondition(context), StringLike: { [`aws:ResourceTag/${TAGS.etcdMember}`]: '*' } };
  const ownInstances = clusterTagCondition(context, { [TAGS.role]: roleSlug('ControlPlane') });
  return [
    permit(
      ['s3:GetObject'],
      [AUTHORITIES_KEY, `${POOLS_FOLDER}/*`, `${REPORTS_FOLDER}/*.json`].map((key) => configArn(context, key)),
    ),
    permit(['s3:AbortMultipartUpload', 's3:GetObject', 's3:PutObject'], inFolders(etcd, drain)),
    permit(['s3:DeleteObject'], [configArn(context, `${ETCD_KEYS.snapshots}*`), ...inFolders(REPORTS_FOLDER)]),
    // The workloads' images and the refresh records. What an update publishes is YAML.
    permit(['s3:DeleteObject', 's3:PutObject'], configArn(context, `${POOLS_FOLDER}/*.json`)),
    permitListing(context, [etcd, POOLS_FOLDER, REPORTS_FOLDER]),
    permit(['ec2:DescribeInstances', 'ec2:DescribeVolumes'], '*'),
    permit(['ec2:AttachVolume'], buildArn(context, 'ec2', 'volume/*'), ownVolumes),
    permit(['ec2:AttachVolume'], buildArn(context, 'ec2', 'instance/*'), ownInstances),
    volumeKeyPermission(context),
  ];
}

/** EC2 uses a volume's key on behalf of whoever attaches it. The account's default key may be a customer's too. */
function volumeKeyPermission({ cluster }: ModelContext<KubeadmCluster>): Statement {
  const keys = cluster.etcd.members.map(({ volume }) => volume.kmsKeyId ?? '');
  return permit(
    ['kms:CreateGrant', 'kms:Decrypt', 'kms:DescribeKey', 'kms:GenerateDataKeyWithoutPlaintext', 'kms:ReEncrypt*'],
    keys.every((key) => /^arn:.*:key\//.test(key)) ? [...new Set(keys)] : '*',
    { StringEquals: { 'kms:ViaService': `ec2.${cluster.region}.amazonaws.com` } },
  );
}
