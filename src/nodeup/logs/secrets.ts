import type { InstanceReport } from '../../api/formats/instance-report.js';
import type { NodeConfig } from '../../api/formats/node-config.js';
import type { ContentWarmUp } from '../../api/formats/warm-content.js';
import { redact } from '../../api/redaction.js';
import { decodeFileAsset } from '../../api/settings/machine.js';
import { parseDockerConfig } from '../../clients/registry/docker-config.js';
import type { Host } from '../host.js';
import { SECRET_COPY } from '../images/docker-secret.js';
import { listVariableValues } from '../prepare/hook-units.js';

export type Redact = (text: string) => string;

export interface SecretSources {
  config: NodeConfig;
  host: Pick<Host, 'read'>;
  /** Those of the group's current content. */
  listWarmUps(): ContentWarmUp[];
}

/** Gives the way to mask every secret that the agent has known since it started. It reads nothing from the network. */
export function createRedactorLoader(sources: SecretSources): () => Promise<Redact> {
  const secrets = new Set(listConfigSecrets(sources.config));
  return async () => {
    for (const secret of [...listWarmUpValues(sources.listWarmUps()), ...(await readRegistrySecrets(sources))])
      secrets.add(secret);
    return (text) => redact(text, secrets);
  };
}

/** A failure may quote what a hook or a warm-up printed, or the presigned address to which a registry sent a pull. */
export async function redactReport(report: InstanceReport, load: () => Promise<Redact>): Promise<InstanceReport> {
  const { reason, imageFailures, warmUps } = report;
  if (!reason && !imageFailures && !warmUps) return report;
  const mask = await load();
  return {
    ...report,
    reason: reason && mask(reason),
    imageFailures: imageFailures?.map((each) => ({ ...each, reason: mask(each.reason) })),
    warmUps: warmUps?.map((each) => ({ ...each, failure: each.failure && mask(each.failure) })),
  };
}

export function listConfigSecrets({
  hooks = [],
  fileAssets = [],
  warmPoolWarmUp = [],
  containerd,
}: NodeConfig): string[] {
  return [
    ...hooks.flatMap(listVariableValues),
    ...listWarmUpValues(warmPoolWarmUp),
    ...fileAssets.map(decodeFileAsset),
    ...Object.entries(containerd.configAdditions ?? {})
      .filter(([key]) => /\.(auth|headers?)\./.test(key))
      .flatMap(([, value]) => [value].flat().map(String)),
  ];
}

function listWarmUpValues(warmUps: ContentWarmUp[]): string[] {
  return warmUps.flatMap(({ environment }) => Object.values(environment ?? {}));
}

async function readRegistrySecrets({ host }: SecretSources): Promise<string[]> {
  const text = await host.read(SECRET_COPY);
  if (text === undefined) return [];
  try {
    return Object.values(parseDockerConfig(text).auths).flatMap(({ username = '', auth = '', ...others }) => [
      ...Object.values(others),
      auth,
      Buffer.from(auth, 'base64')
        .toString()
        .replace(/^[^:]*:/, ''),
      ...(others.password ? [`${username}:${others.password}`] : []),
    ]);
  } catch {
    // No pull can have used it either.
    return [];
  }
}
