import { buffer } from 'node:stream/consumers';
import { parseInput } from './query-input.js';
import { restOperation } from './rest-operation.js';
import { s3Operation } from './s3-operation.js';
import { serviceModel, speaksQuery } from './service-model.js';
import { readSignature } from './signature.js';

/** Reads a request whole, and names its service and action. */
export async function readCall(incoming) {
  const [, path, search] = /^([^?]*)\??(.*)$/s.exec(incoming.url);
  const { method, url, headers } = incoming;
  const request = { method, url, path, query: new URLSearchParams(search), headers, body: await buffer(incoming) };
  const signature = readSignature(request);
  // Only S3 serves unsigned requests, and STS where a token is the proof.
  const isWebIdentity = !signature && method === 'POST' && form(request).get('Action') === 'AssumeRoleWithWebIdentity';
  const service = signature?.service ?? (isWebIdentity ? 'sts' : 's3');
  const call = { request, signature, service, region: signature?.region, client: incoming.socket.remoteAddress };
  if (service === 's3') return { ...call, ...s3Operation(request) };
  if (service === 'eks') return { ...call, ...restOperation(serviceModel(service), request) };
  if (speaksQuery(service)) {
    const fields = form(request);
    return { ...call, model: serviceModel(service, fields.get('Version')), action: fields.get('Action') };
  }
  return { ...call, action: headers['x-amz-target']?.split('.').at(-1) ?? `${method} ${path}` };
}

/** Apart from `readCall`, because AWS checks the signature before the parameters. */
export function readParams({ params, model, action, request }) {
  if (params) return params;
  if (model) return parseInput(model, action, form(request));
  return request.headers['x-amz-target'] ? JSON.parse(request.body.toString() || '{}') : {};
}

function form({ query, body }) {
  return new URLSearchParams([...query, ...new URLSearchParams(body.toString())]);
}
