import { constants } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { AGENT_STARTED, CONSOLE_PREFIX } from '../../api/formats/instance-log.js';
import type { NodeConfig } from '../../api/formats/node-config.js';
import type { Log } from '../../clients/journal.js';
import type { AgentRole } from '../agent.js';
import type { Host } from '../host.js';
import { formatLog, readUnitLog } from './collect.js';
import type { Redact } from './secrets.js';
import { LogUploader, type LogUploaderOptions } from './uploader.js';

export interface LogOptions extends Pick<LogUploaderOptions, 'send' | 'clock' | 'log' | 'signal'> {
  role: Pick<AgentRole<NodeConfig>, 'join' | 'readLogs'>;
  loadRedactor: () => Promise<Redact>;
  host: Host;
}

const AGENT_LINES = 600;
const KUBELET_LINES = 40;
const CONSOLE_LINES = 10;

/** Starts uploading the instance's log. The `join` that it gives adds kubelet's lines to it until a join succeeds. */
export async function startLogUploads(
  options: LogOptions,
): Promise<{ logUploader: LogUploader; join: LogOptions['role']['join'] }> {
  const { role, host, clock, signal } = options;
  let isJoining = false;
  const logUploader = new LogUploader({
    ...options,
    async collect(hasNewLines) {
      // journald may not have read the last line yet.
      if (hasNewLines) await host.succeeds('journalctl', ['--sync'], signal);
      const sections = [
        await readUnitLog(host, 'kwarm-agent.service', AGENT_LINES, signal),
        ...(isJoining ? [await readUnitLog(host, 'kubelet.service', KUBELET_LINES, signal)] : []),
        ...((await role.readLogs?.(isJoining, signal)) ?? []),
      ];
      return formatLog(sections, await options.loadRedactor(), clock.date());
    },
    onUnsent: (text) => writeToConsole(host, text),
    isPolling: () => isJoining || role.readLogs !== undefined,
  });
  await host.write(AGENT_STARTED, '');
  logUploader.run().catch(() => undefined);
  return {
    logUploader,
    async join(stage) {
      isJoining = true;
      await role.join(stage);
      isJoining = false;
    },
  };
}

/** A log that calls `onLine` after each message. */
export function observeLog(log: Log, onLine: () => void): Log {
  const observe = (level: keyof Log) => (message: string) => {
    log[level](message);
    onLine();
  };
  return { info: observe('info'), warn: observe('warn'), error: observe('error') };
}

/** The agent's last lines, for EC2 to keep. A serial console is slow, and may be stuck. */
async function writeToConsole(host: Host, log: string): Promise<void> {
  const [own = ''] = log.split('\n==> ');
  const lines = own.trimEnd().split('\n').slice(1).slice(-CONSOLE_LINES);
  const flag = constants.O_WRONLY | constants.O_APPEND | constants.O_NOCTTY | constants.O_NONBLOCK;
  await writeFile(host.path('/dev/console'), lines.map((line) => `${CONSOLE_PREFIX}${line}\n`).join(''), { flag });
}
