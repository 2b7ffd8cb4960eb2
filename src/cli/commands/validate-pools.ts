import { formatProblem } from '../../api/finding.js';
import { formatBytes, formatSeconds } from '../../api/values/units.js';
import type { PoolReport } from '../../operations/pools/assess.js';
import type { TransferEstimate } from '../../operations/pools/throughput.js';
import { type PoolFinding, validatePools } from '../../operations/pools/validate.js';
import { createInterruptSignal } from '../interrupt.js';
import { toClusterOptions } from '../options.js';
import { formatTable, printData } from '../output/result.js';
import { createColours, escapeControlCharacters, printColoured } from '../output/terminal.js';
import type { Handler, OutputFlags } from '../program/flags.js';

const ESTIMATE_NOTE =
  "Estimates: a layer's unpacked size is what its gzip trailer states, or else 2.5 times its size.\n" +
  'Times count only the disk; booting, the network and warm-ups add to them.\n';

export const validateWarmPool: Handler<OutputFlags & { filename?: string[] }> = async ([name], flags) => {
  const result = await validatePools({
    ...toClusterOptions(flags, name),
    files: flags.filename,
    signal: createInterruptSignal(),
  });
  if (flags.output === 'table') {
    printColoured(
      [
        ...result.groups.map(formatPoolReport).map(escapeControlCharacters),
        ESTIMATE_NOTE,
        formatPoolFindings(result.findings),
      ].join('\n'),
    );
  } else printData(flags.output, result);
  if (result.findings.some(({ severity }) => severity === 'error')) process.exitCode = 1;
};

function formatPoolReport(report: PoolReport): string {
  const { name, architecture, architectureFrom, images, artifacts } = report;
  const source =
    architectureFrom === 'ec2' ? 'as EC2 gives it' : "judged by the instance type's name; EC2 was not asked";
  const imageRows = images.map((image) => [
    image.download,
    formatSize(image.compressedBytes),
    formatSize(image.estimatedUnpackedBytes),
  ]);
  const artifactRows = artifacts.map((artifact) => [artifact.source, artifact.path, formatSize(artifact.bytes)]);
  return [
    `InstanceGroup/${name}: linux/${architecture}, ${source}\n`,
    formatTable(['IMAGE', 'COMPRESSED', 'UNPACKED (ESTIMATE)'], imageRows),
    artifacts.length > 0 ? formatTable(['ARTIFACT', 'PATH', 'SIZE'], artifactRows) : '',
    ...Array.from(listEstimates(report), (line) => `${line}\n`),
  ].join('');
}

function* listEstimates({ images, artifacts, disk, warming, firstRead, wake }: PoolReport): Generator<string> {
  if (disk) {
    const sizes = [...images.map(({ compressedBytes }) => compressedBytes), ...artifacts.map(({ bytes }) => bytes)];
    const partial = sizes.includes(undefined) ? ', without what is marked -' : '';
    yield `Disk: about ${formatSize(disk.neededBytes)} in all${partial}; kubelet allows ${formatSize(disk.limitBytes)} of ${formatSize(disk.volumeBytes)}`;
  }
  if (warming) {
    const { limitSeconds } = warming;
    const limit = limitSeconds === undefined ? 'no hook waits for it' : `the limit is ${formatSeconds(limitSeconds)}`;
    yield `Warming: ${formatTransfer(warming)}; ${limit}`;
  }
  if (firstRead) {
    const { subject, streamingSeconds } = firstRead;
    const streaming = streamingSeconds ? `; streaming from S3 takes about ${formatSeconds(streamingSeconds)}` : '';
    yield `First read at wake: ${formatTransfer(firstRead)}, for all of the ${subject}${streaming}`;
  }
  if (wake?.wanted) yield `Quota at wake: room for ${wake.possible} of ${wake.wanted} parked instances to start now`;
}

function formatTransfer({ estimatedSeconds, throughputMiBPerSecond }: TransferEstimate): string {
  return `an estimated ${formatSeconds(estimatedSeconds)} at ${throughputMiBPerSecond} MiB/s`;
}

function formatSize(bytes?: number): string {
  return bytes === undefined ? '-' : formatBytes(bytes);
}

function formatPoolFindings(findings: PoolFinding[]): string {
  const { red, yellow } = createColours(process.stdout);
  const lines = findings.map((finding) => {
    const label = finding.severity === 'error' ? red('Error:') : yellow('Warning:');
    return `${label} ${escapeControlCharacters(formatProblem(finding))}\n`;
  });
  const count = (kind: PoolFinding['severity']): string => {
    const { length } = findings.filter(({ severity }) => severity === kind);
    return `${length} ${kind}${length === 1 ? '' : 's'}`;
  };
  return `${lines.join('')}${count('error')}, ${count('warning')}.\n`;
}
