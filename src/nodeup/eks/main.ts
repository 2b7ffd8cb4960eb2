import { parseEksNodeConfig } from '../../api/formats/node-config-text.js';
import { runCli } from '../cli.js';
import { eksRole } from './role.js';

await runCli(parseEksNodeConfig, eksRole);
