import { stat } from 'node:fs/promises';
import { ignoreErrno } from '../../../clients/errno.js';
import type { Host } from '../../host.js';
import { type LogSection, readUnitLog } from '../../logs/collect.js';
import { CONTROLLER_UNIT } from './controller.js';

const STATIC_PODS = ['kube-scheduler', 'kube-controller-manager', 'kube-apiserver', 'etcd'];
const POD_LOGS = '/var/log/pods';
const CONTROLLER_LINES = 60;
const POD_LINES = 20;

/** The controller's last lines and, until this member serves, those of its static pods. */
export async function readControlPlaneLogs(host: Host, isJoining: boolean, signal: AbortSignal): Promise<LogSection[]> {
  const sections = [await readUnitLog(host, CONTROLLER_UNIT, CONTROLLER_LINES, signal)];
  for (const name of isJoining ? STATIC_PODS : []) sections.push(...(await readPodLogs(host, name, signal)));
  return sections;
}

/** Of the last two runs, since the latest may have only just begun, and the one before says why it died. */
async function readPodLogs(host: Host, name: string, signal: AbortSignal): Promise<LogSection[]> {
  const runs: { path: string; file: string; modified: number }[] = [];
  for (const pod of await host.list(POD_LOGS)) {
    if (!pod.startsWith(`kube-system_${name}-`)) continue;
    for (const file of await host.list(`${POD_LOGS}/${pod}/${name}`)) {
      const path = host.path(`${POD_LOGS}/${pod}/${name}/${file}`);
      const stats = file.endsWith('.log') ? await ignoreErrno(stat(path), 'ENOENT') : undefined;
      if (stats) runs.push({ path, file, modified: stats.mtimeMs });
    }
  }
  const sections: LogSection[] = [];
  for (const { path, file } of runs.sort((a, b) => a.modified - b.modified).slice(-2)) {
    // kubelet may have removed the file by now.
    const tail = await host.run('tail', ['--lines', String(POD_LINES), path], signal).catch(() => '');
    // The API server's stdout may be its audit log, with the bodies of Secrets.
    const lines = tail.split('\n').flatMap((line) => /^\S+ stderr [FP] (.*)/.exec(line)?.[1] ?? []);
    sections.push({ name: `${name}, run ${parseInt(file) + 1}`, text: lines.join('\n') });
  }
  return sections;
}
