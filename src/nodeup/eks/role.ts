import type { EksNodeConfig } from '../../api/formats/node-config.js';
import { DRAIN_HOOK } from '../../api/names.js';
import { MINUTE } from '../../clients/clock.js';
import { repeat } from '../../clients/repeat.js';
import type { RoleFactory } from '../assemble.js';
import type { PrepareContext } from '../context.js';
import { listRegistriesWithEcrMirror, writeMirrorTokens } from '../images/mirror-logins.js';
import { LifecycleHook } from '../lifecycle/lifecycle-hook.js';
import { prepareHibernation } from './hibernation.js';
import { join } from './join.js';
import { readNodeName } from './nodeadm.js';
import { connectAsNode, OwnNode } from './own-node.js';
import { nodeadmPrograms } from './programs.js';
import { terminate } from './termination.js';

/** ECR's tokens last twelve hours. */
const MIRROR_TOKEN_INTERVAL = 60 * MINUTE;

const nothing = () => Promise.resolve();

export const eksRole: RoleFactory<EksNodeConfig> = (context, autoScaling) => {
  const { config, metadata, clock, log } = context;
  const node = new OwnNode(context, connectAsNode(context, autoScaling.config.credentials));
  const hook = new LifecycleHook({
    name: DRAIN_HOOK,
    group: config.autoScalingGroup,
    autoScaling,
    metadata,
    clock,
    log,
  });

  return {
    programs: nodeadmPrograms,
    ownNode: { kube: node.kube, readName: () => readNodeName(context.host) },
    async join(signal) {
      await join({ ...context, signal }, node);
      void keepMirrorTokens({ ...context, signal });
      if (config.terminations) node.notices.relayEc2Notices(signal, () => node.respond(signal)).catch(() => undefined);
    },
    prepareToPark: (signal) => prepareHibernation({ ...context, signal }),
    // A node cannot delete its Node, so none returns to the pool.
    leave: nothing,
    deregister: nothing,
    handleTermination: (signal) => terminate({ ...context, signal }, node, hook),
  };
};

/** kubelet asks the machine image's credential provider, which knows nothing of mirrors. */
async function keepMirrorTokens(context: PrepareContext): Promise<void> {
  const registries = listRegistriesWithEcrMirror(context.config);
  if (registries.length === 0) return;
  const write = async (): Promise<void> => {
    await Promise.all(registries.map((registry) => writeMirrorTokens(context, registry)));
  };
  await repeat(context, 'log in to the mirrors', write, (failures) => (failures > 0 ? MINUTE : MIRROR_TOKEN_INTERVAL));
}
