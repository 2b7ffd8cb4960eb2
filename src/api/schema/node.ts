import { choice, list, optional, section } from './field.js';
import { Kubelet } from './kubelet.js';
import { FileAsset, Hook, kernelParameter, packageName, sysctlParameter, VolumeMount } from './machine.js';

/** Fields that a Cluster and an InstanceGroup both have. The group's win. */
export const nodeFields = {
  kubelet: optional(
    Kubelet,
    "kubelet's settings. A group's win over the cluster's, field by field. On EKS, the defaults are nodeadm's.",
  ),
  sysctlParameters: optional(list(sysctlParameter), "Kernel settings. A group's win over the cluster's, by name."),
  kernelParameters: optional(list(kernelParameter), "Added to the kernel's command line, the cluster's first."),
  fileAssets: optional(list(FileAsset), "Files to write. A group's win over the cluster's, by path."),
  hooks: optional(list(Hook), "systemd units to start on each boot. A group's win over the cluster's, by name."),
  packages: optional(list(packageName), "The distribution's packages to install, with apt or dnf."),
  updatePolicy: optional(
    choice(['automatic', 'external']),
    "Turns Ubuntu's and Debian's unattended upgrades on or off. Default: as the machine image has them.",
  ),
};

export const clusterNodeFields = {
  masterKubelet: optional(Kubelet, 'Settings for the control plane, over `kubelet`.'),
  containerRuntime: optional(
    choice(
      ['containerd'],
      [['docker', "use containerd, which runs the same images; pods that mount Docker's socket need another way"]],
    ),
    'Always `containerd`.',
  ),
  ntp: optional(
    section({
      managed: optional(
        choice(
          [false],
          [
            [
              'true',
              "with false, the machine image's own time service stays; to change it, use packages and fileAssets",
            ],
          ],
        ),
        "Always off: the machine image's time service stays.",
      ),
    }),
    'Time.',
  ),
};

export const groupNodeFields = {
  volumeMounts: optional(list(VolumeMount), 'Devices to mount on each boot, before containerd starts.'),
};
