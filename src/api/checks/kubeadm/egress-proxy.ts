import { fieldError, type Finding } from '../../finding.js';
import type { Cluster } from '../../manifest.js';
import { parseProxyHost, proxyExcludes } from '../../settings/egress-proxy.js';

const HOST = 'egressProxy.httpProxy.host';
const EXCLUSION = /^(\*|[\w.:[\]-]+(\/\d{1,3})?)$/;

/** No message quotes the host, which may hold a password. */
export function* checkEgressProxy(cluster: Cluster): Generator<Finding> {
  const { egressProxy } = cluster.spec;
  if (!egressProxy) return;
  const { host, port } = egressProxy.httpProxy;
  const address = parseProxyHost(host);
  if (host.includes('@')) {
    const message =
      "must hold no user or password, since it goes into user data, which is no place for a secret; have the proxy admit the VPC's addresses";
    yield fieldError(cluster, HOST, message);
  } else if (!address) {
    yield fieldError(cluster, HOST, 'must be the name or IP address of an HTTP proxy, such as proxy.example.com');
  } else if (port && address.port && port !== address.port) {
    yield fieldError(cluster, HOST, `has the port ${address.port}, but port is ${port}; keep one`);
  }
  const invalid = proxyExcludes(egressProxy).find((entry) => !EXCLUSION.test(entry));
  if (invalid !== undefined) {
    const message = `${JSON.stringify(invalid.slice(0, 80))} is not a domain, address or range; write them as corp.example.com,10.1.0.0/16`;
    yield fieldError(cluster, 'egressProxy.excludes', message);
  }
}
