import type { Instance } from '@aws-sdk/client-ec2';
import { KwarmError } from '../../api/errors.js';
import { LOG_RETENTION_DAYS, MAX_LOG_BYTES } from '../../api/formats/instance-log.js';
import { reportPrefix, TAGS } from '../../api/names.js';
import type { Cloud } from '../../aws/cloud.js';
import { buildOwnerFilter, isOwned, parseTags } from '../../aws/tags.js';
import { collect } from '../../clients/aws/paging.js';
import { DAY } from '../../clients/clock.js';
import { parseReportInstanceId, readReports } from '../../content/reports.js';
import type { ClusterOptions } from '../options.js';
import { connectToInspect } from '../pools/inspect.js';
import { readConsole } from './console.js';

/** Anything on the instance could have written the lines. */
export interface InstanceLog {
  instance: string;
  source: LogSource;
  /** When the copy was made, in ISO 8601. */
  copiedAt?: string;
  lines: string[];
}

/** The copy that the instance uploaded, or what EC2 has of its console. */
export type LogSource = 'upload' | 'console';

/** In place of kwarm's own lines, where user data never ran. */
const CONSOLE_LINES = 100;
const RETENTION_MS = LOG_RETENTION_DAYS * DAY;
const KEPT = `A log is kept for ${LOG_RETENTION_DAYS} days after its last line.`;
const LIST = '`kwarm get instances` lists them.';

/** `name` is an instance's id, or its Node's name. */
export async function getInstanceLog(name: string, source: LogSource, options: ClusterOptions): Promise<InstanceLog> {
  return readInstanceLog((await connectToInspect(options)).cloud, name, source);
}

/** An instance that has uploaded nothing has its console read instead. */
export async function readInstanceLog(cloud: Cloud, name: string, source: LogSource): Promise<InstanceLog> {
  const id = await resolveInstanceId(cloud, name.replace(/^nodes?\//, ''));
  if (source === 'console') return readWholeConsole(cloud, id);
  const uploaded = await readUpload(cloud, id);
  if (uploaded) return uploaded;

  const instance = await findOwnInstance(cloud, id);
  const report = (await readReports(cloud, new Set([id]))).get(id);
  if (report?.phase && !report.images)
    throw new KwarmError(
      `${id} has the agent of kwarm 0.1.0, which uploads no log. Those that replace it will, after \`kwarm update cluster --yes\`.`,
    );
  if (report?.bootedAt !== undefined && cloud.clock.date().getTime() - report.bootedAt > RETENTION_MS)
    throw expiredError(id);
  if (!instance && !report) throw new KwarmError(`The cluster has no instance ${id}, and no log of one. ${KEPT}`);
  if (parseTags(instance?.Tags)[TAGS.role] === 'bastion')
    throw new KwarmError(`${id} is a bastion, which runs no agent. --console shows its console.`);

  const output = instance && (await readConsole(cloud, id));
  if (!output)
    throw new KwarmError(
      `${id} has uploaded no log, and EC2 has no output from its console. If it is more than a few minutes old, ` +
        `check that it reaches S3 and STS, and that its role may write to ${cloud.configBase.url}/${reportPrefix('logs')}.`,
    );
  const lines = output.ownLines.length > 0 ? output.ownLines : output.lines.slice(-CONSOLE_LINES);
  return { instance: id, source: 'console', copiedAt: output.at?.toISOString(), lines };
}

/** On kwarm's own control plane a Node has its instance's id as its name, and on EKS its private DNS name. */
async function resolveInstanceId(cloud: Cloud, name: string): Promise<string> {
  const id = /^(i-[0-9a-f]+)(\.|$)/.exec(name)?.[1];
  if (id) return id;
  // A filter would take * and ? for wildcards.
  const isHostName = /^[a-z0-9.-]{1,253}$/.test(name);
  const filters = [...buildOwnerFilter(cloud), { Name: 'private-dns-name', Values: [name] }];
  const found = isHostName ? await findInstance(cloud, filters) : undefined;
  if (found?.InstanceId) return found.InstanceId;
  throw new KwarmError(
    `The cluster has no instance or Node ${JSON.stringify(name)}. One that is gone is known only by its id; ${LIST}`,
  );
}

async function readUpload({ configBase, clock }: Cloud, id: string): Promise<InstanceLog | undefined> {
  // The key starts with the id of the instance's role, which may have been made again since.
  const [object] = (await configBase.objects(reportPrefix('logs')))
    .filter(({ key }) => parseReportInstanceId(key) === id)
    .sort((a, b) => b.modified - a.modified);
  if (!object) return undefined;
  if (clock.date().getTime() - object.modified > RETENTION_MS) throw expiredError(id);
  if (object.size > MAX_LOG_BYTES)
    throw new KwarmError(
      `${configBase.url}/${object.key} has ${object.size} bytes, so kwarm's agent did not write it.`,
    );
  const stored = await configBase.read(object.key);
  const copiedAt = new Date(object.modified).toISOString();
  return stored && { instance: id, source: 'upload', copiedAt, lines: stored.text.trim().split('\n') };
}

async function readWholeConsole(cloud: Cloud, id: string): Promise<InstanceLog> {
  if (!(await findOwnInstance(cloud, id)))
    throw new KwarmError(
      `EC2 has no instance ${id}. It drops one, with its console, about an hour after its termination.`,
    );
  const output = await readConsole(cloud, id);
  if (!output) throw new KwarmError(`EC2 has no output from the console of ${id} yet.`);
  return { instance: id, source: 'console', copiedAt: output.at?.toISOString(), lines: output.lines };
}

/** Also one that was terminated lately. It throws if the instance is someone else's. */
async function findOwnInstance(cloud: Cloud, id: string): Promise<Instance | undefined> {
  const instance = await findInstance(cloud, [{ Name: 'instance-id', Values: [id] }]);
  if (!instance || isOwned(instance.Tags, cloud)) return instance;
  throw new KwarmError(
    TAGS.clusterId in parseTags(instance.Tags)
      ? `${id} belongs to another cluster of kwarm's. Choose that one with --name.`
      : `${id} is not one of the cluster's instances; ${LIST}`,
  );
}

async function findInstance(
  { ec2 }: Cloud,
  Filters: { Name: string; Values: string[] }[],
): Promise<Instance | undefined> {
  const reservations = await collect(ec2.paginateDescribeInstances({ Filters }), (page) => page.Reservations);
  return reservations[0]?.Instances?.[0];
}

function expiredError(id: string): KwarmError {
  return new KwarmError(`The log of ${id} has expired. ${KEPT}`);
}
