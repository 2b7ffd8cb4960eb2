import { KwarmError, errorMessage } from '../../api/errors.js';
import type { SecretName } from '../../api/names.js';
import type { Source } from '../../api/reading/document.js';
import { type DockerConfig, parseDockerConfig } from '../../clients/registry/docker-config.js';
import { DOCKER_SECRET, withoutEcr } from '../../state/docker-secret.js';
import { HUB_TOKEN, isToken, removeSecret, type SecretOutcome, writeSecret } from '../../state/secrets.js';
import { type ClusterOptions, notify, openCluster } from '../options.js';
import { readSources } from './sources.js';

export interface StoredSecret {
  cluster: string;
  outcome: SecretOutcome;
}

/** Stores the credentials in a Docker config.json, and nothing else of it, for nodes to pull with. */
export async function storeDockerSecret(
  file: string,
  replace: boolean,
  options: ClusterOptions,
): Promise<StoredSecret & { registries: string[] }> {
  const state = await openCluster(options);
  await state.read();
  const config = await readConfig(file);
  const auths = withoutEcr(config.auths);
  const registries = Object.keys(auths).sort();
  const outcome = await writeSecret(state, DOCKER_SECRET, { formatVersion: 1, auths }, replace);

  const helpers = describeCredentialHelpers(config);
  if (helpers) notify(options, [`Credentials that are kept by ${helpers} are left out: nodes cannot ask a helper.`]);
  const ecr = Object.keys(config.auths).filter((key) => !registries.includes(key));
  if (ecr.length > 0) {
    notify(options, [
      `Left out ${ecr.join(', ')}: an ECR token expires within twelve hours, so nodes pull from ECR with their role. ` +
        'For repositories that the manifests do not name, set iam.allowContainerRegistry: true.',
    ]);
  }
  return { cluster: state.name, outcome, registries };
}

/** Stores the token with which updates and nodes ask the Hugging Face Hub. */
export async function storeHubToken(file: string, replace: boolean, options: ClusterOptions): Promise<StoredSecret> {
  const state = await openCluster(options);
  await state.read();
  const { name, text } = await readOneFile(file, "the token's file");
  const token = text.trim();
  if (!isToken(token))
    throw new KwarmError(`${name} must hold one token and nothing else, as ~/.cache/huggingface/token does.`);
  return { cluster: state.name, outcome: await writeSecret(state, HUB_TOKEN, token, replace) };
}

/** Returns the cluster's name. */
export async function deleteSecret(name: SecretName, options: ClusterOptions): Promise<string> {
  const state = await openCluster(options);
  await state.read();
  if (await removeSecret(state, name)) return state.name;
  throw new KwarmError(`Cluster ${state.name} has no ${name} secret.`);
}

export async function readOneFile(file: string, what: string): Promise<Source> {
  const [source, other] = await readSources([file]);
  if (!source || other) throw new KwarmError(`${file} is a folder of several files. Name ${what} itself.`);
  return source;
}

async function readConfig(file: string): Promise<DockerConfig> {
  const source = await readOneFile(file, 'the config.json');
  let config: DockerConfig;
  try {
    config = parseDockerConfig(source.text);
  } catch (error) {
    throw new KwarmError(`${source.name} is not a Docker config.json: ${errorMessage(error)}.`);
  }
  if (Object.keys(config.auths).length > 0) return config;
  const helpers = describeCredentialHelpers(config);
  const why = helpers ? `: they are kept by ${helpers}, which nodes cannot ask` : ' under "auths"';
  throw new KwarmError(
    `${source.name} holds no credentials${why}. ` +
      'Write a file such as {"auths":{"REGISTRY":{"username":"USER","password":"TOKEN"}}}.',
  );
}

function describeCredentialHelpers({ credsStore, credHelpers }: DockerConfig): string {
  const names = new Set([credsStore ?? '', ...Object.values(credHelpers)].filter(Boolean));
  return [...names].map((name) => `docker-credential-${name}`).join(' and ');
}
