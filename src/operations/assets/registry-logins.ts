import { errorMessage } from '../../api/errors.js';
import type { Manifests } from '../../api/manifest.js';
import { resolveRegistrySettings } from '../../assets/registry/mirrors.js';
import { parseEcrHost } from '../../clients/aws/ecr-hosts.js';
import { ecrClient, fetchEcrLogin } from '../../clients/aws/ecr.js';
import { createRetryStrategy } from '../../clients/aws/retries.js';
import type { WaitContext } from '../../clients/clock.js';
import { UserDockerConfig } from '../../clients/registry/docker-config-user.js';
import {
  findCredentials,
  type RegistryCredentials,
  type RepositoryName,
} from '../../clients/registry/docker-config.js';
import { type Repositories, createRepositories } from '../../clients/registry/repository.js';
import type { ClusterState } from '../../state/cluster-state.js';
import { DOCKER_SECRET } from '../../state/docker-secret.js';
import { readSecret } from '../../state/secrets.js';
import { type ClusterOptions, notify } from '../options.js';
import { createWaitContext } from '../wait-context.js';

export interface RegistryAccess {
  /** With the user's Docker credentials, ECR's tokens and the cluster's secret, each tried in turn. */
  asUser: Repositories;
  /** With the secret or, for ECR, a token for which the caller's AWS credentials stand in for the nodes' role. */
  asNode: Repositories;
}

interface CredentialSource {
  name: string;
  find(repository: RepositoryName): Promise<RegistryCredentials | undefined>;
}

type Options = Pick<ClusterOptions, 'signal' | 'onEvent'>;

const ECR_TOKEN_TTL_MS = 60 * 60_000;

export interface RegistryScope {
  /** Without it, there is no stored secret to use. */
  state?: ClusterState;
  /** The source of `containerd.registryCAs`. */
  manifests?: Manifests;
}

export async function openRegistries({ state, manifests }: RegistryScope, options: Options): Promise<RegistryAccess> {
  const { signal } = options;
  const waits = createWaitContext(options);
  const auths = (state && (await readSecret(state, DOCKER_SECRET)))?.auths ?? {};
  const config = new UserDockerConfig(process.env, signal);
  const user: CredentialSource = {
    name: `the credentials of ${config.path}`,
    find: (name) => config.findCredentials(name),
  };
  const secret: CredentialSource = {
    name: "the cluster's dockerconfig secret",
    find: (name) => Promise.resolve(findCredentials(auths, name)),
  };
  const ecr = createEcrTokenSource(waits);

  const reported = new Set<string>();
  const tryLogin = async (source: CredentialSource, repository: RepositoryName) => {
    try {
      const credentials = await source.find(repository);
      return credentials ? [{ source: source.name, credentials }] : [];
    } catch (error) {
      signal?.throwIfAborted();
      // The image may be public, or another source may serve.
      const message = `Continuing without ${source.name}: ${errorMessage(error)}`;
      if (!reported.has(message)) notify(options, [message]);
      reported.add(message);
      return [];
    }
  };
  const settings = { ...waits, authorities: resolveRegistrySettings(manifests).registryCAs };
  const openRepositories = (listSources: (name: RepositoryName) => CredentialSource[]): Repositories =>
    createRepositories({
      ...settings,
      logins: async (name) => (await Promise.all(listSources(name).map((source) => tryLogin(source, name)))).flat(),
    });
  return {
    // A fresh ECR token comes first, as one that `docker login` stored has often expired.
    asUser: openRepositories(() => [ecr, user, secret]),
    asNode: openRepositories(({ host }) => [parseEcrHost(host) ? ecr : secret]),
  };
}

function createEcrTokenSource(waits: WaitContext): CredentialSource {
  const tokens = new Map<string, { at: number; login: Promise<RegistryCredentials> }>();
  return {
    name: 'an ECR token for your AWS credentials',
    async find({ host }) {
      const registry = parseEcrHost(host);
      if (!registry) return undefined;
      const cached = tokens.get(host);
      if (cached && Date.now() - cached.at < ECR_TOKEN_TTL_MS) return cached.login;
      const login = fetchEcrLogin(ecrClient(registry, createRetryStrategy(waits)), waits.signal);
      tokens.set(host, { at: Date.now(), login });
      return login;
    },
  };
}
