import { randomUUID } from 'node:crypto';
import { rename } from 'node:fs/promises';
import type { NodeConfig } from '../../api/formats/node-config.js';
import type { PullConfig } from '../../api/formats/pull-config.js';
import { hostsFile } from '../../api/settings/containerd-keys.js';
import { parseImage, qualify } from '../../api/values/image-reference.js';
import { getMirrorUrls } from '../../api/values/mirror.js';
import { type EcrRegistry, parseEcrHost } from '../../clients/aws/ecr-hosts.js';
import { ecrClient, fetchEcrLogin } from '../../clients/aws/ecr.js';
import { SECOND } from '../../clients/clock.js';
import { programRunner } from '../../clients/program.js';
import { formatHostsToml } from '../containerd/registry-hosts.js';
import { Host } from '../host.js';

/** Logs in to an image's mirrors before a pull. */
export type MirrorLogin = (image: string, signal: AbortSignal) => Promise<void>;

type MirrorConfig = PullConfig & Pick<NodeConfig, 'fileAssets'>;
type EcrLogin = (registry: EcrRegistry, signal: AbortSignal) => Promise<{ username: string; password: string }>;

/** A pull can go on to the registry itself, so it does not wait long for ECR's API. */
const TOKEN_TIMEOUT_MS = 10 * SECOND;

export function mirrorLogin(config: MirrorConfig, host = new Host(programRunner()), ecr?: EcrLogin): MirrorLogin {
  return async (image, signal) => {
    const named = qualify(parseImage(image)).host;
    const registry = Object.hasOwn({ ...config.registryMirrors, ...config.registryCAs }, named) ? named : '*';
    await writeMirrorTokens({ config, host, signal }, registry, ecr);
  };
}

/**
 * Writes a fresh token for each mirror in ECR into hosts.toml, which containerd reads at every pull. There it goes to
 * that mirror alone. A login given to kubelet would also go to the registry itself, and displace the one for it.
 */
export async function writeMirrorTokens(
  { config, host, signal }: { config: MirrorConfig; host: Host; signal: AbortSignal },
  registry: string,
  ecr: EcrLogin = (mirror, limit) => fetchEcrLogin(ecrClient(mirror), limit),
): Promise<void> {
  const { registryMirrors = {}, fileAssets = [] } = config;
  const mirrors = listEcrMirrors(getMirrorUrls(registry, registryMirrors));
  const file = hostsFile(registry);
  if (mirrors.length === 0 || fileAssets.some(({ path }) => path === file)) return;

  const limit = AbortSignal.any([signal, AbortSignal.timeout(TOKEN_TIMEOUT_MS)]);
  const headers = mirrors.map(async ([address, mirror]) => {
    const { username, password } = await ecr(mirror, limit);
    return [address, `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`] as const;
  });
  const results = await Promise.allSettled(headers);
  const granted = results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  if (granted.length > 0) {
    // Several processes may write the file at once.
    const staged = `${file}.${randomUUID()}`;
    await host.write(staged, formatHostsToml(config, registry, Object.fromEntries(granted)), 0o600);
    await rename(host.path(staged), host.path(file));
  }
  await Promise.all(headers);
}

/** The keys of `registryMirrors` that have a mirror in ECR. */
export function listRegistriesWithEcrMirror({ registryMirrors = {} }: PullConfig): string[] {
  return Object.entries(registryMirrors).flatMap(([registry, mirrors]) =>
    listEcrMirrors(mirrors).length > 0 ? [registry] : [],
  );
}

function listEcrMirrors(addresses: string[]): [address: string, registry: EcrRegistry][] {
  return addresses.flatMap((address) => {
    const { protocol, host } = new URL(address);
    const registry = protocol === 'https:' ? parseEcrHost(host) : undefined;
    return registry ? [[address, registry]] : [];
  });
}
