import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'yaml';
import { raceAbort } from '../../api/abort.js';
import { errorMessage } from '../../api/errors.js';
import type { NodeConfig } from '../../api/formats/node-config.js';
import { NODE_LOCAL_DNS_LABEL, TAGS } from '../../api/names.js';
import { GPU_NODE_SELECTOR } from '../../api/settings/gpu.js';
import type { S3Folder } from '../../clients/aws/s3-folder.js';
import { type Clock, MINUTE, SECOND, timeoutSignal } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { cached } from '../cache.js';
import type { ReadTemplateVersion } from '../template-versions.js';
import { JoinDeniedError, NodeConfigNeededError, retryLaterError, forbiddenError } from './denial.js';
import type { Worker } from './rules.js';

export type LabelsAndTaints = Pick<NodeConfig['kubelet'], 'labels' | 'taints'>;

/** `presented` is the node config's text, where the agent has sent it. */
export type ReadLabelsAndTaints = (worker: Launched, presented?: string) => Promise<LabelsAndTaints>;

export interface NodeConfigSources {
  configBase: Pick<S3Folder, 'read'>;
  readTemplateVersion: ReadTemplateVersion;
  clock: Clock;
  log: Pick<Log, 'warn'>;
}

type Launched = Pick<Worker, 'id' | 'nodeConfigKey' | 'launchTemplate' | 'groupTemplate'>;

const CACHE_MS = 60 * MINUTE;
const TIMEOUT_MS = SECOND;

/**
 * A worker gets the labels and taints that its group has now, however long ago it was parked: those are what the
 * autoscaler woke it for. Failing that, it gets its own node config's, from S3's copy or else from the instance's.
 */
export function createLabelsAndTaintsReader(sources: NodeConfigSources): ReadLabelsAndTaints {
  const { configBase, readTemplateVersion, clock, log } = sources;
  const readStored = cached(CACHE_MS, async (key) => parseChecked(key, (await configBase.read(key))?.text ?? ''));
  // The read goes on after a timeout, for the next request.
  const inTime = <T>(read: Promise<T>): Promise<T> => raceAbort(read, timeoutSignal({ clock }, TIMEOUT_MS));

  async function readOwn({ nodeConfigKey: key }: Launched): Promise<LabelsAndTaints> {
    try {
      return await inTime(readStored(key));
    } catch (error) {
      throw new NodeConfigNeededError(
        error instanceof JoinDeniedError ? error : retryLaterError(`cannot read ${key}: ${errorMessage(error)}`),
      );
    }
  }

  async function readPresented({ nodeConfigKey, launchTemplate }: Launched, text: string): Promise<LabelsAndTaints> {
    // Whoever may tag an instance could give it the hash of any text. A template's version cannot be changed.
    const version = launchTemplate && (await readTemplateVersion(launchTemplate));
    if (!version) throw retryLaterError("EC2 does not show the instance's launch template yet");
    if (version.InstanceTags[TAGS.nodeConfig] !== nodeConfigKey) {
      throw forbiddenError(`the instance's node config ${nodeConfigKey} is not the one in its launch template`);
    }
    return parseChecked(nodeConfigKey, text);
  }

  /** Undefined where they are the instance's own, or cannot be read: no join fails for them. */
  async function readCurrent({ id, launchTemplate, groupTemplate }: Launched): Promise<LabelsAndTaints | undefined> {
    if (!groupTemplate || isDeepStrictEqual(launchTemplate, groupTemplate)) return undefined;
    const read = async () => {
      const key = (await readTemplateVersion(groupTemplate))?.InstanceTags[TAGS.nodeConfig];
      if (!key) throw new Error(`EC2 shows no node config in version ${groupTemplate.version} of its launch template`);
      return readStored(key);
    };
    try {
      return await inTime(read());
    } catch (error) {
      log.warn(`Cannot read the current labels and taints for ${id}, so it keeps its own: ${errorMessage(error)}`);
      return undefined;
    }
  }

  return async (worker, presented) => {
    const [own, current] = await Promise.all([
      presented === undefined ? readOwn(worker) : readPresented(worker, presented),
      readCurrent(worker),
    ]);
    // A label cannot give an instance GPUs or a DNS cache that it was not set up with, nor take them away.
    const hasSameCache = current?.labels[NODE_LOCAL_DNS_LABEL] === own.labels[NODE_LOCAL_DNS_LABEL];
    return current && hasSameCache && hasGpus(current) === hasGpus(own) ? current : own;
  };
}

function hasGpus({ labels }: LabelsAndTaints): boolean {
  return Object.entries(GPU_NODE_SELECTOR).every(([key, value]) => labels[key] === value);
}

/** An older or newer kwarm may have written the text, so it is not held to this one's schema. */
function parseChecked(key: string, text: string): LabelsAndTaints {
  if (!key.endsWith(`/${createHash('sha256').update(text).digest('hex')}.yaml`)) {
    throw forbiddenError(`the instance's node config ${key} is missing or has been altered`);
  }
  const { labels, taints } = (parse(text) as { kubelet?: Partial<LabelsAndTaints> } | null)?.kubelet ?? {};
  if (!labels || !taints)
    throw forbiddenError(`the instance's node config ${key} has no kubelet.labels and kubelet.taints`);
  return { labels, taints };
}
