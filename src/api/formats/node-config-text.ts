import type { ValidateFunction } from 'ajv';
import { parse } from 'yaml';
import { validateEksNodeConfig, validateKubeadmNodeConfig } from '../validators.generated.js';
import type { EksNodeConfig, KubeadmNodeConfig } from './node-config.js';
import { rejectLaterFormat, ROLL_ADVICE } from './version.js';

export function parseKubeadmNodeConfig(text: string): KubeadmNodeConfig {
  return parseNodeConfig(text, validateKubeadmNodeConfig);
}

export function parseEksNodeConfig(text: string): EksNodeConfig {
  return parseNodeConfig(text, validateEksNodeConfig);
}

function parseNodeConfig<T>(text: string, validate: ValidateFunction<T>): T {
  const config: unknown = parse(text);
  rejectLaterFormat(config, 'The node config', ROLL_ADVICE);
  if (validate(config)) return config;
  const errors = validate.errors?.map(({ instancePath, message = '' }) => `${instancePath || '/'} ${message}`);
  throw new Error(`The node config is not valid: ${errors?.join('; ') ?? ''}`);
}
