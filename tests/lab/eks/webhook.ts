import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { listen } from '../hub/listen.js';
import { requestLog } from '../hub/log.js';

/** Answers an API server's TokenReviews on loopback, with the user that `authenticate(token)` gives or its refusal. */
export async function startWebhook(authenticate, logFile) {
  const log = requestLog(logFile);
  const review = (token) => {
    try {
      return { authenticated: true, user: authenticate(token) };
    } catch (error) {
      return { authenticated: false, error: error.message };
    }
  };
  const server = createServer(async (request, response) => {
    const { apiVersion, kind, spec } = await json(request).catch(() => ({}));
    if (!spec) return response.destroy();
    const status = review(spec.token);
    log.record(status);
    // The client is told no reason.
    const body = { apiVersion, kind, status: { ...status, error: undefined } };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const stop = await listen(server, '127.0.0.1', 0);
  return { url: `http://127.0.0.1:${server.address().port}/authenticate`, reviews: log.entries, stop };
}
