import { expect, test } from 'vitest';
import { installed } from '../../content/programs.js';
import { accepts } from '../../hub/daemon.js';
import { labForSuite } from '../../suite.js';
import { prepareAccount, refusal } from './account.js';

const lab = await labForSuite();
const { autoScaling, ec2, elb } = lab.aws;
const { createGroup, subnets, VpcId } = await prepareAccount(lab);
await lab.mirror.put(`${lab.mirror.url}/busybox`, { file: installed('bookworm/bin/busybox') });

const WEB_SERVER = `curl -fsS -o /usr/local/bin/busybox ${lab.mirror.url}/busybox; chmod +x /usr/local/bin/busybox
hostname >/srv/index.html; systemd-run --unit web busybox httpd -f -p 80 -h /srv`;
const fetches = (instance, host) => instance.run(`curl -fsS -m 2 http://${host}/`).catch(() => 'nothing');
const hostname = ({ dnsName }) => dnsName.split('.')[0];

async function running(group, index = 0) {
  const instance = await lab.launched(group, index);
  await instance.reaches('InService');
  await instance.run('systemctl is-system-running --wait');
  return instance;
}

test('user data runs once, and the disk lasts through a stop, reboots and a power cut', async () => {
  await createGroup('once', { script: 'echo ran >>/srv/runs' });
  const release = lab.hold('once', 'Warmed:Pending');
  await autoScaling.putWarmPool({ AutoScalingGroupName: 'once', MaxGroupPreparedCapacity: 1 });
  const instance = await lab.launched('once');
  await expect.poll(() => instance.journal('cloud-final')).toContain('Finished');
  release();
  await instance.reaches('Warmed:Stopped');
  await autoScaling.setDesiredCapacity({ AutoScalingGroupName: 'once', DesiredCapacity: 1 });
  await running('once');
  await instance.reboot({ cut: true });
  await instance.run(
    'systemctl is-system-running --wait; systemd-run --on-active=1 --timer-property=AccuracySec=1ms reboot',
  );
  await expect.poll(() => instance.run('journalctl --list-boots -q | wc -l; cat /srv/runs')).toBe('4\nran');
  await instance.cutPower();
  await instance.reaches('Terminated');
});

test('a power cut can lose the writes that were not flushed', async () => {
  await createGroup('unflushed', { MinSize: 1 });
  const instance = await running('unflushed');
  await instance.run('echo lost >/srv/unflushed; echo kept >/srv/flushed; sync /srv/flushed');
  await instance.reboot({ loseWrites: true });
  expect(await instance.run('cat /srv/*flushed')).toBe('kept');
});

test('an instance ends although one of its processes is frozen', async () => {
  await createGroup('frozen', { MinSize: 1 });
  const instance = await running('frozen');
  const freeze = `systemd-run --unit victim sleep 600; cd /sys/fs/cgroup
    if [[ -d freezer ]]; then
      mkdir freezer/victim; systemctl show --value -p MainPID victim >freezer/victim/cgroup.procs
      echo FROZEN >freezer/victim/freezer.state
    else systemctl freeze victim; fi`;
  await instance.run(freeze);
  await instance.reboot({ cut: true });
  await instance.run(`systemctl is-system-running --wait; ${freeze}`);
  await instance.reboot();
  expect(await instance.run('systemctl is-system-running --wait; journalctl --list-boots -q | wc -l')).toBe(
    'running\n3',
  );
});

test("logind sees none of the machine's hardware, and a stop waits for its inhibitors", async () => {
  await createGroup('logind', { MinSize: 1 });
  const instance = await running('logind');
  const manager = 'org.freedesktop.login1 /org/freedesktop/login1 org.freedesktop.login1.Manager';
  expect(await instance.run(`busctl call ${manager} CanSuspend`)).toBe('s "na"');
  expect(await instance.run('loginctl show-seat seat0 -p CanTTY -p CanGraphical')).toBe('CanTTY=no\nCanGraphical=no');
  expect(await instance.run('shopt -s nullglob; echo /sys/{power,class/input}/* /dev/{input,dri,tty[0-9]}*')).toBe('');

  await instance.run('systemd-run systemd-inhibit --what=shutdown --mode=delay --who=holder sleep 600');
  await expect.poll(() => instance.run('systemd-inhibit --list')).toContain('holder');
  await instance.reboot();
  expect(await instance.journal('systemd-logind')).toMatch(/Delay lock is active .* but inhibitor timeout is reached/);
});

