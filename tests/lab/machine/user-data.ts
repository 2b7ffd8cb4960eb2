import { gunzipSync } from 'node:zlib';

export const NODE_CONFIG_TYPE = 'application/node.eks.aws';

/** The scripts that cloud-init would run, in order. Throws on any other kind of user data. */
export function userDataScripts(bytes) {
  const text = decompress(bytes);
  if (text === '') return [];
  if (text.startsWith('#!')) return [text];
  const parts = splitMultipart(text);
  if (!parts) throw new Error(`The lab runs only shell scripts as user data, not: ${text.split('\n', 1)[0]}`);
  return parts.filter(({ type }) => type !== NODE_CONFIG_TYPE).flatMap(({ content }) => userDataScripts(content));
}

export function decompress(bytes) {
  return (bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes) : bytes).toString();
}

/** Each part's `{ type, content }`, if this is a MIME message of parts. */
export function splitMultipart(text) {
  const { headers, body } = splitEntity(text);
  const [, boundary] = /^content-type:\s*multipart\/[^]*?boundary="?([^"\s;]+)/im.exec(headers) ?? [];
  if (!boundary) return undefined;
  return body
    .split(`--${boundary}`)
    .slice(1, -1)
    .map((part) => readPart(splitEntity(part)));
}

function splitEntity(text) {
  const [, headers = '', body = ''] = /^([^]*?)\r?\n\r?\n([^]*)$/.exec(text) ?? [];
  return { headers, body };
}

function readPart({ headers, body }) {
  const encoding = /^content-transfer-encoding:\s*base64/im.test(headers) ? 'base64' : 'utf8';
  const [, type] = /^content-type:\s*([^;\s]+)/im.exec(headers) ?? [];
  return { type, content: Buffer.from(body.replace(/\r?\n$/, ''), encoding) };
}
