import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { request as send } from 'node:http';
import { join } from 'node:path';
import { pushImage } from '../content/push.js';
import { startDaemon } from '../hub/daemon.js';
import { folders } from '../hub/settings.js';
import { Traffic } from './traffic.js';

/** A real registry behind a proxy that logs and disturbs its traffic. */
export class Registry extends Traffic {
  /** `{ username, password }` makes it ask for them. */
  login;
  /** True makes it answer a `Range` with the whole blob. */
  ignoresRanges = false;
  /** Each distinct `Authorization` header that it was sent. */
  authorizations = new Set();
  #daemon;
  #folder;

  constructor(host, { logs, onError }) {
    super(join(logs, `${host}.log`), onError);
    this.host = host;
  }

  async start(sites) {
    this.#folder = await mkdtemp(join(folders.run, 'registry-'));
    const config = join(this.#folder, 'config.yaml');
    const storage = { filesystem: { rootdirectory: this.#folder }, delete: { enabled: true } };
    await writeFile(
      config,
      JSON.stringify({ version: '0.1', storage, log: { level: 'error', accesslog: { disabled: true } } }),
    );
    this.#daemon = await startDaemon(join(this.#folder, 'output.log'), (port) => ({
      file: join(folders.cache, 'bookworm/usr/bin/docker-registry'),
      args: ['serve', config],
      env: { REGISTRY_HTTP_ADDR: `127.0.0.1:${port}`, REGISTRY_HTTP_RELATIVEURLS: 'true' },
    }));
    await sites.add(
      this.host,
      this.serve((request) => this.#answer(request)),
    );
    return this;
  }

  /** Stores an image, or a list of them as an index, as `repository:tag`, unseen by the log. Gives its digest. */
  push(name, image) {
    return pushImage(this.#daemon.url, name, image);
  }

  async stop() {
    await this.#daemon.stop();
    await rm(this.#folder, { recursive: true });
  }

  async #answer(request) {
    const { method, url: path, headers } = request;
    if (headers.authorization) this.authorizations.add(headers.authorization);
    if (this.login && headers.authorization !== `Basic ${btoa(`${this.login.username}:${this.login.password}`)}`) {
      return { status: 401, headers: { 'www-authenticate': `Basic realm="${this.host}"` } };
    }
    if (this.ignoresRanges) delete headers.range;
    const outgoing = send(this.#daemon.url, { method, path, headers });
    request.once('error', (error) => outgoing.destroy(error));
    const [incoming] = await once(request.pipe(outgoing), 'response');
    return { status: incoming.statusCode, headers: incoming.headers, body: incoming };
  }
}
