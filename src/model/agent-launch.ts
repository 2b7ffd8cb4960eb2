import type { EgressProxyConfig } from '../api/formats/egress-proxy-config.js';
import type { NodeConfig } from '../api/formats/node-config.js';
import { TAGS } from '../api/names.js';
import { formatDocuments } from '../api/reading/document.js';
import type { NodeGroup } from '../api/resolved/group.js';
import { nodejsFile } from '../assets/catalog/files.js';
import type { Cloud } from '../aws/cloud.js';
import { BUNDLE_TAGS, type Program } from '../aws/s3/bundle.js';
import { managedFile, NODE_CONFIG_TAG, formatNodeConfigName } from '../aws/s3/managed-file.js';
import type { Tags } from '../aws/tags.js';
import { type Reader, task } from '../engine/task.js';
import { UNKNOWN } from '../engine/values.js';
import type { ConfigBase } from './config-base.js';
import type { AwsTask, ModelContext } from './context.js';
import type { Bootstrap } from './foundation.js';
import { modelContent } from './group/content.js';
import { nodeConfigFolder } from './names.js';
import { hashIdentity } from './node-config/identity.js';
import { renderUserData } from './user-data/user-data.js';

/** What a kind of control plane decides about the agent of one group. */
export interface AgentLaunch {
  agent: Program;
  configBase: ConfigBase;
  /** Those of kwarm's role, which a group with a profile of its own does without. */
  policies: AwsTask[];
  buildConfig(read: Reader<Cloud>): NodeConfig;
  /** For the machine image's units, by path. */
  dropIns?: Record<string, string>;
  buildProxy?(read: Reader<Cloud>): EgressProxyConfig | undefined;
}

/** Publishes the group's content and node config, and gives the script that starts the agent with them. */
export function modelAgentLaunch(context: ModelContext, group: NodeGroup, launch: AgentLaunch): Bootstrap {
  const { cluster, facts, assets } = context;
  const { role, customProfile } = group;
  const { agent, configBase } = launch;
  const Location = `${nodeConfigFolder(role)}/${group.name}`;
  const content = modelContent(context, group, configBase, customProfile ? [] : launch.policies);
  // After the content, or a new instance would follow the old content and drop what it was launched with.
  const config = task(
    managedFile,
    formatNodeConfigName(group.name),
    (read) => ({ Location, Contents: formatDocuments([launch.buildConfig(read)]) }),
    [configBase.bucket, ...configBase.secrets, content],
  );
  const node = { amd64: assets.download(nodejsFile('amd64')), arm64: assets.download(nodejsFile('arm64')) };

  return (read) => {
    const [configKey, agentKey] = [read.output(config, 'id'), read.output(configBase.bundles[agent], 'id')];
    const tags: Tags = { [NODE_CONFIG_TAG]: configKey, [BUNDLE_TAGS.agent]: agentKey };
    if (content) tags[TAGS.nodeIdentity] = hashIdentity(launch.buildConfig(read));
    if (role === 'ControlPlane') tags[BUNDLE_TAGS.controller] = read.output(configBase.bundles.controller, 'id');
    else if (customProfile) tags[TAGS.iamRole] = facts.profileRoles.get(customProfile) ?? UNKNOWN;
    const script = renderUserData({
      region: cluster.region,
      configBase: facts.configBase,
      group: group.name,
      autoScalingGroup: group.autoScalingGroup,
      node,
      agent: { url: `${facts.configBase}/${agentKey}`, sha256: facts.bundles[agent] },
      config: { url: `${facts.configBase}/${configKey}`, sha256: read.output(config, 'sha256') },
      proxy: launch.buildProxy?.(read),
      awaitsOtherParts: group.additionalUserData.length > 0,
      dropIns: launch.dropIns,
    });
    return { script, tags };
  };
}
