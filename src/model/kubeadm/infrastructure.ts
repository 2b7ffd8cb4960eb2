import { AUTHORITIES_KEY } from '../../api/names.js';
import type { GroupRole } from '../../api/settings/group.js';
import type { Cloud } from '../../aws/cloud.js';
import { encryptionConfig, ENCRYPTION_CONFIG_NAME } from '../../aws/s3/encryption-config.js';
import { keyset, KEYSET_NAME } from '../../aws/s3/keyset.js';
import { type Reader, task } from '../../engine/task.js';
import { type ConfigBase, modelConfigBase } from '../config-base.js';
import type { AwsTask } from '../context.js';
import { linkTo } from '../foundation.js';
import { type Identity, modelIdentity } from '../iam/identity.js';
import type { KubeadmModelContext, ApplyTimeOutputs } from './context.js';
import { modelAddonPolicies } from './iam/addon-permissions.js';
import { rolePermissions } from './iam/roles.js';
import { type ApiEndpoint, modelApiEndpoint } from './network/api-endpoint.js';
import { type Firewall, modelFirewall } from './network/firewall.js';
import { modelNetwork, type Network } from './network/network.js';
import { modelSsh, type Ssh } from './network/ssh.js';

/** What kwarm makes once for all of a cluster's groups. */
export interface Infrastructure extends ConfigBase {
  network: Network;
  firewall: Firewall;
  api: ApiEndpoint;
  ssh: Ssh;
  /** Each ends up in a plan only if a group uses it. */
  identities: Record<GroupRole, Identity>;
  encryption?: AwsTask;
  readOutputs(read: Reader<Cloud>): ApplyTimeOutputs;
}

export function modelInfrastructure(context: KubeadmModelContext): Infrastructure {
  const network = modelNetwork(context);
  const firewall = modelFirewall(context, network);
  const api = modelApiEndpoint(context, network, firewall);
  const configBase = modelConfigBase(context);
  const keys = { Location: AUTHORITIES_KEY, Certificate: context.facts.caCertificate };
  const authorities = task(keyset, KEYSET_NAME, () => keys, [configBase.bucket]);
  const { encryptionKeys: Keys } = context.facts;
  const encryption =
    Keys && task(encryptionConfig, ENCRYPTION_CONFIG_NAME, () => ({ Keys, UpToDate: true }), [configBase.bucket]);
  const identity = (role: GroupRole): Identity => {
    const own = modelIdentity(context, role, rolePermissions(context, role));
    const forAddons = role === 'Bastion' ? [] : modelAddonPolicies(context, role, own.role);
    return { ...own, policies: [...own.policies, ...forAddons] };
  };
  return {
    ...configBase,
    network,
    firewall,
    api,
    ssh: modelSsh(context, network, firewall),
    identities: { ControlPlane: identity('ControlPlane'), Node: identity('Node'), Bastion: identity('Bastion') },
    encryption,
    readOutputs: (read) => ({
      internalHost: read.output(api.internal, 'host'),
      publicHost: api.public && read.output(api.public, 'host'),
      readVpcId: () => linkTo(read, network.vpc).id,
      caCertificate: read.output(authorities, 'certificate'),
      controllerKey: read.output(configBase.bundles.controller, 'id'),
    }),
  };
}
