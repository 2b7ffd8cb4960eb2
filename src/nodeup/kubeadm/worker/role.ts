import { STSClient } from '@aws-sdk/client-sts';
import type { KubeadmNodeConfig } from '../../../api/formats/node-config.js';
import { checkedClient } from '../../../clients/aws/checked-client.js';
import { MINUTE } from '../../../clients/clock.js';
import { kubeClient } from '../../../kube/client.js';
import type { RoleFactory } from '../../assemble.js';
import { resolveContainerdPaths } from '../../containerd/config.js';
import { readRequired } from '../../metadata.js';
import { NoticePublisher } from '../../notices/notice-publisher.js';
import { readKubeletAccess } from '../kubelet/kubelet.js';
import { upstreamPrograms } from '../programs/upstream.js';
import { Credentials } from './credentials.js';
import { createJoinPoster, createJoinRequester } from './join-request.js';
import { Joiner } from './joiner.js';
import { PoolReturn } from './pool-return.js';

export const workerRole: RoleFactory<KubeadmNodeConfig> = (context, { config: { credentials } }) => {
  const { config, command, host, metadata, pins, clock, log } = context;
  const kube = kubeClient(() => readKubeletAccess(config, host));
  const sts = checkedClient('sts', new STSClient({ region: config.region, credentials }));
  const readNodeConfig = () => host.read(command[2]);
  const requestJoin = createJoinRequester(createJoinPoster(config, sts), readNodeConfig);
  const removePods = async (signal: AbortSignal) =>
    (await import('../../containerd/cri-pods.js')).removePods(resolveContainerdPaths(config.containerd).socket, signal);
  const joiner = new Joiner({ config, host, metadata, requestJoin, pins, kube, clock, log });
  const readNodeName = (signal: AbortSignal) => readRequired(metadata, 'instance-id', signal);
  const notices = new NoticePublisher({ metadata, kube, readNodeName, clock, log });
  const poolReturn = new PoolReturn({ host, notices, removePods, clock, log });

  return {
    programs: upstreamPrograms,
    ownNode: { kube, readName: readNodeName },
    async join(signal) {
      await poolReturn.finish(signal);
      await joiner.join(signal);
      notices.relayEc2Notices(signal).catch(() => undefined);
    },
    leave: (signal) => poolReturn.leave(signal),
    deregister: (signal) => poolReturn.deregister(signal),
    // The notice makes the controller poll Auto Scaling at once.
    async handleTermination(signal) {
      if (await new Credentials(host).areValid()) await notices.publishUntil('Termination', MINUTE, signal);
    },
  };
};
