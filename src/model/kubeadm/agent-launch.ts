import type { KubeadmNodeConfig } from '../../api/formats/node-config.js';
import { TAGS } from '../../api/names.js';
import { formatDocuments } from '../../api/reading/document.js';
import type { NodeGroup } from '../../api/resolved/group.js';
import { nodejsFile } from '../../assets/catalog/files.js';
import type { Cloud } from '../../aws/cloud.js';
import { BUNDLE_TAGS } from '../../aws/s3/bundle.js';
import { managedFile, NODE_CONFIG_TAG, formatNodeConfigName } from '../../aws/s3/managed-file.js';
import type { Tags } from '../../aws/tags.js';
import { type Reader, task } from '../../engine/task.js';
import { UNKNOWN } from '../../engine/values.js';
import type { Bootstrap } from '../foundation.js';
import { modelContent } from '../group/content.js';
import { nodeConfigFolder } from '../names.js';
import { hashIdentity } from '../node-config/identity.js';
import { renderUserData } from '../user-data/user-data.js';
import type { KubeadmModelContext } from './context.js';
import { egressProxyConfig } from './egress-proxy.js';
import type { Infrastructure } from './infrastructure.js';
import { buildNodeConfig } from './node-config/node-config.js';

export function modelAgentLaunch(
  context: KubeadmModelContext,
  infrastructure: Infrastructure,
  group: NodeGroup,
): Bootstrap {
  const { cluster, facts, assets } = context;
  const { role, customProfile } = group;
  const agent = role === 'Node' ? 'agent' : 'control-plane-agent';
  const Location = `${nodeConfigFolder(role)}/${group.name}`;
  const { bucket, secrets, identities } = infrastructure;
  const policies = customProfile ? [] : identities[role].policies;
  const content = modelContent(context, group, infrastructure, policies);
  const buildConfig = (read: Reader<Cloud>): KubeadmNodeConfig =>
    buildNodeConfig(context, group, infrastructure.readOutputs(read));
  // After the content, or a new instance would follow the old content and drop what it was launched with.
  const config = task(
    managedFile,
    formatNodeConfigName(group.name),
    (read) => ({ Location, Contents: formatDocuments([buildConfig(read)]) }),
    [bucket, ...secrets, content],
  );
  const node = { amd64: assets.download(nodejsFile('amd64')), arm64: assets.download(nodejsFile('arm64')) };

  return (read) => {
    const [configKey, agentKey] = [read.output(config, 'id'), read.output(infrastructure.bundles[agent], 'id')];
    const tags: Tags = { [NODE_CONFIG_TAG]: configKey, [BUNDLE_TAGS.agent]: agentKey };
    if (content) tags[TAGS.nodeIdentity] = hashIdentity(buildConfig(read));
    if (role === 'ControlPlane') tags[BUNDLE_TAGS.controller] = read.output(infrastructure.bundles.controller, 'id');
    else if (customProfile) tags[TAGS.iamRole] = facts.profileRoles.get(customProfile) ?? UNKNOWN;
    const script = renderUserData({
      region: cluster.region,
      node,
      agent: { url: `${facts.configBase}/${agentKey}`, sha256: facts.bundles[agent] },
      config: { url: `${facts.configBase}/${configKey}`, sha256: read.output(config, 'sha256') },
      proxy: egressProxyConfig(context, infrastructure.readOutputs(read)),
      awaitsOtherParts: group.additionalUserData.length > 0,
    });
    return { script, tags };
  };
}
