import type { EksNodeConfig } from '../../api/formats/node-config.js';
import type { CredentialsProvider } from '../../clients/aws/credentials.js';
import { createEksToken } from '../../clients/aws/eks-token.js';
import { MINUTE } from '../../clients/clock.js';
import { KUBELET } from '../../kube/actors.js';
import { type Kube, kubeClient } from '../../kube/client.js';
import { createNoticeResponder, type NoticeResponder } from '../../kube/notice-responder.js';
import { type Node, NODES, objectPath } from '../../kube/objects.js';
import type { AgentContext } from '../context.js';
import { NoticePublisher } from '../notices/notice-publisher.js';
import { readNodeName } from './nodeadm.js';

/** EKS asks STS about each token that it has not seen. */
const TOKEN_REUSE = MINUTE;

/** The instance's Node. No controller of kwarm's runs in the cluster, so the agent responds to its own notices. */
export class OwnNode {
  readonly notices: NoticePublisher;
  private readonly responder: NoticeResponder;

  constructor(
    private readonly context: AgentContext,
    readonly kube: Kube,
  ) {
    const { config, host, metadata, clock, log } = context;
    this.notices = new NoticePublisher({ metadata, kube, readNodeName: () => readNodeName(host), clock, log });
    this.responder = createNoticeResponder({ kube, settings: config.terminations, actor: KUBELET, clock, log });
  }

  async read(signal: AbortSignal): Promise<Node | undefined> {
    return this.kube.get(objectPath(NODES, await readNodeName(this.context.host)), signal);
  }

  /** Begins or calls off what the Node's notice asks for, and gives the Node as it was before. */
  async respond(signal: AbortSignal): Promise<Node | undefined> {
    const node = await this.read(signal);
    if (node) await this.responder.respond(node, signal);
    return node;
  }
}

/** The API, with the identity that kubelet has: EKS takes the instance's role for its Node. */
export function connectAsNode({ config, clock }: AgentContext<EksNodeConfig>, credentials: CredentialsProvider): Kube {
  const { name: eksName, endpoint: server, certificateAuthority } = config.eks;
  const ca = Buffer.from(certificateAuthority, 'base64').toString();
  let last = { token: '', at: -Infinity };
  return kubeClient(async () => {
    // By the time of day, which also passes in hibernation.
    const at = clock.date().getTime();
    if (Math.abs(at - last.at) >= TOKEN_REUSE)
      last = { token: await createEksToken({ region: config.region, eksName, credentials }), at };
    return { server, ca, credential: { token: last.token } };
  });
}
