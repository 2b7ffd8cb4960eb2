import { posix } from 'node:path';
import type { Sysctl } from '../formats/machine-config.js';
import type { Cluster, InstanceGroup } from '../manifest.js';
import { findApiServerFiles } from './api-server-files.js';
import { isControlPlane } from './group.js';

/** What a group's instances get of the cluster's and the group's files, hooks and sysctls. */

export type FileAsset = NonNullable<Cluster['spec']['fileAssets']>[number];
export type Hook = NonNullable<Cluster['spec']['hooks']>[number];

const UNIT_SUFFIX = /\.(automount|device|mount|path|scope|service|slice|socket|swap|target|timer)$/;

export function resolveFileAssets(cluster: Cluster, group: InstanceGroup): (FileAsset & { path: string })[] {
  const assets = [...selectClusterFiles(cluster, group), ...(group.spec.fileAssets ?? [])].filter((one) =>
    appliesToGroup(group, one),
  );
  return [
    ...new Map(
      assets.map((asset) => [resolveFileAssetPath(asset), { ...asset, path: resolveFileAssetPath(asset) }]),
    ).values(),
  ];
}

/** The API server's files may hold credentials, so they go to workers only where their `roles` say so. */
function selectClusterFiles(cluster: Cluster, group: InstanceGroup): FileAsset[] {
  const { fileAssets = [] } = cluster.spec;
  if (isControlPlane(group)) return fileAssets;
  const texts = new Map(fileAssets.map((asset) => [resolveFileAssetPath(asset), decodeFileAsset(asset)]));
  const withheld = findApiServerFiles(cluster, texts);
  return fileAssets.filter((asset) => Boolean(asset.roles?.length) || !withheld.has(resolveFileAssetPath(asset)));
}

export function decodeFileAsset({ content = '', isBase64 }: FileAsset): string {
  return isBase64 ? Buffer.from(content, 'base64').toString() : content;
}

export function resolveFileAssetPath({ path, name = '' }: FileAsset): string {
  return path ?? posix.join('/srv/kubernetes/assets', name);
}

/** The group's hooks, each with the full name of its systemd unit. */
export function resolveHooks(cluster: Cluster, group: InstanceGroup): (Hook & { name: string })[] {
  const named = (hooks: Hook[] = [], suffix = '') =>
    hooks
      .filter((hook) => appliesToGroup(group, hook))
      .map((hook, index) => ({ ...hook, name: toUnitName(hook.name ?? `kops-hook-${index}${suffix}`) }));
  const hooks = [...named(cluster.spec.hooks), ...named(group.spec.hooks, '-ig')].map((hook) =>
    hook.disabled
      ? { name: hook.name, disabled: true }
      : { ...hook, requires: hook.requires?.map(toUnitName), before: hook.before?.map(toUnitName) },
  );
  return [...new Map(hooks.map((hook) => [hook.name, hook])).values()];
}

export function listHookImages({ hooks = [] }: { hooks?: Hook[] }): string[] {
  return hooks.flatMap(({ execContainer }) => execContainer?.image ?? []);
}

export function toUnitName(name: string): string {
  return UNIT_SUFFIX.test(name) ? name : `${name}.service`;
}

export function appliesToGroup(group: InstanceGroup, { roles = [] }: FileAsset | Hook): boolean {
  const groupRoles: string[] = isControlPlane(group) ? ['ControlPlane', 'Master'] : [group.spec.role];
  return roles.length === 0 || roles.some((role) => groupRoles.includes(role));
}

export function shareRole(one: FileAsset | Hook, other: FileAsset | Hook): boolean {
  const [ours = [], theirs = []] = [one, other].map(({ roles }) =>
    roles?.map((role) => (role === 'Master' ? 'ControlPlane' : role)),
  );
  return ours.length === 0 || theirs.length === 0 || ours.some((role) => theirs.includes(role));
}

/** Parses `NAME=VALUE` entries into dotted names. The last entry for a name wins. */
export function parseSysctls(parameters: string[]): Sysctl[] {
  const sysctls = parameters.map((text): Sysctl => {
    const split = text.indexOf('=');
    const given = text.slice(0, split).trim().replace(/^-/, '');
    const name = /^[^.]*\//.test(given) ? swapSeparators(given) : given;
    return { name, value: text.slice(split + 1).trim(), optional: text.startsWith('-') || undefined };
  });
  return [...new Map(sysctls.map((sysctl) => [sysctl.name, sysctl])).values()];
}

/** Converts between a sysctl's name and its path. An interface such as eth0.5 is `eth0/5` in the name. */
export function swapSeparators(name: string): string {
  return name.replaceAll(/[./]/g, (separator) => (separator === '.' ? '/' : '.'));
}

/** Whether hooks or user data may change an instance in ways that the manifests do not show. */
export function runsScripts(cluster: Cluster, group: InstanceGroup): boolean {
  return [cluster.spec.hooks, group.spec.hooks, group.spec.additionalUserData].some((each) => each?.length);
}
