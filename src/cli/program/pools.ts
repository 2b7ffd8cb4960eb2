import {
  formatExample,
  filesOption,
  type Handler,
  lazyAction,
  outputOption,
  type OutputFlags,
  watchOption,
} from './flags.js';
import { parsePeriod } from './values.js';
import type { Verbs } from './verbs.js';

/** The commands about pools and what they pull. */
export function addPoolCommands({ get, validate }: Verbs): void {
  get
    .command('assets [cluster]')
    .description('list the images, files and artifacts that nodes download, or copy them to the mirrors')
    .addOption(filesOption('manifests to read in place of the stored ones'))
    .option('--copy', 'fill assets.containerRegistry and assets.fileRepository')
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm get assets -f cluster.yaml -o json', 'kwarm get assets --copy'))
    .action(lazyAction(() => Promise.resolve(listOrCopy)));

  get
    .command('warmpools [cluster]')
    .alias('warmpool')
    .description("count each warm pool's instances that are ready, outdated, stale and warming")
    .addOption(watchOption())
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm get warmpools --name prod.example.com --watch'))
    .action(lazyAction(async () => (await import('../commands/warm-pools.js')).getWarmPools));

  get
    .command('cost [cluster]')
    .alias('costs')
    .description("show what each warm pool and the whole cluster cost a month, from AWS's price list")
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm get cost --name prod.example.com'))
    .action(lazyAction(async () => (await import('../commands/cost.js')).getCost));

  get
    .command('scaleouts [cluster]')
    .alias('scaleout')
    .description('list the instances that entered service, warm or cold, with their times to Ready and the hit rate')
    .option('--since <period>', 'how far back to look, such as 12h or 30d; default 7d', parsePeriod)
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm get scaleouts --name prod.example.com --since 24h'))
    .action(lazyAction(async () => (await import('../commands/scale-outs.js')).getScaleOuts));

  validate
    .command('warmpool [cluster]')
    .alias('warmpools')
    .description("check that each pool's images exist, suit its instances, and fit its disk and its hook")
    .addOption(filesOption('manifests to read in place of the stored ones'))
    .addOption(outputOption())
    .addHelpText('after', formatExample('kwarm validate warmpool -f cluster.yaml'))
    .action(lazyAction(async () => (await import('../commands/validate-pools.js')).validateWarmPool));
}

/** Listing loads none of the clients that copying needs. */
const listOrCopy: Handler<OutputFlags & { copy?: boolean }> = async (args, flags) => {
  if (flags.copy) await (await import('../commands/copy.js')).copyToMirrors(args, flags);
  else await (await import('../commands/assets.js')).getAssets(args, flags);
};
