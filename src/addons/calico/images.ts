import type { Calico } from '../../api/settings/calico.js';
import { parseImage, qualify } from '../../api/values/image-reference.js';
import { withoutTrailingSlash } from '../../api/values/mirror.js';

/** An operator runs exactly one release of Calico. Before 1.42, it cannot name an image at a registry's root. */
export const CALICO = 'v3.32.1';
export const OPERATOR_IMAGE = 'quay.io/tigera/operator:v1.42.3';

/** All that the operator starts with kwarm's settings. */
export type Component = 'node' | 'cni' | 'typha' | 'kube-controllers';

export function calicoImage({ registry = 'quay.io' }: Calico, component: Component): string {
  return `${withoutTrailingSlash(registry)}/calico/${component}:${CALICO}`;
}

/**
 * The operator takes no image names. It joins `registry`, `imagePath`, and `imagePrefix` with a component's name, as a
 * path. These three make it arrive at the download names, given that of calico-node.
 */
export function toImageLayout(nodeImage: string): { registry: string; imagePath: string; imagePrefix?: string } {
  const { host, path } = qualify(parseImage(nodeImage));
  const folders = path.split('/');
  const prefix = folders.pop()?.replace(/node$/, '');
  // An empty path would mean `calico`.
  return { registry: `${host}/`, imagePath: folders.join('/') || '.', imagePrefix: prefix || undefined };
}

/** The chart joins the registry and the rest with a slash. */
export function toOperatorImage(download: string): { registry: string; image: string; version?: string } {
  const { host, path, tag } = qualify(parseImage(download));
  return { registry: host, image: path, version: tag };
}
