import { listAssets } from '../../operations/assets/list.js';
import { toClusterOptions } from '../options.js';
import { formatTable, printResult } from '../output/result.js';
import type { Handler, OutputFlags } from '../program/flags.js';

export const getAssets: Handler<OutputFlags & { filename?: string[] }> = async ([name], flags) => {
  const assets = await listAssets({ ...toClusterOptions(flags, name), files: flags.filename });
  printResult(flags.output, assets, () => {
    const images = assets.images.map(({ canonical, download }) => [canonical, download]);
    const files = assets.files.map(({ canonical, download, sha }) => [canonical, download, sha]);
    const artifacts = assets.artifacts.map(({ source, group, path }) => [source, group, path]);
    return [
      formatTable(['CANONICAL', 'DOWNLOAD'], images),
      formatTable(['CANONICAL', 'DOWNLOAD', 'SHA'], files),
      ...(artifacts.length > 0 ? [formatTable(['ARTIFACT', 'GROUP', 'PATH'], artifacts)] : []),
    ].join('\n');
  });
};
