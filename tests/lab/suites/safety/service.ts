import { createInterface } from 'node:readline';
import { execa } from 'execa';
import { until } from '../../until.js';

/** A Deployment of two pods behind a Service and a budget, and a client on another node that requests it. */
export class Service {
  /** What each request gave: the pod's name, or `failed`. */
  answers = [];
  #client;

  constructor(cluster, image) {
    Object.assign(this, { cluster, image });
  }

  async deploy() {
    const [metadata, labels] = [{ name: 'app' }, { app: 'app' }];
    const selector = { matchLabels: labels };
    const container = {
      name: 'app',
      image: this.image,
      readinessProbe: { httpGet: { port: 8080 }, periodSeconds: 1, timeoutSeconds: 10 },
      lifecycle: { preStop: { sleep: { seconds: 5 } } },
    };
    const apart = { weight: 100, podAffinityTerm: { labelSelector: selector, topologyKey: 'kubernetes.io/hostname' } };
    const affinity = { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [apart] } };
    const template = { metadata: { labels }, spec: { affinity, containers: [container] } };
    const items = [
      { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { replicas: 2, selector, template } },
      { apiVersion: 'v1', kind: 'Service', metadata, spec: { selector: labels, ports: [{ port: 8080 }] } },
      { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { minAvailable: 1, selector } },
    ];
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    await execa('kubectl', ['--kubeconfig', this.cluster.kubeconfig, 'apply', '-f', '-'], { input });
    await this.rolledOut();
  }

  async startClient(instance = this.cluster.controlPlane()) {
    const { cluster } = this;
    await cluster.runPod('client', this.image, instance);
    const url = `http://${(await cluster.get('service', 'app')).spec.clusterIP}:8080`;
    const get = `timeout 10 wget -qO- ${url}`;
    // kube-proxy may not have the Service yet.
    const loop = `until ${get}; do sleep 1; done; while :; do ${get} || echo failed; sleep 0.2; done`;
    const args = ['--kubeconfig', cluster.kubeconfig, 'exec', 'client', '--', 'sh', '-c', loop];
    this.#client = execa('kubectl', args, { reject: false });
    createInterface({ input: this.#client.stdout }).on('line', (line) => this.answers.push(line));
    await until('the first answer', () => this.answers.length > 0);
  }

  stopClient() {
    this.#client?.kill();
  }

  /** The requests that have failed, once the client has shown that it is still at work. */
  async failures() {
    const { length } = this.answers;
    await until('more answers', () => this.answers.length > length + 2);
    return this.answers.filter((line) => !line.startsWith('app-'));
  }

  async budget(minAvailable) {
    await this.cluster.kubectl('patch', 'pdb', 'app', '--type=merge', '-p', JSON.stringify({ spec: { minAvailable } }));
  }

  /** `NODE POD` for each pod that is not being deleted, sorted. */
  async placements() {
    const { items } = await this.cluster.get('pods', '--selector=app=app');
    const staying = items.filter(({ metadata }) => !metadata.deletionTimestamp);
    return staying.map(({ metadata, spec }) => `${spec.nodeName} ${metadata.name}`).sort();
  }

  async nodes() {
    return [...new Set((await this.placements()).map((each) => each.split(' ')[0]))];
  }

  rolledOut() {
    return this.cluster.kubectl('rollout', 'status', 'deployment/app', '--timeout=180s');
  }
}
