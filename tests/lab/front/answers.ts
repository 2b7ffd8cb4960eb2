import { randomUUID } from 'node:crypto';

/** Writes a handler's result in the call's protocol. Fields that the model does not have are left out. */
export function resultAnswer({ service, action, model }, result = {}) {
  if (service === 'eks') return restJson(200, result);
  if (!model) return json(200, result);
  const { output } = model.operations[action];
  const content = output ? serialize(model, output, result) : '';
  const namespace = model.metadata.xmlNamespace?.uri ?? model.metadata.xmlNamespace;
  const body =
    model.metadata.protocol === 'ec2'
      ? element('requestId', randomUUID()) + (output ? content : element('return', 'true'))
      : (output ? element(output.resultWrapper, content) : '') + element('ResponseMetadata', requestId());
  return xml(200, `<${action}Response xmlns="${namespace}">${body}</${action}Response>`);
}

export function errorAnswer({ service, model }, { status, code, message }) {
  const fields = element('Code', code) + element('Message', escape(message));
  if (service === 's3') return xml(status, element('Error', fields + requestId()));
  if (service === 'ec2') return xml(status, element('Response', element('Errors', element('Error', fields))));
  if (service === 'eks') return restJson(status, { message }, { 'x-amzn-errortype': code });
  if (!model) return json(status, { __type: code, message });
  const type = element('Type', status < 500 ? 'Sender' : 'Receiver');
  return xml(status, element('ErrorResponse', element('Error', type + fields) + requestId()));
}

/** The error code in an answer of any protocol. */
export function errorCode({ status, headers, body }) {
  if (status < 400) return undefined;
  const [, inXml, inJson] = /<Code>(.*?)<\/Code>|"__type":\s*"(.*?)"/.exec(body.toString()) ?? [];
  return inXml ?? inJson ?? headers?.['x-amzn-errortype'] ?? String(status);
}

function serialize(model, reference, value) {
  const shape = model.shapes[reference.shape];
  if (shape.type === 'structure') {
    return Object.entries(shape.members)
      .filter(([name]) => value[name] !== undefined)
      .map(([name, member]) => element(member.locationName ?? name, serialize(model, member, value[name])))
      .join('');
  }
  if (shape.type === 'list') {
    const name = shape.member.locationName ?? 'member';
    return value.map((item) => element(name, serialize(model, shape.member, item))).join('');
  }
  return escape(shape.type === 'timestamp' ? new Date(value).toISOString() : String(value));
}

function requestId() {
  return element('RequestId', randomUUID());
}

function element(name, content) {
  return `<${name}>${content}</${name}>`;
}

function escape(text) {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

function xml(status, body) {
  return { status, headers: { 'content-type': 'text/xml' }, body };
}

function restJson(status, value, more = {}) {
  const headers = { 'content-type': 'application/json', 'x-amzn-requestid': randomUUID(), ...more };
  return { status, headers, body: JSON.stringify(value) };
}

function json(status, value) {
  return { status, headers: { 'content-type': 'application/x-amz-json-1.1' }, body: JSON.stringify(value) };
}
