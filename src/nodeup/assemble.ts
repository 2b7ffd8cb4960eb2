import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import type { NodeConfig } from '../api/formats/node-config.js';
import { LAUNCH_HOOK } from '../api/names.js';
import { checkedClient } from '../clients/aws/checked-client.js';
import { instanceMetadata } from '../clients/aws/instance-metadata.js';
import { awsRequestHandler } from '../clients/aws/request-handler.js';
import { S3Folder } from '../clients/aws/s3-folder.js';
import { s3Client } from '../clients/aws/s3.js';
import { SECOND, systemClock as clock } from '../clients/clock.js';
import { journal } from '../clients/journal.js';
import { programRunner } from '../clients/program.js';
import type { Agent, AgentRole } from './agent.js';
import { resolveContainerdPaths } from './containerd/config.js';
import { readCriRuntimes } from './containerd/cri-status.js';
import { assembleContent } from './content/assemble.js';
import type { AgentContext } from './context.js';
import { ScaleOutRecorder } from './history/recorder.js';
import { Host } from './host.js';
import { LifecycleHook } from './lifecycle/lifecycle-hook.js';
import { createReportSender } from './lifecycle/report-sender.js';
import { Reporter } from './lifecycle/reporter.js';
import { watchTargetState } from './lifecycle/target-state.js';
import { observeLog, startLogUploads } from './logs/assemble.js';
import { createRedactorLoader, redactReport } from './logs/secrets.js';
import type { LogUploader } from './logs/uploader.js';
import { agentDownloader } from './prepare/download.js';
import { rebootIfDue } from './prepare/kernel-parameters.js';
import { createPreparer } from './prepare/prepare.js';

/** `autoScaling` has the credentials that the hook has already fetched, so that a join need not wait for them. */
export type RoleFactory<C extends NodeConfig> = (
  context: AgentContext<C>,
  autoScaling: AutoScalingClient,
) => AgentRole<C>;

/** Connects the agent's steps to the real instance and to AWS. */
export async function assembleAgent<C extends NodeConfig>(
  config: C,
  command: AgentContext['command'],
  role: RoleFactory<C>,
  signal: AbortSignal,
): Promise<Agent> {
  const { region } = config;
  const architecture = process.arch === 'arm64' ? 'arm64' : 'amd64';
  const host = new Host(programRunner());
  const metadata = instanceMetadata();
  // Short timeouts: the hook retries by itself, and one slow call must not use up a 30 s timeout.
  const requestHandler = awsRequestHandler({ connectionTimeout: 2 * SECOND, socketTimeout: 4 * SECOND });
  const autoScaling = checkedClient('autoscaling', new AutoScalingClient({ region, maxAttempts: 1, requestHandler }));
  const s3 = s3Client(region);
  const configBase = new S3Folder(s3, config.configBase);
  let uploader: LogUploader | undefined = undefined;
  const log = observeLog(journal, () => uploader?.notify());
  const shared = { host, clock, log, signal };
  const { content, source, readAhead, pins, pullImages } = await assembleContent({
    ...shared,
    config,
    architecture,
    command,
    configBase,
    onChange: () => reporter.update(),
  });
  const sendReport = createReportSender(config, configBase);
  const loadRedactor = createRedactorLoader({ config, host, listWarmUps: () => source.content.warmUp });
  const reporter: Reporter = new Reporter({
    ...shared,
    group: config.instanceGroup,
    describeContent: (phase) => content.describe(phase),
    send: async (report) =>
      sendReport(
        report.phase === 'abandoned' ? 'abandoned' : 'latest',
        JSON.stringify(await redactReport(report, loadRedactor)),
      ),
  });

  const context: AgentContext<C> = {
    config,
    architecture,
    command,
    host,
    metadata,
    download: agentDownloader(() => s3),
    pullImages,
    pins,
    loadedRuntimes: (stage) => readCriRuntimes(resolveContainerdPaths(config.containerd).socket, stage),
    clock,
    log,
  };
  const { programs, ownNode: node, ...membership } = role(context, autoScaling);
  const send = (text: string) => sendReport('scaleouts', text);
  const scaleOuts =
    node && (await ScaleOutRecorder.open({ ...shared, group: config.instanceGroup, node, content, send }));
  const { logUploader, join } = await startLogUploads({
    ...shared,
    log: journal,
    role: membership,
    loadRedactor,
    send: (text) => sendReport('logs', text),
  });
  uploader = logUploader;
  return {
    ...membership,
    join,
    logUploader,
    targets: watchTargetState(context, signal),
    prepare: createPreparer(context, programs, signal),
    waitForContainerd: (stage) => programs.waitForContainerd({ ...context, signal: stage }),
    rebootIfDue: (stage) => rebootIfDue({ ...context, signal: stage }),
    content,
    readAhead,
    reporter,
    scaleOuts,
    hook: new LifecycleHook({ name: LAUNCH_HOOK, group: config.autoScalingGroup, autoScaling, metadata, clock, log }),
    clock,
    log,
  };
}
