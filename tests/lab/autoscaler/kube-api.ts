import { once } from 'node:events';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';

/** Plain requests to an API server. Unlike kwarm's client it can PUT, as the autoscaler's role may not patch a Node. */
export function kubeApi({ server, ca, credential: { token, ...certificate } }, signal) {
  const agent = new Agent({ keepAlive: true, timeout: 30_000, ca, ...certificate });
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };

  async function open(method, path, body = undefined) {
    const sent = request(server + path, { method, headers, agent, signal }).end(JSON.stringify(body));
    const [response] = await once(sent, 'response');
    // From here on, whoever reads the response gets the error.
    sent.on('error', () => undefined);
    if (response.statusCode < 300) return response;
    throw Object.assign(new Error(`${method} ${path}: ${(await json(response)).message}`), {
      status: response.statusCode,
    });
  }

  const send = async (method, path, body = undefined) => json(await open(method, path, body));
  return {
    send,
    list: async (path) => (await send('GET', path)).items,
    /** `path` has a query already. */
    async *watch(path) {
      const response = await open('GET', `${path}&watch=true`);
      // Not readline, which would leave the connection open once the caller has seen enough.
      let rest = '';
      for await (const chunk of response.setEncoding('utf8')) {
        const lines = (rest + chunk).split('\n');
        rest = lines.pop();
        for (const line of lines) yield JSON.parse(line).object;
      }
    },
  };
}
