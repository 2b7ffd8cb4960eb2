import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readKubeconfigAccess } from '../../../src/kube/local-access.js';
import { until } from '../until.js';
import { runBinary } from './binary.js';
import { kubeApi } from './kube-api.js';
import { runStandIn } from './stand-in/main.js';

/** Its name in `lab.calls`. */
export const CALLER = 'cluster-autoscaler';

const NAMESPACE = '/api/v1/namespaces/kube-system';
const PODS = `${NAMESPACE}/pods?labelSelector=app.kubernetes.io/instance%3Dcluster-autoscaler`;

/**
 * The autoscaler of a `RunningCluster`. The pod of kwarm's release only idles. For as long as each such pod runs, this
 * runs `binary`, or else the stand-in, in the hub: with the pod's flags and ServiceAccount, and its instance's role.
 */
export class Autoscaler {
  /** All that it has logged. */
  lines = [];
  #lab;
  #cluster;
  #binary;
  #following;
  #failure;
  /** `{ pod, stop, hasLooped }` */
  #process;

  constructor(lab, cluster, binary = process.env.LAB_AUTOSCALER) {
    this.#lab = lab;
    this.#cluster = cluster;
    this.#binary = binary;
  }

  /** Resolves once it has begun its first loop. `editFlags` may change the pod's flags. */
  async start(editFlags = (flags) => flags) {
    this.#following = startTask((signal) => this.#follow(editFlags, signal), this.#fail);
    await until('the autoscaler to start', () => this.#check()?.hasLooped, { seconds: 240 });
  }

  /** Rejects if it had ended by itself. */
  async stop() {
    await this.#following?.();
    await this.#process?.stop();
    this.#process = undefined;
    this.#check();
  }

  /** Its calls to AWS with this action. */
  calls(action) {
    return this.#lab.calls.filter((call) => call.caller === CALLER && call.action === action);
  }

  async #follow(editFlags, signal) {
    const access = await readKubeconfigAccess(this.#cluster.kubeconfig);
    const admin = kubeApi(access, signal);
    const isRunning = ({ metadata, status }) => status.phase === 'Running' && !metadata.deletionTimestamp;
    for (; ; await sleep(500, undefined, { signal })) {
      const pods = await admin.list(PODS).catch((error) => this.#log(`lab: ${error.message}`));
      const pod = pods?.find(isRunning);
      if (!pods || pod?.metadata.uid === this.#process?.pod.metadata.uid) continue;
      await this.#process?.stop();
      this.#process = pod && (await this.#launch(pod, editFlags, admin, access));
    }
  }

  async #launch(pod, editFlags, admin, access) {
    const { serviceAccountName, nodeName, containers } = pod.spec;
    const request = { spec: { expirationSeconds: 6 * 3600 } };
    const { status } = await admin.send('POST', `${NAMESPACE}/serviceaccounts/${serviceAccountName}/token`, request);
    const { cloud } = this.#lab;
    const { Roles } = await cloud.roles.profile(cloud.instances.get(nodeName).profile);
    const launched = { pod, hasLooped: false };
    const settings = {
      args: editFlags(containers[0].command.slice(1)),
      access: { ...access, credential: { token: status.token } },
      aws: {
        region: containers[0].env.find(({ name }) => name === 'AWS_REGION').value,
        credentials: cloud.credentials.issue(CALLER, Roles[0], { isInstance: false }),
      },
      log: (line) => {
        launched.hasLooped ||= line.endsWith('Starting main loop');
        this.#log(line);
      },
    };
    this.#log(`lab: starting ${this.#binary || 'the stand-in'} for ${pod.metadata.name}: ${settings.args.join(' ')}`);
    const run = (signal) => (this.#binary ? runBinary(this.#binary, settings, signal) : runStandIn(settings, signal));
    return Object.assign(launched, { stop: startTask(run, this.#fail) });
  }

  #log(line) {
    this.lines.push(line);
    appendFileSync(join(this.#lab.logs, 'autoscaler.log'), `${line}\n`);
  }

  #fail = (error) => {
    this.#failure ??= new Error(`The autoscaler ended:\n${this.lines.slice(-10).join('\n')}`, { cause: error });
  };

  #check() {
    if (this.#failure) throw this.#failure;
    return this.#process;
  }
}

/** Gives the function that aborts the task and waits for its end. */
function startTask(task, onError) {
  const controller = new AbortController();
  const ended = task(controller.signal).catch((error) => controller.signal.aborted || onError(error));
  return async () => {
    controller.abort();
    await ended;
  };
}
