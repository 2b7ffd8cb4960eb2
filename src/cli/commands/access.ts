import { KwarmError } from '../../api/errors.js';
import { exportKubeconfig } from '../../operations/access/export-kubeconfig.js';
import { validateCluster, type Validation } from '../../operations/access/validate-cluster.js';
import { toClusterOptions } from '../options.js';
import { printNextCommand, quoteForUserShell } from '../output/next-command.js';
import { formatPoolTable } from '../output/pools.js';
import { formatTable, printResult } from '../output/result.js';
import { printStatus } from '../output/terminal.js';
import type { GlobalFlags, Handler, OutputFlags } from '../program/flags.js';

interface ExportFlags extends GlobalFlags {
  admin?: number;
  kubeconfig?: string;
  internal?: boolean;
}

interface ValidateFlags extends OutputFlags {
  wait?: number;
  count?: number;
  interval?: number;
  pools?: boolean;
  internal?: boolean;
}

export const exportKubeconfigCommand: Handler<ExportFlags> = async ([name], flags) => {
  const { admin: adminLifetime, kubeconfig, internal } = flags;
  const options = { ...toClusterOptions(flags, name), path: kubeconfig, adminLifetime, internal };
  const { cluster, path, hasUser, adminUntil } = await exportKubeconfig(options);
  printStatus(`The current context in ${path} is now ${cluster}.`);
  const file = kubeconfig === undefined ? '' : ` --kubeconfig ${quoteForUserShell(kubeconfig)}`;
  if (adminUntil)
    printStatus(`Its administrator's credential expires at ${adminUntil.toISOString().replace(/\.\d+/, '')}.`);
  if (hasUser) printStatus(`To try it: kubectl get nodes${file}`);
  else {
    const command = `export kubeconfig --admin${internal ? ' --internal' : ''}${file}`;
    printNextCommand('No credential was added. For one', command, cluster, flags);
  }
};

export const validateClusterCommand: Handler<ValidateFlags> = async ([name], flags) => {
  const { wait, count, interval, internal, pools, output } = flags;
  const validation = await validateCluster({
    ...toClusterOptions(flags, name),
    wait,
    count,
    interval,
    internal,
    pools,
  });
  printResult(output, validation, () => formatValidation(validation));
  if (!validation.ready) throw new KwarmError(`Cluster ${validation.cluster} is not ready.`);
  printStatus(`Cluster ${validation.cluster} is ready.`);
};

function formatValidation({ groups, pools = [], failures }: Validation): string {
  const sizes = formatTable(
    ['GROUP', 'ROLE', 'DESIRED', 'INSTANCES', 'READY'],
    groups.map(({ name, role, desired = '-', instances, ready }) => [name, role, desired, instances, ready]),
  );
  const rows = failures.map(({ kind, name, message }) => [kind, name, message]);
  const problems = rows.length > 0 ? [formatTable(['KIND', 'NAME', 'PROBLEM'], rows)] : [];
  return [sizes, ...(pools.length > 0 ? [formatPoolTable(pools)] : []), ...problems].join('\n');
}
