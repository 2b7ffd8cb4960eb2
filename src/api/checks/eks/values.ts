import { fieldError, type Finding } from '../../finding.js';
import { listNeededUnits } from '../../formats/hook-phases.js';
import { type InstanceGroup, isGroup, type Manifest } from '../../manifest.js';
import { CRI_IMAGES, isUnder, SANDBOX_IMAGE, splitKey, upgradeKey } from '../../settings/containerd-keys.js';
import { toUnitName } from '../../settings/machine.js';

const NO_CONTROLLER = "needs kwarm's controller, which does not run on EKS";

/** By format 4's spelling. */
const REFUSED_TOML_KEYS: [keys: string[], message: string][] = [
  [
    ['auths', 'configs.*.auth', 'headers'].map((key) => `${CRI_IMAGES}.registry.${key}`),
    'would put a secret in user data on EKS; use `kwarm create secret dockerconfig`',
  ],
  [
    [`${CRI_IMAGES}.registry.mirrors`],
    "turns CRI off on EKS, beside nodeadm's registry.config_path; use containerd.registryMirrors",
  ],
  [['plugins."io.containerd.server.v1.grpc".address'], 'is where kubelet on EKS looks for containerd; remove it'],
  [[SANDBOX_IMAGE], 'comes with the machine image on EKS; remove it, or choose another image'],
];

/** nodeadm writes these again on every boot. */
const NODEADM_FILES: [RegExp, remedy: string][] = [
  [/^\/etc\/containerd\/(config\.toml|base-runtime-spec\.json)$/, 'use containerd.configAdditions'],
  [/^\/etc\/(kubernetes\/kubelet\/config\.json(\.d\/40-nodeadm\.conf)?|eks\/kubelet\/environment)$/, 'use kubelet'],
  [/^\/etc\/eks\/image-credential-provider\/config\.json$/, 'choose another place'],
];

/** Refuses the values that EKS cannot honour, in fields that apply there. */
export function* refuseValues(manifest: Manifest): Generator<Finding> {
  if (isGroup(manifest) && manifest.spec.role !== 'Node')
    yield fieldError(manifest, 'role', 'must be Node on EKS, where kwarm makes no control plane and no bastion');
  yield* refusePoolValues(manifest);
  yield* refuseNodeadmChanges(manifest);
  yield* refuseDeadlockedHooks(manifest);
  if (isGroup(manifest)) yield* refuseNodeadmRuns(manifest);
}

function* refusePoolValues(manifest: Manifest): Generator<Finding> {
  const { refresh, spareNodes, reuseOnScaleIn } = manifest.spec.warmPool ?? {};
  if (refresh === 'Automatic') {
    const remedy = 'remove it, and run `kwarm rolling-update warmpool` after a deploy';
    yield fieldError(manifest, 'warmPool.refresh', `Automatic ${NO_CONTROLLER}; ${remedy}`);
  }
  if (spareNodes) {
    const remedy = "remove it, and raise the group's minSize or use poolState: Running";
    yield fieldError(manifest, 'warmPool.spareNodes', `${NO_CONTROLLER}; ${remedy}`);
  }
  if (reuseOnScaleIn) {
    const remedy = 'remove it, and the pool refills with new instances';
    yield fieldError(manifest, 'warmPool.reuseOnScaleIn', `${NO_CONTROLLER}; ${remedy}`);
  }
}

function* refuseNodeadmChanges(manifest: Manifest): Generator<Finding> {
  const { containerd, fileAssets = [], hooks = [] } = manifest.spec;
  for (const key of Object.keys(containerd?.configAdditions ?? {})) {
    const path = upgradeKey(splitKey(key));
    const [, message] = REFUSED_TOML_KEYS.find(([keys]) => keys.some((each) => isUnder(path, each))) ?? [];
    if (message) yield fieldError(manifest, ['containerd', 'configAdditions', key], message);
  }
  for (const [index, { path = '' }] of fileAssets.entries()) {
    const [, remedy] = NODEADM_FILES.find(([pattern]) => pattern.test(path)) ?? [];
    if (remedy) yield fieldError(manifest, ['fileAssets', index, 'path'], `${path} is written by nodeadm; ${remedy}`);
    if (path.startsWith('/etc/eks/nodeadm.d/')) {
      const message = 'may be written after nodeadm has read that folder; write it from additionalUserData';
      yield fieldError(manifest, ['fileAssets', index, 'path'], message);
    }
  }
  for (const [index, { name = '' }] of hooks.entries()) {
    if (!/^nodeadm-(boot-hook|config|run)\.service$/.test(toUnitName(name))) continue;
    yield fieldError(manifest, ['hooks', index, 'name'], 'is a unit that a node needs to join EKS; choose another');
  }
}

/** The agent lets kubelet start only after such a hook, and these units wait for kubelet. */
function* refuseDeadlockedHooks(manifest: Manifest): Generator<Finding> {
  for (const [index, hook] of (manifest.spec.hooks ?? []).entries()) {
    const needed = listNeededUnits({ manifest: hook.manifest, requires: hook.requires?.map(toUnitName) });
    const unit = needed.find((each) => ['multi-user.target', 'nodeadm-run.service'].includes(each));
    if (!unit || hook.disabled || needed.includes('kubelet.service')) continue;
    const remedy = 'remove that, or have the hook require kubelet.service too';
    yield fieldError(manifest, ['hooks', index], `needs ${unit}, which on EKS comes only after kubelet; ${remedy}`);
  }
}

/** nodeadm would wait for kubelet, kubelet for the agent, and the agent for the script. */
function* refuseNodeadmRuns(group: InstanceGroup): Generator<Finding> {
  for (const [index, { content }] of (group.spec.additionalUserData ?? []).entries()) {
    if (!/^[^#\n]*\bnodeadm init\b(?!.* (-s|--skip)[ =]run\b)/m.test(content)) continue;
    const message = 'runs `nodeadm init`, which would never end; remove that, since the machine image runs it itself';
    yield fieldError(group, ['additionalUserData', index, 'content'], message);
  }
}
