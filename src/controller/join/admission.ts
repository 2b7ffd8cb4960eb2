import { createPublicKey, type KeyObject } from 'node:crypto';
import { issueCertificate } from '../../api/certificates.js';
import type { KeyPair } from '../../api/formats/authorities.js';
import { type JoinGrant, type JoinRequest, KEY_ANNOTATION, keyFingerprint } from '../../api/formats/join.js';
import type { KubeadmNodeConfig } from '../../api/formats/node-config.js';
import { tryParseJson } from '../../api/values/json.js';
import { hasCode } from '../../clients/aws/error.js';
import { type Binding, isProof, type Proof } from '../../clients/aws/identity-proof.js';
import { type Clock, DAY } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import type { Kube } from '../../kube/client.js';
import { removeNodeAndPods } from '../../kube/nodes.js';
import { TERMINATING_TAINT } from '../../kube/notice.js';
import { objectPath, type Node, NODES, findTaint } from '../../kube/objects.js';
import { PIN_TAINT } from '../../kube/pin-taint.js';
import { buildNode } from '../../kube/registration.js';
import { AWAITING_ROUTE } from '../routes.js';
import { JoinDeniedError, forbiddenError } from './denial.js';
import type { LabelsAndTaints, ReadLabelsAndTaints } from './labels-and-taints.js';
import {
  validateCaller,
  validateInstance,
  validateNodeKey,
  validateCallerRole,
  type InstanceFacts,
  type JoinPolicy,
  type Worker,
} from './rules.js';

export interface AdmissionContext {
  config: Pick<KubeadmNodeConfig, 'region' | 'cloudController' | 'network'>;
  policy: JoinPolicy;
  authority: KeyPair;
  kube: Kube;
  verifyProof(proof: Proof, binding: Binding): Promise<string>;
  readInstanceFacts(instanceId: string): Promise<InstanceFacts>;
  readLabelsAndTaints: ReadLabelsAndTaints;
  clock: Clock;
  log: Log;
  signal: AbortSignal;
}

interface JoiningWorker extends Worker {
  kubelet: LabelsAndTaints;
  fingerprint: string;
}

const LIFETIME_MS = 365 * DAY;
const BAD_PROOF = [
  'SignatureDoesNotMatch',
  'InvalidClientTokenId',
  'IncompleteSignature',
  'ExpiredToken',
  'RequestExpired',
];

/** A first join and a renewal are the same request. The Node exists before its certificates do. */
export async function admit(admission: AdmissionContext, body: string, proofText: string): Promise<JoinGrant> {
  const { policy, kube, log, signal } = admission;
  const { name, key, nodeConfig, holdPods } = parseRequest(body);
  const role = validateCaller(await identify(admission, body, proofText), name, policy);

  const [facts, existing] = await Promise.all([
    admission.readInstanceFacts(name),
    kube.get(objectPath(NODES, name), signal),
  ]);
  validateCallerRole(role, facts, policy);
  const worker = validateInstance(name, facts, policy);
  const fingerprint = keyFingerprint(key);
  const keyStatus = validateNodeKey(worker, existing, fingerprint);
  if (keyStatus === 'new') {
    const { labels, taints } = await admission.readLabelsAndTaints(worker, nodeConfig);
    const kubelet = { labels, taints: holdPods ? [...taints, PIN_TAINT] : taints };
    await register(admission, { ...worker, kubelet, fingerprint }, existing);
  }

  const grant = await issueNodeCertificates(admission, worker, key.export({ type: 'spki', format: 'pem' }).toString());
  log.info(keyStatus === 'new' ? `Admitted ${name}` : `Issued new certificates to ${name}`);
  return grant;
}

function parseRequest(body: string): { name: string; key: KeyObject; nodeConfig?: string; holdPods: boolean } {
  try {
    const { name, publicKey, nodeConfig, holdPods } = JSON.parse(body) as Record<keyof JoinRequest, unknown>;
    if (typeof name === 'string' && /^[\w.-]{1,253}$/.test(name) && typeof publicKey === 'string') {
      const key = createPublicKey(publicKey);
      if (key.asymmetricKeyDetails?.namedCurve === 'prime256v1') {
        return {
          name,
          key,
          nodeConfig: typeof nodeConfig === 'string' ? nodeConfig : undefined,
          holdPods: holdPods === true,
        };
      }
    }
  } catch {
    // The parsers' messages would quote the request.
  }
  throw new JoinDeniedError(400, 'the request must be JSON with a name and a P-256 public key');
}

async function identify(admission: AdmissionContext, body: string, proofText: string): Promise<string> {
  const proof = parseProof(proofText);
  if (!proof) throw forbiddenError('the request has no signed STS call that covers its body and the cluster id');
  try {
    return await admission.verifyProof(proof, { clusterId: admission.policy.clusterId, body });
  } catch (error) {
    if (!hasCode(error, ...BAD_PROOF)) throw error;
    // STS's message may quote the session token.
    throw forbiddenError(
      `STS rejects the proof (${error.name}): it is stale, or was made for another request or cluster`,
    );
  }
}

function parseProof(text: string): Proof | undefined {
  const value = tryParseJson(text);
  return isProof(value) ? value : undefined;
}

/** Of two requests that race, one meets a conflict here and gets no certificates. */
async function register(admission: AdmissionContext, worker: JoiningWorker, existing?: Node): Promise<void> {
  const { config, kube, signal } = admission;
  const { metadata, spec } = buildNode({ ...config, kubelet: worker.kubelet }, worker);
  metadata.annotations = { ...metadata.annotations, [KEY_ANNOTATION]: worker.fingerprint };
  // Another key, or the terminating taint, means that the Node, its cordon and its pods predate a return to the pool.
  const isLeftOver =
    existing && (existing.metadata.annotations?.[KEY_ANNOTATION] ?? findTaint(existing, TERMINATING_TAINT));
  if (isLeftOver) await removeNodeAndPods(kube, existing, signal);
  if (!existing || isLeftOver) {
    const status = config.network.plugin === 'kubenet' ? { conditions: [AWAITING_ROUTE] } : undefined;
    await kube.create(NODES, { metadata, spec, status }, signal);
    return;
  }
  const { taints: ownTaints = [] } = spec;
  const others = existing.spec.taints?.filter(
    (old) => !ownTaints.some(({ key, effect }) => key === old.key && effect === old.effect),
  );
  const { resourceVersion } = existing.metadata;
  const patch = {
    metadata: { ...metadata, resourceVersion },
    spec: { ...spec, taints: [...(others ?? []), ...ownTaints] },
  };
  await kube.patch(objectPath(NODES, worker.id), patch, signal);
}

async function issueNodeCertificates(
  admission: AdmissionContext,
  { id, names }: Worker,
  publicKey: string,
): Promise<JoinGrant> {
  const { authority } = admission;
  const now = admission.clock.date();
  const notAfter = new Date(now.getTime() + LIFETIME_MS);
  const subject = { publicKey, commonName: `system:node:${id}`, organizations: ['system:nodes'], notAfter };
  const [client, server] = await Promise.all([
    issueCertificate(authority, { ...subject, usage: 'client' }, now),
    issueCertificate(authority, { ...subject, usage: 'server', names }, now),
  ]);
  return { client, server };
}
