import { Type } from '@sinclair/typebox';
import { installYourself } from './advice.js';
import { duration } from './amounts.js';
import { choice, flag, list, stringMap, matching, optional, section, sha256, text, version } from './field.js';
import { absolutePath, packageName } from './machine.js';

const setting = Type.Unsafe<string | number | boolean | string[]>({
  type: ['string', 'number', 'boolean', 'array'],
  items: { type: 'string' },
  expected: 'a string, a number, true, false or a list of strings',
});

const url = matching(/^https?:\/\/[^\s@?#]+\/[^\s?#]+$/, 'an https:// or http:// address without a query');
const Packages = section({
  urlAmd64: optional(url, 'For amd64.'),
  hashAmd64: optional(sha256, 'Its SHA-256.'),
  urlArm64: optional(url, 'For arm64.'),
  hashArm64: optional(sha256, 'Its SHA-256.'),
});

const Runc = section({
  version: optional(version, "Default: the catalog's."),
  packages: optional(Packages, 'A program to use in place of the release.'),
});

const Nri = section({
  enabled: optional(flag, "Default: containerd's, which is true from 2.0."),
  pluginRegistrationTimeout: optional(duration, 'Default 5s.'),
  pluginRequestTimeout: optional(duration, 'Default 2s.'),
});

const NvidiaGpu = section(
  {
    enabled: optional(flag, 'Sets up the driver, the runtime and the device plugin on machine types with NVIDIA GPUs.'),
    package: optional(packageName, "Ubuntu's driver package, for a machine image that has no driver."),
    image: optional(text, "The device plugin's image. Default: the catalog's."),
  },
  { lacks: [['dcgmExporter', installYourself('there are no GPU metrics', "NVIDIA's dcgm-exporter")]] },
);

export const Containerd = section(
  {
    version: optional(version, "1.7 or later. Default: the catalog's."),
    packages: optional(Packages, 'An archive to use in place of the release.'),
    runc: optional(Runc, 'runc.'),
    skipInstall: optional(flag, "Use the machine image's containerd and runc, and its config.toml if it has one."),
    registryMirrors: optional(
      stringMap(list(text, 1)),
      'For a registry host, or `*` for all: mirror URLs to try first, in order.',
    ),
    useECRCredentialsForMirrors: optional(flag, "Not needed: a mirror in ECR always gets the role's login."),
    registryCAs: optional(
      stringMap(text),
      'For a registry or mirror host: the PEM certificate of its private authority.',
    ),
    sandboxImage: optional(text, "The image that holds a pod's namespaces. Default: the catalog's pause."),
    logLevel: optional(choice(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'panic']), 'Default `info`.'),
    root: optional(absolutePath, 'Where images are kept. Default `/var/lib/containerd`.'),
    state: optional(absolutePath, 'Where running state is kept. Default `/run/containerd`.'),
    address: optional(absolutePath, 'Its socket. Default `/run/containerd/containerd.sock`.'),
    selinuxEnabled: optional(flag, 'Whether containers get SELinux labels. Default false.'),
    nri: optional(Nri, 'The Node Resource Interface.'),
    nvidiaGPU: optional(NvidiaGpu, 'NVIDIA GPUs.'),
    configOverride: optional(text, "A whole config.toml, in place of kwarm's own."),
    configAdditions: optional(
      stringMap(setting),
      "Dotted keys of config.toml, in any format's spelling, laid over the rest.",
    ),
  },
  {
    lacks: [
      [
        'gvisor',
        'without it pods of that RuntimeClass do not start; install runsc with a hook, and name it in containerd.configAdditions',
      ],
      ['installCriCtl installNerdCtl', 'without it nodes have only ctr; install the tool with packages or a hook'],
    ],
  },
);
