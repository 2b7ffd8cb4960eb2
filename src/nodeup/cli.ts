import { setMaxListeners } from 'node:events';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { errorMessage } from '../api/errors.js';
import type { NodeConfig } from '../api/formats/node-config.js';
import { proxyEnvironment } from '../api/settings/egress-proxy.js';
import { journal as log } from '../clients/journal.js';
import { reportCrash, runAgent } from './agent.js';
import { runFetch } from './artifacts/fetch/child.js';
import { FETCH_FLAG, type FetchRequest } from './artifacts/fetch/protocol.js';
import { READ_AHEAD_FLAG } from './artifacts/read-ahead.js';
import { assembleAgent, type RoleFactory } from './assemble.js';
import { mirrorLogin } from './images/mirror-logins.js';
import { instanceLogin } from './images/registry-logins.js';
import { answerKubelet, CREDENTIALS_FLAG } from './images/credential-provider.js';

const FLAGS = [CREDENTIALS_FLAG, FETCH_FLAG, READ_AHEAD_FLAG];

/** systemd runs the program as the agent. With a flag, kubelet runs it for a login, and the agent for an artifact. */
export async function runCli<C extends NodeConfig>(
  parseConfig: (text: string) => C,
  role: RoleFactory<C>,
): Promise<void> {
  // One signal serves many pulls and downloads at once.
  setMaxListeners(0);
  // The bootstrap script sets this for the agent alone. It would slow down the programs that the agent runs.
  delete process.env.MALLOC_MMAP_THRESHOLD_;
  const [nodejs, bundle, configPath, flag, argument = ''] = process.argv;
  try {
    // A mistyped flag must not start a second agent.
    if (!nodejs || !bundle || !configPath || (flag !== undefined && !FLAGS.includes(flag)))
      throw new Error(`Usage: node agent.mjs NODE_CONFIG [${FLAGS.join(' | ')}]`);
    const config = parseConfig(await readFile(configPath, 'utf8'));
    // Its clients read this, and the programs that it runs: apt, dnf, and kubeadm, which hands it to the static pods.
    Object.assign(process.env, proxyEnvironment(config.egressProxy));
    // Nothing aborts this. Every step survives a power cut, so SIGTERM may simply end the process.
    const { signal } = new AbortController();
    if (flag === CREDENTIALS_FLAG) {
      const logins = { login: instanceLogin(config), mirrorLogin: mirrorLogin(config) };
      const answer = await answerKubelet(await text(process.stdin), logins, signal);
      // kubelet waits for the exit, and a read from S3 may still be under way.
      process.stdout.write(answer, () => process.exit(0));
    } else if (flag === READ_AHEAD_FLAG) {
      const { runReadAhead } = await import('./artifacts/page-cache.js');
      await runReadAhead(process.argv.slice(4));
    } else if (flag === FETCH_FLAG) {
      const outcome = await runFetch(config, JSON.parse(argument) as FetchRequest, signal);
      process.stdout.write(JSON.stringify(outcome), () => process.exit(0));
    } else {
      log.info(`Starting for the group ${config.instanceGroup} of ${config.ClusterName}`);
      const agent = await assembleAgent(config, [nodejs, bundle, configPath], role, signal);
      process.on('uncaughtException', (error) => void reportCrash(agent, error).finally(() => process.exit(1)));
      await runAgent(agent);
    }
  } catch (error) {
    // With a flag, stdout is for the answer, and stderr is logged.
    if (flag) process.stderr.write(errorMessage(error));
    else log.error(errorMessage(error));
    process.exit(1);
  }
}
