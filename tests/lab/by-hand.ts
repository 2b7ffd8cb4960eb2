import { execa } from 'execa';
import { stringify } from 'yaml';
import { fileFor, VERSIONS } from './content/files.js';
import { imageFor } from './content/images.js';

/** A kubeadm cluster made without kwarm: it tests the lab, and is the floor in benchmarks. */

export const getKubeRepository = (lab) => `${lab.registry.host}/k8s`;

/** User data that installs the programs, and starts containerd now and on every boot. */
export const installScript = (lab) => `set -e; cd /usr/local/bin; mkdir -p /opt/cni/bin /etc/containerd /etc/cni/net.d
for name in kubelet kubeadm runc.amd64; do curl -fsS -o \${name%.*} ${lab.mirror.url}/$name; done; chmod +x *
curl -fsS ${lab.mirror.url}/containerd-linux.tar.gz | tar -xz -C /usr/local
curl -fsS ${lab.mirror.url}/cni-plugins-linux.tgz | tar -xz -C /opt/cni/bin
cat >/etc/containerd/config.toml <<'END'
version = 2
[plugins."io.containerd.grpc.v1.cri"]
restrict_oom_score_adj = true
cni.bin_dir = "/opt/cni/bin"
sandbox_image = "${getKubeRepository(lab)}/pause:3.10.1"
containerd.runtimes.runc = { runtime_type = "io.containerd.runc.v2", options.SystemdCgroup = true }
END
cat >/etc/systemd/system/kubelet.service <<'END'
[Service]
EnvironmentFile=/var/lib/kubelet/kubeadm-flags.env
ExecStart=kubelet --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml $KUBELET_KUBEADM_ARGS
Restart=always
END
cat >/etc/systemd/system/containerd.service <<'END'
[Service]
Type=notify
Delegate=yes
ExecStartPre=sysctl net.ipv4.ip_forward=1
ExecStart=containerd
[Install]
WantedBy=multi-user.target
END
systemctl enable --now containerd
touch /run/installed`;

export async function stockByHand(lab) {
  for (const name of ['kubelet', 'kubeadm', 'runc.amd64', 'containerd-linux.tar.gz', 'cni-plugins-linux.tgz']) {
    await lab.mirror.put(`${lab.mirror.url}/${name}`, await fileFor(name));
  }
  const { file: kubeadm } = await fileFor('kubeadm');
  const list = ['config', 'images', 'list', '--kubernetes-version', VERSIONS.kubernetes];
  const { stdout: names } = await execa(kubeadm, list, { lines: true });
  await Promise.all(
    names.map(async (name) => lab.push(`${getKubeRepository(lab)}/${name.split('/').at(-1)}`, await imageFor(name))),
  );
}

/** Waits for the install script, then gives the node a bridge for its pods. */
export async function connect(node, subnet) {
  await node.run('until [[ -f /run/installed ]]; do sleep 0.2; done', { timeout: 120_000 });
  const ipam = { type: 'host-local', subnet, routes: [{ dst: '0.0.0.0/0' }] };
  const plugins = [{ type: 'bridge', isGateway: true, hairpinMode: true, ipam }];
  await node.run('cat >/etc/cni/net.d/pods.conflist', {
    input: JSON.stringify({ cniVersion: '1.0.0', name: 'pods', plugins }),
  });
  node.route(subnet);
}

export function kubeadmConfig(lab) {
  return [
    {
      apiVersion: 'kubeadm.k8s.io/v1beta4',
      kind: 'ClusterConfiguration',
      kubernetesVersion: VERSIONS.kubernetes,
      imageRepository: getKubeRepository(lab),
      networking: { podSubnet: '100.96.0.0/16', serviceSubnet: '100.64.0.0/16' },
    },
    // The size of the connection table is the machine's to set.
    { apiVersion: 'kubeproxy.config.k8s.io/v1alpha1', kind: 'KubeProxyConfiguration', conntrack: { maxPerCore: 0 } },
  ]
    .map((document) => stringify(document))
    .join('---\n');
}
