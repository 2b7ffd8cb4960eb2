import { ACCOUNT } from '../front/account.js';
import { AwsError, notModelled } from '../front/errors.js';
import { ec2Page, matchesFilters } from './filters.js';
import { startInstance, stopInstance, terminateInstance } from './instances.js';
import { findOwn } from './tags.js';
import { listAttachedVolumes } from './volumes.js';

const STATE_CODES = { pending: 0, running: 16, 'shutting-down': 32, terminated: 48, stopping: 64, stopped: 80 };

export async function DescribeInstances(cloud, request) {
  const { InstanceIds, Filters } = request;
  const chosen = InstanceIds?.map((id) => findOwn(cloud, 'i', id)) ?? [...cloud.instances.values()];
  const reservations = (await Promise.all(chosen.map((instance) => describe(cloud, instance))))
    .filter((instance) => matchesFilters(instance, Filters, filterFields(instance)))
    .map((instance) => ({
      ReservationId: instance.InstanceId.replace('i', 'r'),
      OwnerId: ACCOUNT,
      Instances: [instance],
    }));
  return ec2Page(cloud, 'Reservations', reservations, request, InstanceIds);
}

/** An instance's console is a null device, so EC2 never has any output to post. */
export function GetConsoleOutput(cloud, { InstanceId }) {
  return { InstanceId: findOwn(cloud, 'i', InstanceId).id, Timestamp: new Date() };
}

export function TerminateInstances(cloud, { InstanceIds }) {
  return { TerminatingInstances: change(cloud, InstanceIds, Object.keys(STATE_CODES), terminateInstance) };
}

export function StopInstances(cloud, { InstanceIds, Hibernate }) {
  const stop = (instance) => stopInstance(instance, Hibernate);
  return { StoppingInstances: change(cloud, InstanceIds, ['running', 'stopping', 'stopped'], stop) };
}

export function StartInstances(cloud, { InstanceIds }) {
  const start = (instance) => startInstance(cloud, instance);
  return { StartingInstances: change(cloud, InstanceIds, ['pending', 'running', 'stopped'], start) };
}

export function RebootInstances(cloud, { InstanceIds }) {
  change(cloud, InstanceIds, ['running'], (instance) => (instance.reboot = {}));
}

export function ModifyInstanceAttribute(cloud, { InstanceId, SourceDestCheck }) {
  if (!SourceDestCheck) throw notModelled('other instance attributes than SourceDestCheck');
  findOwn(cloud, 'i', InstanceId).sourceDestCheck = SourceDestCheck.Value;
}

function change(cloud, ids, from, apply) {
  const instances = ids.map((id) => findOwn(cloud, 'i', id));
  const unready = instances.find(({ state }) => !from.includes(state));
  if (unready) throw new AwsError('IncorrectInstanceState', `The instance '${unready.id}' is ${unready.state}.`);
  return instances.map((instance) => {
    const PreviousState = getState(instance);
    apply(instance);
    return { InstanceId: instance.id, PreviousState, CurrentState: getState(instance) };
  });
}

async function describe(cloud, instance) {
  const lasting = {
    InstanceId: instance.id,
    InstanceType: instance.type,
    ImageId: instance.image.ImageId,
    Architecture: instance.image.Architecture,
    RootDeviceName: instance.image.RootDeviceName,
    RootDeviceType: 'ebs',
    State: getState(instance),
    LaunchTime: instance.launchTime,
    Placement: { AvailabilityZone: instance.subnet.AvailabilityZone, Tenancy: 'default' },
    MetadataOptions: instance.metadataOptions,
    KeyName: instance.keyName,
    Tags: instance.Tags,
  };
  // A terminated instance stays listed, without its network, volumes and profile.
  if (instance.state === 'terminated')
    return { ...lasting, PrivateDnsName: '', SecurityGroups: [], NetworkInterfaces: [] };
  const profile = await cloud.roles.profile(instance.profile);
  const SecurityGroups = instance.securityGroups.map((GroupId) => ({ GroupId }));
  const network = {
    VpcId: instance.subnet.VpcId,
    SubnetId: instance.subnet.SubnetId,
    PrivateIpAddress: instance.address,
    PrivateDnsName: instance.dnsName,
    SourceDestCheck: instance.sourceDestCheck,
  };
  return {
    ...lasting,
    ...network,
    SecurityGroups,
    PublicIpAddress: instance.state === 'running' ? instance.publicAddress : undefined,
    CapacityReservationId: instance.state === 'running' ? instance.reservationId : undefined,
    IamInstanceProfile: profile && { Arn: profile.Arn, Id: profile.InstanceProfileId },
    NetworkInterfaces: [
      {
        ...network,
        NetworkInterfaceId: instance.interfaceId,
        MacAddress: instance.mac,
        Groups: SecurityGroups,
        Attachment: { DeviceIndex: 0 },
      },
    ],
    BlockDeviceMappings: listAttachedVolumes(cloud, instance).map(({ VolumeId, attachment }) => ({
      DeviceName: attachment.Device,
      Ebs: { ...attachment, VolumeId, Status: attachment.State },
    })),
  };
}

function filterFields(instance) {
  return {
    'instance-id': instance.InstanceId,
    'instance-state-name': instance.State.Name,
    'instance-type': instance.InstanceType,
    'availability-zone': instance.Placement.AvailabilityZone,
    'vpc-id': instance.VpcId,
    'subnet-id': instance.SubnetId,
    'private-dns-name': instance.PrivateDnsName,
    'private-ip-address': instance.PrivateIpAddress,
    'instance.group-id': instance.SecurityGroups.map(({ GroupId }) => GroupId),
  };
}

function getState({ state }) {
  return { Name: state, Code: STATE_CODES[state] };
}

/** Moto knows a key pair only by its name. */
export async function DeleteKeyPair(cloud, { KeyName, KeyPairId }) {
  const { KeyPairs = [] } = await cloud.moto.ec2.describeKeyPairs({});
  const pair = KeyPairs.find((each) => each.KeyName === KeyName || each.KeyPairId === KeyPairId);
  if (pair) await cloud.moto.ec2.deleteKeyPair({ KeyName: pair.KeyName });
  return { Return: true, KeyPairId: pair?.KeyPairId };
}
