import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { Registry } from 'prom-client';
import { errorMessage } from '../../api/errors.js';
import { type Clock, MINUTE, SECOND } from '../../clients/clock.js';
import type { Log } from '../../clients/journal.js';
import { repeat } from '../../clients/repeat.js';

export interface MetricsServerOptions {
  registry: Registry;
  port: number;
  clock: Clock;
  log: Log;
}

/** Any pod can reach the port, and the same process admits nodes. */
const LIMITS = { connections: 100, idle: 30 * SECOND };

/** Serves from memory until the signal aborts. A port that is taken is tried again, and stops nothing else. */
export function serveMetrics({ registry, port, clock, log }: MetricsServerOptions, signal: AbortSignal): Promise<void> {
  const serve = async (): Promise<void> => {
    const server = createServer(createListener(registry)).setTimeout(LIMITS.idle);
    server.maxConnections = LIMITS.connections;
    try {
      await once(server.listen(port), 'listening', { signal });
      log.info(`Serving metrics on port ${port}`);
      await once(server, 'close', { signal });
    } finally {
      server.close().closeAllConnections();
    }
  };
  return repeat({ clock, log, signal }, 'serve metrics', serve, () => MINUTE);
}

function createListener(registry: Registry): RequestListener {
  return ({ method, url = '' }, response) => {
    const send = (status: number, text: string, type = 'text/plain') =>
      void response.writeHead(status, { 'content-type': type }).end(text);
    if (method !== 'GET' || url.split('?')[0] !== '/metrics') {
      send(404, 'This port serves only GET /metrics\n');
      return;
    }
    registry.metrics().then(
      (text) => send(200, text, registry.contentType),
      (error: unknown) => send(500, errorMessage(error)),
    );
  };
}
