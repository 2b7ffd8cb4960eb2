import { parseKubeadmNodeConfig } from '../../../api/formats/node-config-text.js';
import { runCli } from '../../cli.js';
import { upstreamPrograms } from '../programs/upstream.js';
import { readControlPlaneLogs } from './logs.js';

// A bundle of its own, so that workers do not hold the EC2 client and the X.509 library in memory.

const nothing = () => Promise.resolve();

await runCli(parseKubeadmNodeConfig, (context) => ({
  programs: upstreamPrograms,
  // Loaded late, since kubelet runs this program for each set of registry credentials.
  join: async (signal) => (await import('./bring-up.js')).bringUpControlPlane(context, signal),
  readLogs: (isJoining, signal) => readControlPlaneLogs(context.host, isJoining, signal),
  // A control-plane node has no pool, and no terminating hook holds it.
  leave: nothing,
  deregister: nothing,
  handleTermination: nothing,
}));
