import { errorMessage } from '../../../api/errors.js';
import { parseSnapshotLabel, type RestoreRequest } from '../../../api/formats/etcd-store.js';
import { MINUTE } from '../../../clients/clock.js';
import { applyBuiltIns, BUILT_INS_ANNOTATION, getBuiltInsVersion } from './built-ins.js';
import { ensureCertificates } from './certificates.js';
import { CONTROLLER_UNIT } from './controller.js';
import type { EncryptionFollower } from './encryption.js';
import { prepareData, readOrigin, writeOrigin } from './etcd-data.js';
import { adoptKeptSnapshot } from './kept-snapshot.js';
import type { ControlPlaneNode } from './control-plane-node.js';
import { ensureOwnNode, restartKubelet } from './own-node.js';
import { ENCRYPTION } from './paths.js';
import type { Peers } from './peers.js';
import { restoreIfRequested } from './restore.js';
import { validateServing, stopStaticPods, writeStaticPods } from './static-pods.js';

const CERTIFICATE_CHECK = 60 * MINUTE;

/**
 * Takes a node whose etcd volume is mounted from stopped to serving, and back for a restore, a renewal or new
 * encryption keys. No step waits for etcd: each fails and is tried again, so that a member without a quorum still sees
 * a restore request.
 */
export class ControlPlaneReconciler {
  private stage: 'stopped' | 'started' | 'serving' = 'stopped';
  private certificates = '';
  private certificatesChecked = -Infinity;
  private unanswered?: RestoreRequest;

  constructor(
    private readonly node: ControlPlaneNode,
    private readonly peers: Peers,
    private readonly encryption: EncryptionFollower | undefined,
    private readonly onServing: () => void,
  ) {}

  get isServing(): boolean {
    return this.stage === 'serving';
  }

  async step(): Promise<void> {
    // These all fail while S3 is down. That must not block a node that has all it needs on disk.
    const errors: unknown[] = [];
    for (const work of [() => this.renew(), () => this.restore(), () => this.loadKeys()])
      await work().catch((error: unknown) => errors.push(error));
    try {
      if (this.stage === 'stopped' && this.certificates) await this.start();
      if (this.stage === 'started') await this.finishStartup();
      if (this.stage === 'serving') await this.report();
    } catch (error) {
      errors.push(error);
    }
    if (errors.length > 0) throw new AggregateError(errors, errors.map(errorMessage).join('; '));
  }

  async ensureNode(): Promise<void> {
    await ensureOwnNode(this.node, { [BUILT_INS_ANNOTATION]: getBuiltInsVersion(this.node) });
  }

  private async renew(): Promise<void> {
    const now = this.node.clock.date().getTime();
    if (now < this.certificatesChecked + CERTIFICATE_CHECK) return;
    const certificates = await ensureCertificates(this.node);
    if (certificates !== this.certificates) this.stage = 'stopped';
    [this.certificates, this.certificatesChecked] = [certificates, now];
  }

  private async restore(): Promise<void> {
    this.unanswered = await restoreIfRequested(this.node, async () => {
      this.stage = 'stopped';
      await this.systemctl('stop', CONTROLLER_UNIT);
      await stopStaticPods(this.node);
    });
  }

  private async loadKeys(): Promise<void> {
    await this.encryption?.sync(this.isServing, () => (this.stage = 'stopped'));
  }

  private async start(): Promise<void> {
    const { node, peers } = this;
    if (this.encryption && !node.host.exists(ENCRYPTION)) throw new Error('the API server has no encryption keys yet');
    const { start } = await prepareData(node, peers.addresses);
    await writeStaticPods(node, this.certificates, start);
    await restartKubelet(node);
    this.stage = 'started';
  }

  private async finishStartup(): Promise<void> {
    const { node } = this;
    await validateServing(node);
    const origin = await readOrigin(node);
    if (origin?.served === false) await writeOrigin(node, { ...origin, served: true });
    await this.ensureNode();
    if (parseSnapshotLabel(this.unanswered?.snapshot ?? '') === 'kept') await adoptKeptSnapshot(node);
    await applyBuiltIns(node);
    await this.systemctl('restart', CONTROLLER_UNIT);
    this.stage = 'serving';
    node.log.info('The control plane is serving');
    this.onServing();
  }

  private async report(): Promise<void> {
    const { name, instance, store, log } = this.node;
    if (!(await store.hasHeldData(name))) await store.recordData(name, instance.id);
    if (!this.unanswered) return;
    await store.answer(this.unanswered, name, {});
    log.info(`Restored the etcd snapshot ${this.unanswered.snapshot}`);
    this.unanswered = undefined;
  }

  private async systemctl(...args: string[]): Promise<void> {
    await this.node.host.run('systemctl', args, this.node.signal);
  }
}
