import * as commands from '@aws-sdk/client-ec2';
import { expect, test } from 'vitest';
import { awsError, listInputs } from '../../aws/mock-cloud.js';
import { world } from './world.js';

const NetworkInterfaces = [
  {
    NetworkInterfaceId: 'eni-first',
    Attachment: { DeviceIndex: 0 },
    PrivateIpAddresses: [{ Primary: true, PrivateIpAddress: '10.0.0.1' }, { PrivateIpAddress: '10.0.0.2' }],
    Ipv4Prefixes: [{ Ipv4Prefix: '10.0.0.16/28' }],
  },
  { NetworkInterfaceId: 'eni-pods', Description: 'aws-K8S-i-1', Attachment: { DeviceIndex: 1, AttachmentId: 'pods' } },
  { NetworkInterfaceId: 'eni-users', Description: 'Storage', Attachment: { DeviceIndex: 2, AttachmentId: 'users' } },
];

function returning(facts = {}) {
  const it = Object.assign(world(undefined, { hasPodInterfaces: true }), { lifecycle: 'Warmed:Pending:Wait' }, facts);
  it.ec2.on(commands.DescribeNetworkInterfacesCommand).resolves({ NetworkInterfaces });
  return it;
}

test('a reused instance is parked only once its pod addresses and interfaces are gone, and not before it has left', async () => {
  const it = returning();
  it.ec2.on(commands.DeleteNetworkInterfaceCommand).rejects(awsError('InvalidNetworkInterface.InUse'));
  it.notify('ReturnToPool');
  await it.pass(20);
  expect(listInputs(it.ec2, commands.DescribeNetworkInterfacesCommand)).toEqual([]);
  it.notify('LeftCluster');
  await it.pass(5);
  expect(it.answers).not.toContain('CONTINUE');
  it.ec2.on(commands.DeleteNetworkInterfaceCommand).resolves({});
  await it.pass(10);
  expect({
    answer: it.answers.at(-1),
    unassigned: listInputs(it.ec2, commands.UnassignPrivateIpAddressesCommand),
    detached: listInputs(it.ec2, commands.DetachNetworkInterfaceCommand),
    deleted: listInputs(it.ec2, commands.DeleteNetworkInterfaceCommand).at(-1),
  }).toEqual({
    answer: 'CONTINUE',
    unassigned: [
      { NetworkInterfaceId: 'eni-first', PrivateIpAddresses: ['10.0.0.2'] },
      { NetworkInterfaceId: 'eni-first', Ipv4Prefixes: ['10.0.0.16/28'] },
    ],
    detached: [{ AttachmentId: 'pods' }],
    deleted: { NetworkInterfaceId: 'eni-pods' },
  });
});

test('an instance whose interface EC2 will not detach is terminated, and not parked', async () => {
  const it = returning();
  it.ec2.on(commands.DetachNetworkInterfaceCommand).rejects(awsError('UnauthorizedOperation'));
  it.notify('LeftCluster');
  await it.pass(3);
  expect(it.answers).toContain('ABANDON');
  expect(it.answers).not.toContain('CONTINUE');
});

test.each([
  ['is being terminated', { lifecycle: 'Terminating:Wait' }],
  [
    'is back in service, though a read still shows it waiting',
    { lifecycle: 'InService', shownLifecycle: 'Warmed:Pending:Wait' },
  ],
])('an instance that %s keeps its interfaces', async (_, facts) => {
  const it = returning(facts);
  it.notify('LeftCluster');
  await it.pass(5);
  expect(listInputs(it.ec2, commands.DescribeNetworkInterfacesCommand)).toEqual([]);
});
