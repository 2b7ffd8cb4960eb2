import { posix } from 'node:path';
import type { NodePods } from '../formats/spare-nodes.js';
import { STATIC_PODS_FOLDER } from '../names.js';
import { isMapping } from '../values/mapping.js';
import { tryParseYaml } from '../values/yaml-text.js';
import { decodeFileAsset, type FileAsset } from './machine.js';

/** The pods that kubelet makes of these files, by path. Like kubelet, it skips hidden files and those that hold no pod. */
export function findStaticPods(files: (FileAsset & { path: string })[]): Map<string, NodePods> {
  const pods = new Map<string, NodePods>();
  for (const file of files) {
    const { dir, base } = posix.parse(file.path);
    const pod = dir === STATIC_PODS_FOLDER && !base.startsWith('.') && tryParseYaml(decodeFileAsset(file));
    if (!isMapping(pod) || pod.kind !== 'Pod' || !isMapping(pod.metadata)) continue;
    const { namespace, labels } = pod.metadata;
    const entries = Object.entries(isMapping(labels) ? labels : {});
    pods.set(file.path, {
      namespace: typeof namespace === 'string' && namespace !== '' ? namespace : 'default',
      labels: Object.fromEntries(entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string')),
    });
  }
  return pods;
}
