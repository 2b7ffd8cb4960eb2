/** EC2's record of an instance. Actions put it in a passing state; machine/power.ts then makes that true. */
import { newId } from '../front/account.js';
import { AwsError } from '../front/errors.js';
import { privateDnsName, takeAddress, takePublicAddress } from './addresses.js';
import { admitInstance } from './capacity.js';
import { specifiedTags, withTags } from './tags.js';
import { addVolume, attachment } from './volumes.js';

const METADATA_OPTIONS = { HttpTokens: 'optional', HttpPutResponseHopLimit: 1, HttpEndpoint: 'enabled' };

export function launchInstance(cloud, { version, subnet, type, groupName, tags, reservationSpecification }) {
  const data = version.LaunchTemplateData;
  const image = cloud.images.find(({ ImageId }) => ImageId === data.ImageId);
  if (!image) throw new AwsError('InvalidAMIID.NotFound', `The image id '[${data.ImageId}]' does not exist`);
  const reservationId = admitInstance(cloud, { type, subnet, reservationSpecification });
  const address = takeAddress(cloud, subnet);
  const [network] = data.NetworkInterfaces ?? [];
  const instance = {
    id: newId('i'),
    interfaceId: newId('eni'),
    state: 'pending',
    launchTime: Date.now(),
    groupName,
    type,
    reservationSpecification,
    reservationId,
    image,
    subnet,
    address,
    publicAddress:
      (network?.AssociatePublicIpAddress ?? subnet.MapPublicIpOnLaunch) ? takePublicAddress(cloud) : undefined,
    mac: `02:00:${Buffer.from(address.split('.').map(Number)).toString('hex').match(/../g).join(':')}`,
    dnsName: privateDnsName(cloud.region, address),
    securityGroups: network?.Groups ?? data.SecurityGroupIds ?? [],
    sourceDestCheck: true,
    profile: data.IamInstanceProfile,
    keyName: data.KeyName,
    metadataOptions: { ...METADATA_OPTIONS, ...data.MetadataOptions },
    userData: Buffer.from(data.UserData ?? '', 'base64'),
    Tags: withTags(specifiedTags(data, 'instance'), [
      ...tags,
      { Key: 'aws:autoscaling:groupName', Value: groupName },
      { Key: 'aws:ec2launchtemplate:id', Value: version.LaunchTemplateId },
      { Key: 'aws:ec2launchtemplate:version', Value: String(version.VersionNumber) },
    ]),
    /** Every Auto Scaling state that it has entered: `{ state, target, time }`. */
    lifecycle: [],
  };
  instance.rootVolume = addLaunchVolumes(cloud, instance, data);
  cloud.instances.set(instance.id, instance);
  return instance;
}

export function startInstance(cloud, instance) {
  if (instance.state !== 'stopped') return;
  const reservationId = admitInstance(cloud, instance, { isStart: true });
  Object.assign(instance, { state: 'pending', launchTime: Date.now(), reservationId });
}

export function stopInstance(instance, hibernate = false) {
  if (instance.state === 'running') Object.assign(instance, { state: 'stopping', hibernate });
}

export function terminateInstance(instance) {
  instance.terminatedAt ??= Date.now();
  if (instance.state !== 'terminated') instance.state = 'shutting-down';
}

export function existingInstances(cloud) {
  return [...cloud.instances.values()].filter(({ state }) => state !== 'terminated');
}

/** Gives the root volume. A mapping under another name than the image's root device is a further volume. */
function addLaunchVolumes(cloud, instance, data) {
  const devices = new Map();
  for (const { DeviceName, Ebs } of [...instance.image.BlockDeviceMappings, ...(data.BlockDeviceMappings ?? [])]) {
    if (Ebs) devices.set(DeviceName, { ...devices.get(DeviceName), ...Ebs });
  }
  const [root] = [...devices].map(([device, { VolumeSize, DeleteOnTermination = true, ...settings }]) =>
    addVolume(cloud, {
      ...settings,
      Size: VolumeSize,
      AvailabilityZone: instance.subnet.AvailabilityZone,
      Tags: specifiedTags(data, 'volume'),
      attachment: attachment(instance, device, DeleteOnTermination),
    }),
  );
  return root;
}
