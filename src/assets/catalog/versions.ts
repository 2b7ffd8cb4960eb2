import gte from 'semver/functions/gte.js';
import valid from 'semver/functions/valid.js';
import { KwarmError } from '../../api/errors.js';

/** The versions that go with one Kubernetes release. */
export interface Release {
  kubernetes: string;
  pause: string;
  etcd: string;
  coreDns: string;
  cniPlugins: string;
  helm: string;
}

type Minor = Omit<Release, 'kubernetes'> & { newerEtcd?: { from: string; etcd: string } };

// pause, etcd and CoreDNS are what kubeadm of that release would choose.
const MINORS: Record<string, Minor> = {
  '1.32': {
    pause: '3.10',
    etcd: '3.5.16-0',
    newerEtcd: { from: '1.32.10', etcd: '3.5.24-0' },
    coreDns: 'v1.11.3',
    cniPlugins: '1.6.2',
    helm: '3.19.0',
  },
  '1.33': {
    pause: '3.10',
    etcd: '3.5.21-0',
    newerEtcd: { from: '1.33.6', etcd: '3.5.24-0' },
    coreDns: 'v1.12.0',
    cniPlugins: '1.6.2',
    helm: '3.19.0',
  },
  '1.34': {
    pause: '3.10.1',
    // kubeadm's first choice, 3.6.4-0, holds no program that can restore a snapshot.
    etcd: '3.6.5-0',
    coreDns: 'v1.12.1',
    cniPlugins: '1.7.1',
    helm: '3.19.0',
  },
  '1.35': {
    pause: '3.10.1',
    etcd: '3.6.6-0',
    coreDns: 'v1.13.1',
    cniPlugins: '1.8.0',
    helm: '3.21.0',
  },
  '1.36': {
    pause: '3.10.2',
    etcd: '3.6.8-0',
    coreDns: 'v1.14.2',
    cniPlugins: '1.9.1',
    helm: '3.21.0',
  },
};

export const SUPPORTED_MINORS = Object.keys(MINORS);
export const DEFAULT_KUBERNETES = '1.34.10';
export const DEFAULT_CONTAINERD = '2.3.4';
export const DEFAULT_RUNC = '1.4.3';
export const NVIDIA_TOOLKIT = '1.19.1';
export const NODEJS = '24.13.0';

export function getRelease(kubernetes: string): Release {
  const release = findRelease(kubernetes);
  if (!release) throw new KwarmError(`kwarm's catalog has no Kubernetes ${kubernetes}`);
  return release;
}

/** Undefined for a minor release that the catalog lacks, or what is no version. A pre-release goes with its minor. */
export function findRelease(kubernetes: string): Release | undefined {
  const minor = MINORS[kubernetes.split('.', 2).join('.')];
  if (!minor || !valid(kubernetes)) return undefined;
  const { newerEtcd, ...release } = minor;
  return { ...release, kubernetes, etcd: newerEtcd && gte(kubernetes, newerEtcd.from) ? newerEtcd.etcd : release.etcd };
}
