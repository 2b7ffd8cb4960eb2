import { generateKeyPairSync, sign } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parse, parseAllDocuments } from 'yaml';
import { folders } from '../../hub/settings.js';

export async function example(name) {
  const source = await readFile(`examples/pod-role/${name}.yaml`, 'utf8');
  return parseAllDocuments(source).map((document) => document.toJS());
}

/** An OIDC provider for people, on the lab's web server. */
export async function identityProvider(lab, issuer) {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const serve = (path, document) => lab.mirror.put(`${issuer}/${path}`, { text: JSON.stringify(document) });
  await serve('.well-known/openid-configuration', { issuer, jwks_uri: `${issuer}/keys` });
  await serve('keys', { keys: [{ ...publicKey.export({ format: 'jwk' }), kid: 'one', alg: 'RS256', use: 'sig' }] });
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');
  return {
    issuer,
    authority: await readFile(join(folders.run, 'ca.crt'), 'utf8'),
    tokenFor(claims) {
      const exp = Math.floor(Date.now() / 1000) + 3600;
      const signed = `${encode({ alg: 'RS256', kid: 'one' })}.${encode({ iss: issuer, exp, ...claims })}`;
      return `${signed}.${sign('sha256', Buffer.from(signed), privateKey).toString('base64url')}`;
    },
  };
}

/** Calls the API with a token or with nothing, and checks its certificate against `servername`. */
export async function callApi(kubeconfig, path, { token, servername, body } = {}) {
  const [{ cluster }] = parse(await readFile(kubeconfig, 'utf8')).clusters;
  const ca = Buffer.from(cluster['certificate-authority-data'], 'base64');
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  const options = { ca, servername, headers, method: body ? 'POST' : 'GET', agent: false };
  const response = await new Promise((resolve, reject) =>
    request(cluster.server + path, options, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body)),
  );
  return { status: response.statusCode, text: await text(response) };
}

/** Who the API takes a token's bearer for, or the status with which it refuses. */
export async function identifyBearer(kubeconfig, token) {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  const answer = await callApi(kubeconfig, '/apis/authentication.k8s.io/v1/selfsubjectreviews', { token, body });
  return answer.status === 201 ? JSON.parse(answer.text).status.userInfo : answer.status;
}

export function parseClaims(token) {
  return JSON.parse(Buffer.from(token.split('.')[1], 'base64url').toString());
}
