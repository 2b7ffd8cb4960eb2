import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { connect, installScript, kubeadmConfig, getKubeRepository, stockByHand } from '../lab/by-hand.js';
import { VERSIONS } from '../lab/content/files.js';
import { prepareAccount } from '../lab/suites/lab/account.js';
import { until } from '../lab/until.js';
import { kubectlFor, scaleIn, timeScaleOut } from './span.js';

const group = 'floor';

/** The least that a warm scale-out can take: a node pre-pulled by hand, whose boot runs a bare `kubeadm join`. */
export async function prepareFloor(lab, image) {
  await stockByHand(lab);
  const { createGroup } = await prepareAccount(lab);
  await createGroup('floor-control-plane', { MinSize: 1, script: installScript(lab) });
  await createGroup(group, { MaxSize: 1, script: installScript(lab) });
  const leader = await lab.launched('floor-control-plane');
  await leader.reaches('InService');
  await connect(leader, '100.96.0.0/24');
  await leader.run('cat >/run/kubeadm.yaml; kubeadm init --config /run/kubeadm.yaml', { input: kubeadmConfig(lab) });
  const joinCommand = await leader.run('kubeadm token create --print-join-command');
  const kubeconfig = join(process.env.HOME, 'floor.kubeconfig');
  await writeFile(kubeconfig, await leader.run('cat /etc/kubernetes/admin.conf'));
  const target = { kubectl: kubectlFor(kubeconfig), group, image };

  let round = 0;
  return async () => {
    const instance = await park(lab, round, joinCommand, image);
    const span = await timeScaleOut(lab, target);
    await lab.aws.autoScaling.deleteWarmPool({ AutoScalingGroupName: group, ForceDelete: true });
    await scaleIn(lab, target, instance, span.node);
    round++;
    return span;
  };
}

async function park(lab, round, joinCommand, image) {
  const letStop = lab.hold(group, 'Warmed:Pending');
  await lab.aws.autoScaling.putWarmPool({ AutoScalingGroupName: group });
  const instance = await lab.launched(group, round);
  await instance.reaches('Warmed:Pending');
  await until(`${instance.id} to boot`, () =>
    instance.run('true').then(
      () => true,
      () => false,
    ),
  );
  await connect(instance, `100.96.${round + 1}.0/24`);
  const system = ['pause:3.10.1', `kube-proxy:v${VERSIONS.kubernetes}`].map(
    (name) => `${getKubeRepository(lab)}/${name}`,
  );
  for (const name of [...system, image])
    await instance.run(`ctr -n k8s.io images pull ${name} >/dev/null`, { timeout: 600_000 });
  const unit = `[Unit]\nAfter=containerd.service\n[Service]\nType=oneshot\nExecStart=${joinCommand}\n[Install]\nWantedBy=multi-user.target\n`;
  await instance.run('cat >/etc/systemd/system/join.service; systemctl enable join.service; sync', { input: unit });
  letStop();
  await instance.reaches('Warmed:Stopped');
  return instance;
}
