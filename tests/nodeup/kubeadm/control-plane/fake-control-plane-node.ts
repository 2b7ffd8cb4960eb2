import { mkdir } from 'node:fs/promises';
import { vi } from 'vitest';
import { Host } from '../../../../src/nodeup/host.js';
import { CONFIG, impatientClock, recordingLog, temporaryFolder, untilTestEnds } from '../../fakes.js';

export const NOW = new Date('2026-03-10T12:00:00Z');

const settings = {
  members: ['a', 'b', 'c'],
  publicHost: 'API-1.elb.example.com',
  images: {
    etcd: 'mirror.example.com/etcd:3.6.5-0',
    'kube-apiserver': 'mirror.example.com/kube-apiserver:v1.34.1',
    'kube-controller-manager': 'mirror.example.com/kube-controller-manager:v1.34.1',
    'kube-scheduler': 'mirror.example.com/kube-scheduler:v1.34.1',
  },
  coreDns: { image: 'mirror.example.com/coredns-coredns:v1.12.1' },
  kubeProxy: { image: 'mirror.example.com/kube-proxy:v1.34.1', mode: 'nftables', conntrack: { maxPerCore: 0 } },
  etcd: { requests: { cpu: '200m', memory: '100Mi' }, snapshots: { intervalSeconds: 900, retentionDays: 90 } },
};

const config = {
  ...CONFIG,
  role: 'ControlPlane',
  api: { host: 'internal.elb.example.com', caCertificate: '' },
  network: { podCIDR: '100.96.0.0/11', serviceCIDR: '100.64.0.0/13', dnsDomain: 'cluster.local' },
  cloudController: true,
};

/** The member `b` of three, on an empty disk, in a cluster that has left no trace yet. */
export async function fakeControlPlaneNode() {
  // Stands for every program but sync.
  const run = vi.fn(async () => '');
  const host = new Host(async (...call) => (call[0] === 'sync' ? '' : run(...call)), await temporaryFolder());
  await mkdir(host.path('/mnt/kwarm-etcd'), { recursive: true });
  const store = {
    held: new Set(),
    answers: new Map(),
    request: undefined,
    saved: [],
    hasHeldData: async (name) => store.held.has(name),
    recordData: async (name) => void store.held.add(name),
    restoreRequest: async () => store.request,
    pinnedSnapshot: async () => store.pinned,
    hasAnswered: async ({ id }) => store.answers.has(id),
    answer: async ({ id }, _, answer) => void store.answers.set(id, answer),
    snapshots: async () => [...store.saved],
    fetchSnapshot: (_, path) => new Host(undefined).write(path, 'database'),
    saveSnapshot: vi.fn(),
    removeSnapshots: vi.fn(),
  };
  return {
    config,
    settings,
    name: 'b',
    instance: { id: 'i-b', address: '10.0.0.2', zone: 'us-east-1a', type: 't3.medium' },
    host,
    configBase: { read: async () => undefined },
    store,
    run,
    clock: { ...impatientClock, date: () => NOW },
    log: recordingLog(),
    signal: untilTestEnds(),
  };
}