test('a hibernated instance wakes without a boot', async () => {
  await createGroup('asleep', { data: { HibernationOptions: { Configured: true } } });
  await autoScaling.putWarmPool({
    AutoScalingGroupName: 'asleep',
    MaxGroupPreparedCapacity: 1,
    PoolState: 'Hibernated',
  });
  await (await lab.launched('asleep')).reaches('Warmed:Hibernated');
  await autoScaling.setDesiredCapacity({ AutoScalingGroupName: 'asleep', DesiredCapacity: 1 });
  expect(await (await running('asleep')).run('journalctl --list-boots -q | wc -l')).toBe('1');
});

test('the metadata service wants a token, and does not answer one hop further', async () => {
  await createGroup('metadata', { MinSize: 1 });
  const instance = await running('metadata');
  const base = '$AWS_EC2_METADATA_SERVICE_ENDPOINT/latest';
  const token = `curl -fsS -m 1 -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' ${base}/api/token`;
  const read = (path) => instance.run(`curl -fsS -H "X-aws-ec2-metadata-token: $(${token})" ${base}/meta-data/${path}`);
  expect(await read('instance-id')).toBe(instance.id);
  expect(await read('autoscaling/target-lifecycle-state')).toBe('InService');
  expect(await read('iam/security-credentials/')).toBe('member');
  await expect(instance.run(`curl -fsS ${base}/meta-data/instance-id`)).rejects.toThrow('401');

  await instance.run(`ip netns add pod; ip link add pod type veth peer name eth0 netns pod
    ip address add 100.96.9.1/24 dev pod; ip link set pod up; sysctl -q net.ipv4.ip_forward=1
    ip -n pod address add 100.96.9.2/24 dev eth0; ip -n pod link set eth0 up; ip -n pod route add default via 100.96.9.1
    iptables -t nat -A POSTROUTING -o ens5 -j MASQUERADE
    ip netns exec pod curl -fsS -o /dev/null ${lab.mirror.url}/busybox`);
  await expect(instance.run(`ip netns exec pod ${token}`)).rejects.toThrow(/timed out|Timeout/);
});

test('a volume carries its data to the next instance in its zone', async () => {
  await createGroup('disks', { MinSize: 2 });
  const [first, elsewhere] = [await running('disks', 0), await running('disks', 1)];
  const { VolumeId } = await ec2.createVolume({ AvailabilityZone: 'us-east-1a', Size: 1 });
  const state = async () => (await ec2.describeVolumes({ VolumeIds: [VolumeId] })).Volumes[0];
  const attach = ({ id }) => ec2.attachVolume({ VolumeId, InstanceId: id, Device: '/dev/sdf' });
  const device = `/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_${VolumeId.replace('-', '')}`;
  await expect.poll(state).toMatchObject({ State: 'available' });
  await expect(attach(elsewhere)).rejects.toMatchObject(refusal('InvalidVolume.ZoneMismatch'));
  await attach(first);
  await expect(attach(first)).rejects.toMatchObject(refusal('VolumeInUse'));
  await expect.poll(state).toMatchObject({ Attachments: [{ State: 'attached' }] });
  await first.run(`mkfs.ext4 -q ${device}; mount ${device} /mnt; echo kept >/mnt/file`);

  await ec2.terminateInstances({ InstanceIds: [first.id] });
  await first.reaches('Terminated');
  await autoScaling.setDesiredCapacity({ AutoScalingGroupName: 'disks', DesiredCapacity: 3 });
  const later = [await running('disks', 2), await running('disks', 3)];
  const next = later.find(({ address }) => address.startsWith('10.0.0.'));
  await attach(next);
  await expect.poll(() => next.run(`mount ${device} /mnt; cat /mnt/file`)).toBe('kept');
  await ec2.detachVolume({ VolumeId });
  expect(await next.run('sleep 0.5; cat /mnt/file')).toBe('kept');
  expect(await state()).toMatchObject({ Attachments: [{ State: 'detaching' }] });
  await next.run('umount /mnt');
  await expect.poll(state).toMatchObject({ State: 'available' });
});

