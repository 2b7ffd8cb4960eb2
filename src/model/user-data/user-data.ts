import { posix } from 'node:path';
import type { RemoteFile } from '../../api/formats/addon-document.js';
import type { EgressProxyConfig } from '../../api/formats/egress-proxy-config.js';
import type { Architecture } from '../../api/names.js';
import { BOOTSTRAP, WRONG_CHECKSUM_STATUS } from './bootstrap.js';

export interface UserDataInput {
  region: string;
  /** These three are for reporting that the agent did not start, and abandoning the launch. */
  configBase: string;
  group: string;
  autoScalingGroup: string;
  /** A Node.js `.tar.gz` with one top folder. */
  node: Record<Architecture, RemoteFile>;
  agent: RemoteFile;
  config: RemoteFile;
  proxy?: EgressProxyConfig;
  /** Whether the user data has more parts, which must finish before the agent starts. */
  awaitsOtherParts?: boolean;
  /** Drop-ins for the machine image's units, by path. They are in force before the script ends. */
  dropIns?: Record<string, string>;
}

/**
 * The script that cloud-init runs once. It only installs a unit: without a hook, AWS may stop the instance at any
 * moment, and whatever user data has not done by then is never done.
 */
export function renderUserData(input: UserDataInput): string {
  const {
    region,
    configBase,
    group,
    autoScalingGroup,
    node,
    agent,
    config,
    proxy,
    awaitsOtherParts,
    dropIns = {},
  } = input;
  const downloads = { NODE_AMD64: node.amd64, NODE_ARM64: node.arm64, AGENT: agent, CONFIG: config };
  const settings = Object.entries(downloads).flatMap(([name, { url, sha256 }]) => [
    `${name}_URL=${quote(url)}`,
    `${name}_SHA256=${quote(sha256)}`,
  ]);
  // For curl. The agent takes its own from the node config.
  if (proxy) settings.push(`export {http,https}_proxy=${quote(proxy.url)} no_proxy=${quote(proxy.noProxy)}`);
  return `#!/bin/bash
set -euo pipefail
mkdir -p /opt/kwarm
${awaitsOtherParts ? `touch ${FIRST_BOOT}\n` : ''}
cat >/opt/kwarm/bootstrap.sh <<'END_OF_BOOTSTRAP'
REGION=${quote(region)}
CONFIG_BASE=${quote(configBase)}
GROUP=${quote(group)}
AUTO_SCALING_GROUP=${quote(autoScalingGroup)}
${settings.join('\n')}
${awaitsOtherParts ? AWAIT_CLOUD_INIT : ''}${BOOTSTRAP}END_OF_BOOTSTRAP

cat >/etc/systemd/system/kwarm-agent.service <<'END_OF_UNIT'
${UNIT}END_OF_UNIT

sync /opt/kwarm/bootstrap.sh /opt/kwarm /etc/systemd/system/kwarm-agent.service
${Object.entries(dropIns).map(formatDropIn).join('')}systemctl enable kwarm-agent.service
sync /etc/systemd/system /etc/systemd/system/multi-user.target.wants
systemctl start --no-block kwarm-agent.service
`;
}

/** Leaves out the two downloads that an instance's tags name too, so that the rest can be compared. */
export function withoutAgentAndConfig(userData: string): string {
  return userData.replace(/^AGENT_URL=.*\nAGENT_SHA256=.*\nCONFIG_URL=.*\nCONFIG_SHA256=.*\n/m, '');
}

/** It comes before `systemctl enable`, which makes systemd read its units again. */
function formatDropIn([path, text]: [string, string]): string {
  const folder = posix.dirname(path);
  return `mkdir -p ${folder}\ncat >${path} <<'END_OF_UNIT'\n${text}END_OF_UNIT\nsync ${path} ${folder}\n`;
}

const FIRST_BOOT = '/run/kwarm-first-boot';

// Not by After=cloud-final.service: that unit follows multi-user.target, which wants this one, and makes a cycle.
const AWAIT_CLOUD_INIT = `while [[ $# == 0 && -e ${FIRST_BOOT} && $(systemctl is-active cloud-final.service) == activating ]]; do sleep 1; done
`;

// Not after network-online.target: the agent waits for the network itself, and loads in the meantime.
const UNIT = `[Unit]
Description=kwarm node agent
After=network.target
StartLimitIntervalSec=0

[Service]
ExecStart=/bin/bash /opt/kwarm/bootstrap.sh
ExecStopPost=-/bin/bash /opt/kwarm/bootstrap.sh after_stop
TimeoutStopSec=90
SyslogIdentifier=kwarm-agent
Restart=always
RestartSec=3
RestartPreventExitStatus=${WRONG_CHECKSUM_STATUS}

[Install]
WantedBy=multi-user.target
`;

/**
 * One line of bash that yields exactly this text. No line break survives, so no value can end the here-document. It is
 * plain ASCII, or its MIME part would be encoded, and a comparison of versions would not find the node config's hash.
 */
function quote(text: string): string {
  const escape = (run: string): string =>
    Buffer.from(run)
      .toString('hex')
      .replaceAll(/../g, String.raw`\x$&`);
  return `'${text.replaceAll("'", String.raw`'\''`).replaceAll(/[^ -~]+/g, (run) => `'$'${escape(run)}''`)}'`;
}
