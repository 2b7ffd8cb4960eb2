import type { NodeConfig } from '../../api/formats/node-config.js';
import { parseImage } from '../../api/values/image-reference.js';
import type { ContentImage } from '../../pool/content.js';

/** The order of the pulls. A Node is not Ready without the first two, so they do not share the network with a huge image. */
export const PRIORITY = { node: 0, daemon: 1, pinned: 2, required: 3, optional: 4 } as const;

export interface WantedImage extends ContentImage {
  priority: (typeof PRIORITY)[keyof typeof PRIORITY];
}

export interface NodeImageConfig extends Pick<NodeConfig, 'hooks' | 'imageAliases'> {
  containerd: NodeConfig['containerd'] & { sandboxImage?: string };
  controlPlane?: { images: Record<string, string> };
}

/** The DaemonSets' repositories, by their last part, which every kind of mirror keeps. */
const DAEMON_REPOSITORY =
  /(^|[/-])(kube-proxy|cilium|calico[/-](node|cni)|amazon-k8s-cni(-init)?|aws-network-policy-agent|aws-ebs-csi-driver|csi-node-driver-registrar|livenessprobe|k8s-device-plugin)$/;

/** The content, in its order, after the images that the node needs whatever its content. */
export function listWantedImages(config: NodeImageConfig, content: ContentImage[]): WantedImage[] {
  const own = new Set([...listSystemImages(config), ...listHookImages(config)]);
  const others = [...own].filter((name) => !content.some((image) => image.name === name));
  const toImage = (name: string): ContentImage => ({
    name,
    aliases: config.imageAliases?.[name] ?? [],
    isOptional: false,
    ownsTag: false,
    workloads: [],
  });
  return [...others.map(toImage), ...content].map((image) =>
    own.has(image.name)
      ? { ...image, isOptional: false, priority: PRIORITY.node }
      : { ...image, priority: getPriority(image) },
  );
}

/** Every node needs pause, with or without a pool. The node config names none where the machine image has its own. */
export function listSystemImages({ containerd, controlPlane }: NodeImageConfig): string[] {
  return [containerd.sandboxImage ?? [], Object.values(controlPlane?.images ?? {})].flat();
}

export function listHookImages({ hooks = [] }: NodeImageConfig): string[] {
  return hooks.flatMap(({ execContainer }) => execContainer?.image ?? []);
}

function getPriority({ name, isOptional, ownsTag, isDaemon }: ContentImage): WantedImage['priority'] {
  if (isDaemon) return PRIORITY.daemon;
  if (isOptional) return PRIORITY.optional;
  if (DAEMON_REPOSITORY.test(parseImage(name).path)) return PRIORITY.node;
  return ownsTag ? PRIORITY.pinned : PRIORITY.required;
}
