import { json } from 'node:stream/consumers';
import type { STSClient } from '@aws-sdk/client-sts';
import {
  JOIN_PATH,
  type JoinDenial,
  type JoinGrant,
  type JoinRequest,
  MAX_JOIN_REQUEST_BYTES,
  PROOF_HEADER,
} from '../../../api/formats/join.js';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import { PORTS } from '../../../api/names.js';
import { signProof } from '../../../clients/aws/identity-proof.js';
import { SECOND } from '../../../clients/clock.js';
import { httpRequest } from '../../../clients/network/request.js';

/**
 * Rejects with a `JoinRefusedError`, or with another error where the controller cannot be reached or cannot tell yet.
 */
export type RequestJoin = (request: JoinRequest, signal: AbortSignal) => Promise<JoinGrant>;

export class JoinRefusedError extends Error {
  override name = 'JoinRefusal';
}

export interface JoinResponse {
  status: number;
  body: JoinGrant | JoinDenial;
}

export type PostJoin = (body: string, signal: AbortSignal) => Promise<JoinResponse>;

/** Where the controller cannot get the node config from S3, it is sent this instance's copy. */
export function createJoinRequester(post: PostJoin, readNodeConfig: () => Promise<string | undefined>): RequestJoin {
  return async (joinRequest, signal) => {
    let answer = await post(JSON.stringify(joinRequest), signal);
    if ('needsNodeConfig' in answer.body) {
      const whole = JSON.stringify({ ...joinRequest, nodeConfig: await readNodeConfig() } satisfies JoinRequest);
      if (Buffer.byteLength(whole) <= MAX_JOIN_REQUEST_BYTES) answer = await post(whole, signal);
    }
    if (answer.status === 200) return answer.body as JoinGrant;
    const { reason } = answer.body as JoinDenial;
    throw answer.status < 500 ? new JoinRefusedError(`The controller refuses the join: ${reason}`) : new Error(reason);
  };
}

/** It trusts no authority but the cluster's, and uses no proxy. */
export function createJoinPoster({ api, clusterId }: KubeadmNodeConfig, sts: STSClient): PostJoin {
  return async (body, signal) => {
    const headers = { [PROOF_HEADER]: JSON.stringify(await signProof(sts, { clusterId, body })) };
    const options = { method: 'POST', headers, ca: api.caCertificate, agent: false, timeout: 10 * SECOND, signal };
    const response = await httpRequest(new URL(`https://${api.host}:${PORTS.join}${JOIN_PATH}`), { ...options, body });
    const { statusCode: status = 0 } = response;
    const answer = await json(response).catch((cause: unknown) => {
      throw new Error(`${api.host} answered HTTP ${status} without a whole JSON body`, { cause });
    });
    return { status, body: answer as JoinResponse['body'] };
  };
}
