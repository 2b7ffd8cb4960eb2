import { mkdtemp, rm } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { onTestFinished, vi } from 'vitest';
import type { KubeadmNodeConfig } from '../../src/api/formats/node-config.js';
import type { Clock } from '../../src/clients/clock.js';
import type { Log } from '../../src/clients/journal.js';
import { virtualClock } from '../virtual-clock.js';

export const CONFIG: KubeadmNodeConfig = {
  formatVersion: 1,
  ClusterName: 'example.com',
  clusterId: 'id',
  region: 'us-east-1',
  configBase: 's3://bucket/example.com',
  instanceGroup: 'nodes',
  autoScalingGroup: 'nodes.example.com',
  role: 'Node',
  kubernetesVersion: '1.34.1',
  api: { host: 'api.example.com', caCertificate: 'authority' },
  network: {
    plugin: 'cilium',
    podCIDR: '100.96.0.0/11',
    serviceCIDR: '100.64.0.0/13',
    dnsAddress: '100.64.0.10',
    dnsDomain: 'cluster.local',
  },
  cloudController: false,
  files: { amd64: [], arm64: [] },
  containerd: { version: '1.7.24', sandboxImage: 'registry.k8s.io/pause:3.10.1' },
  kubelet: {
    labels: {},
    taints: [],
    settings: { imageGCHighThresholdPercent: 85, imageGCLowThresholdPercent: 80, evictionHard: {} },
  },
};

export const impatientClock: Clock = virtualClock();

export function recordingLog(): Log & { lines: string[] } {
  const lines: string[] = [];
  const at = (level: string) => (message: string) => void lines.push(`${level}: ${message}`);
  return { lines, info: at('info'), warn: at('warn'), error: at('error') };
}

export function untilTestEnds(): AbortSignal {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  return controller.signal;
}

/** Stops the system clock for this test, and returns the way to move it. */
export function fakeTime(): (seconds: number) => Promise<unknown> {
  vi.useFakeTimers({ now: 0, toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  return (seconds) => vi.advanceTimersByTimeAsync(seconds * 1000);
}

export async function temporaryFolder(): Promise<string> {
  const folder = await mkdtemp(`${tmpdir()}/kwarm-agent-`);
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

export async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
