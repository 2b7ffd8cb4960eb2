import { fieldError, type Finding, fieldNotice } from '../../finding.js';
import {
  CHUNK_SIZE,
  HOSTS_FOLDER,
  HOSTS_PATH,
  hostsFile,
  isUnder,
  LOCAL_PULL,
  MAX_DOWNLOADS,
  SYNC_FS,
  TRANSFER,
} from '../../settings/containerd-keys.js';
import { MIN_CHUNK_DOWNLOADS, supportsChunks } from '../../settings/containerd-pulls.js';
import { hasInlineRegistries, getTomlValue } from '../../settings/containerd-toml.js';
import { resolveFileAssets } from '../../settings/machine.js';
import { createFieldFindings, createKeyFinding, type GroupConfig } from './group-config.js';

const SHARED = 'shared by all images, so a huge one holds up the rest; 0 lifts the limit';

/** Checks whether containerd pulls locally or through the transfer service, and its limit on concurrent downloads. */
export function* checkPullPath(config: GroupConfig): Generator<Finding> {
  const { version = '', override, fields, additions, entries } = config;
  if (override && getTomlValue(entries, SYNC_FS) === undefined) {
    const message = 'does not set image_pull_with_sync_fs, so a power cut during a pull can damage the image';
    yield* createFieldFindings(config, 'configOverride', message);
  }
  // Before 2.1 there is one way to pull, and its limit is for each image.
  if (/^(1\.|2\.0\.)/.test(version) || fields.skipInstall) return;
  const limit = getTomlValue(entries, MAX_DOWNLOADS);
  if (override) {
    if ((limit ?? getTomlValue(entries, `${TRANSFER}.max_concurrent_downloads`)) !== undefined) return;
    yield* createFieldFindings(
      config,
      'configOverride',
      `leaves max_concurrent_downloads at three, which are ${SHARED}`,
    );
    return;
  }
  const usesTransfer = getTomlValue(entries, LOCAL_PULL) === false;
  for (const addition of additions) {
    const { path } = addition;
    if (isUnder(path, LOCAL_PULL) && usesTransfer) {
      const drawbacks = 'does not flush layers, and in 2.2.0 to 2.3.4 cancels a pull that is slow to unpack';
      yield createKeyFinding(addition, `selects the transfer service, which ${drawbacks}`);
    } else if (isUnder(path, TRANSFER) && !usesTransfer) {
      yield createKeyFinding(addition, `tunes the transfer service, which pulls bypass unless ${LOCAL_PULL} is false`);
    } else if (isUnder(path, MAX_DOWNLOADS) && Number(limit) > 0 && Number(limit) < MIN_CHUNK_DOWNLOADS) {
      yield createKeyFinding(addition, `limits downloads that are ${SHARED}`);
    } else if (isUnder(path, CHUNK_SIZE) && Number(addition.value) > 0) {
      if (!supportsChunks(version)) {
        const fault = 'where a cancelled pull can lock a layer until containerd restarts';
        yield createKeyFinding(addition, `is unsafe in containerd ${version}, ${fault}; use 2.3 or later`);
      } else if (Number(limit) < 2) {
        yield createKeyFinding(addition, 'has no effect until max_concurrent_downloads is set to 2 or more');
      }
    }
  }
}

/** Whether containerd reads the files that `registryMirrors` and `registryCAs` stand for. */
export function* checkRegistryHosts(config: GroupConfig): Generator<Finding> {
  const { cluster, group, version = '2.0', additions, entries } = config;
  const hostsPath = getTomlValue(entries, HOSTS_PATH);
  const folders = typeof hostsPath === 'string' && hostsPath ? hostsPath.split(':') : [];
  const isInline = hasInlineRegistries(entries, version);
  const ignored = (cause: string) =>
    (['registryMirrors', 'registryCAs'] as const).flatMap((field) => createFieldFindings(config, field, cause));

  if (isInline && folders.length > 0) {
    const message =
      'turns CRI off: containerd refuses registry.config_path beside registry.mirrors or tls; use containerd.registryMirrors and registryCAs for those';
    const addition = additions.findLast(
      (each) => hasInlineRegistries([each], version) || isUnder(each.path, HOSTS_PATH),
    );
    yield* addition
      ? [createKeyFinding(addition, message, fieldError)]
      : createFieldFindings(config, 'configOverride', message, fieldError);
  } else if (isInline) {
    yield* ignored('has no effect beside registry.mirrors or tls in config.toml; move those here');
  } else if (folders.length > 0 && !folders.some((folder) => folder.replace(/\/+$/, '') === HOSTS_FOLDER)) {
    yield* ignored(`has no effect, because registry.config_path in config.toml does not list ${HOSTS_FOLDER}`);
  }

  const assets = new Set(resolveFileAssets(cluster, group).map(({ path }) => path));
  for (const manifest of [cluster, group]) {
    for (const host of Object.keys(manifest.spec.containerd?.registryMirrors ?? {})) {
      const message = `is replaced by the file asset ${hostsFile(host)}; remove one`;
      if (assets.has(hostsFile(host))) yield fieldNotice(manifest, ['containerd', 'registryMirrors', host], message);
    }
  }
}
