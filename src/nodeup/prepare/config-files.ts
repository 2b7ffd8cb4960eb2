import type { NodeConfig } from '../../api/formats/node-config.js';
import { registryHostFiles } from '../containerd/registry-hosts.js';
import { hookFiles } from './hook-units.js';
import { kernelFiles, type KernelSettings } from './kernel.js';
import { proxyFiles } from './proxy-files.js';
import type { PlacedFile } from './transaction.js';

/** Every file that a node config stands for. Where a file asset has the path of another, it wins. */
export function configFiles(config: NodeConfig, kernel: KernelSettings, programFiles: PlacedFile[]): PlacedFile[] {
  const system = { ...kernelFiles(kernel), ...registryHostFiles(config), ...proxyFiles(config) };
  const files = [
    ...programFiles,
    ...textFiles(system, () => 0o644),
    ...textFiles(hookFiles(config), () => 0o600),
    ...listFileAssets(config),
  ];
  return [...new Map(files.map((file) => [file.path, file])).values()];
}

export function textFiles(byPath: Record<string, string>, mode: (path: string) => number): PlacedFile[] {
  return Object.entries(byPath).map(([path, content]) => ({ path, content, mode: mode(path) }));
}

export function listFileAssets({ fileAssets = [] }: NodeConfig): PlacedFile[] {
  return fileAssets.map(({ path, content = '', isBase64, mode = '0440' }) => {
    return { path, content: isBase64 ? Buffer.from(content, 'base64') : content, mode: Number.parseInt(mode, 8) };
  });
}
