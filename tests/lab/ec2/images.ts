import { newId } from '../front/account.js';

const RELEASES = { noble: { version: '24.04', disk: 'gp3' }, jammy: { version: '22.04', disk: 'gp2' } };

/** An image as Canonical lists it. Whichever is launched, the lab's Debian boots. */
export function ubuntuImage(codename, architecture, serial) {
  const { version, disk } = RELEASES[codename];
  const folder = disk === 'gp3' ? 'hvm-ssd-gp3' : 'hvm-ssd';
  return {
    ...publicImage(serial, '/dev/sda1', { VolumeSize: 8, VolumeType: disk }),
    Name: `ubuntu/images/${folder}/ubuntu-${codename}-${version}-${architecture}-server-${serial}`,
    OwnerId: '099720109477',
    Architecture: architecture === 'amd64' ? 'x86_64' : architecture,
    parameter: `/aws/service/canonical/ubuntu/server/${version}/stable/current/${architecture}/hvm/ebs-${disk}/ami-id`,
  };
}

/** An EKS-optimised Amazon Linux 2023, which boots with the layer of machine/eks. */
export function eksImage(version, architecture, variant, serial) {
  return {
    ...publicImage(serial, '/dev/xvda', { VolumeSize: 20, VolumeType: 'gp3' }),
    Name: `amazon-eks-node-al2023-${architecture}-${variant}-${version}-v${serial}`,
    OwnerId: '602401143452',
    Architecture: architecture,
    parameter: `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${variant}/recommended/image_id`,
    eksVersion: version,
  };
}

/** The newest is neither first nor last, since EC2 lists images in no order. */
export function stockImages() {
  const ubuntu = Object.keys(RELEASES).flatMap((codename) =>
    ['amd64', 'arm64'].flatMap((architecture) =>
      ['20251022', '20251212', '20250821'].map((serial) => ubuntuImage(codename, architecture, serial)),
    ),
  );
  const eks = ['1.33', '1.34', '1.35'].flatMap((version) =>
    ['x86_64', 'arm64'].flatMap((architecture) =>
      ['standard', 'nvidia'].map((variant) => eksImage(version, architecture, variant, '20260714')),
    ),
  );
  return [...ubuntu, ...eks];
}

export function imageForParameter(images, name) {
  return images
    .filter(({ parameter }) => parameter === name)
    .sort((a, b) => b.CreationDate.localeCompare(a.CreationDate))[0];
}

function publicImage(serial, RootDeviceName, volume) {
  return {
    ImageId: newId('ami'),
    ImageOwnerAlias: 'amazon',
    CreationDate: serial.replace(/^(....)(..)(..)$/, '$1-$2-$3T00:00:00.000Z'),
    State: 'available',
    Public: true,
    ImageType: 'machine',
    VirtualizationType: 'hvm',
    RootDeviceType: 'ebs',
    RootDeviceName,
    BlockDeviceMappings: [{ DeviceName: RootDeviceName, Ebs: { ...volume, DeleteOnTermination: true } }],
  };
}
