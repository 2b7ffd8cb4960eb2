import { parseKubeadmNodeConfig } from '../../../api/formats/node-config-text.js';
import { runCli } from '../../cli.js';
import { workerRole } from './role.js';

await runCli(parseKubeadmNodeConfig, workerRole);