test('security groups and source/destination checks apply between instances', async () => {
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: 'outsiders', Description: 'outsiders' });
  await createGroup('insiders', { MinSize: 2, script: WEB_SERVER });
  await createGroup('outsiders', { MinSize: 1, data: { SecurityGroupIds: [GroupId] } });
  const [server, peer, outsider] = [
    await running('insiders'),
    await running('insiders', 1),
    await running('outsiders'),
  ];
  await expect.poll(() => fetches(peer, server.dnsName)).toBe(hostname(server));
  expect(await fetches(outsider, server.dnsName)).toBe('nothing');

  await server.run('ip address add 100.96.1.1/24 dev lo');
  const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
  await ec2.createRoute({ RouteTableId, DestinationCidrBlock: '100.96.1.0/24', InstanceId: server.id });
  expect(await fetches(peer, '100.96.1.1')).toBe('nothing');
  await ec2.modifyInstanceAttribute({ InstanceId: server.id, SourceDestCheck: { Value: false } });
  await expect.poll(() => fetches(peer, '100.96.1.1')).toBe(hostname(server));
});

test('a load balancer serves from healthy targets, and hairpins only without client address preservation', async () => {
  const tcp = { Protocol: 'TCP', Port: 80 };
  const checks = {
    HealthCheckIntervalSeconds: 5,
    HealthCheckTimeoutSeconds: 2,
    HealthyThresholdCount: 2,
    UnhealthyThresholdCount: 2,
  };
  const [{ TargetGroupArn }] = (await elb.createTargetGroup({ Name: 'web', VpcId, ...tcp, ...checks })).TargetGroups;
  const { LoadBalancers } = await elb.createLoadBalancer({
    Name: 'web',
    Type: 'network',
    Scheme: 'internal',
    Subnets: subnets,
  });
  const [{ LoadBalancerArn, DNSName }] = LoadBalancers;
  await elb.createListener({ LoadBalancerArn, ...tcp, DefaultActions: [{ Type: 'forward', TargetGroupArn }] });
  expect(await accepts(DNSName, 80)).toBe(false);
  await createGroup('web', { MinSize: 2, script: WEB_SERVER, TargetGroupARNs: [TargetGroupArn] });
  const [kept, broken] = [await running('web', 0), await running('web', 1)];
  const health = async () =>
    (await elb.describeTargetHealth({ TargetGroupArn })).TargetHealthDescriptions.map((one) => one.TargetHealth.State);
  await expect.poll(health).toEqual(['healthy', 'healthy']);
  await expect.poll(async () => (await (await fetch(`http://${DNSName}`)).text()).trim()).toBe(hostname(broken));

  await broken.run('systemctl stop web');
  await expect.poll(health).toEqual(['healthy', 'unhealthy']);
  // Forwarding follows health a moment later. Until then a request may be refused, rather than time out with status 28.
  await expect.poll(() => kept.run(`curl -s -m 2 http://${DNSName}/ || echo $?`)).toBe('28');
  expect(await fetches(kept, DNSName)).toBe('nothing');
  for (let round = 0; round < 8; round += 1) expect(await fetches(broken, DNSName)).toBe(hostname(kept));
  await elb.modifyTargetGroupAttributes({
    TargetGroupArn,
    Attributes: [{ Key: 'preserve_client_ip.enabled', Value: 'false' }],
  });
  await expect.poll(() => fetches(kept, DNSName)).toBe(hostname(kept));
});
