import * as aws from '@aws-sdk/client-ec2';
import { GetParameterCommand } from '@aws-sdk/client-ssm';
import { expect, test } from 'vitest';
import { listFloatingImages, pinMachines } from '../../../../src/operations/update/pins/machine-images.js';
import { getRevisionPins, toRecordPins } from '../../../../src/operations/update/pins/record.js';
import { mockCloud, OWNED } from '../../../aws/mock-cloud.js';
import { loadResolved, manifests } from '../../../manifests.js';

const IMAGE = 'ssm:/image';
const pin = (id) => ({ [IMAGE]: id });

/** The parameter stands for ami-new, and a launch template has `launched`. */
function resolve({ record = {}, launched, restored }) {
  const { cloud, ec2, ssm } = mockCloud();
  ssm.on(GetParameterCommand).resolves({ Parameter: { Value: 'ami-new' } });
  ec2.on(aws.DescribeImagesCommand).callsFake(({ ImageIds: [ImageId] }) => {
    const State = ImageId === 'ami-gone' ? 'deregistered' : 'available';
    return { Images: [{ ImageId, State, Architecture: 'x86_64', RootDeviceName: 'root' }] };
  });
  if (launched) {
    const LaunchTemplateId = 'lt-1';
    const Tags = [...OWNED, { Key: 'kwarm/name', Value: 'nodes' }];
    const version = { LaunchTemplateId, VersionDescription: IMAGE, LaunchTemplateData: { ImageId: launched } };
    ec2.on(aws.DescribeLaunchTemplatesCommand).resolves({ LaunchTemplates: [{ LaunchTemplateId, Tags }] });
    ec2.on(aws.DescribeLaunchTemplateVersionsCommand).resolves({ LaunchTemplateVersions: [version] });
  }
  const loaded = loadResolved(manifests({}, { image: IMAGE }));
  const groups = loaded.groups.filter(({ image }) => image === IMAGE);
  return pinMachines({ ...loaded, groups }, record, cloud, restored);
}

test('parameters and wildcards float, and ids and exact names do not', () => {
  const groups = ['ssm:/a', 'me/a-*', 'me/a-?', 'me/a-1', 'ami-1'].map((image) => ({ image }));
  expect(listFloatingImages({ groups })).toEqual(['ssm:/a', 'me/a-*', 'me/a-?']);
});

test.each([
  ['the newest, at first', {}, 'ami-new'],
  ["the launch templates', where there is no pin", { launched: 'ami-old' }, 'ami-old'],
  ['the stored pin', { launched: 'ami-old', record: { machineImages: pin('ami-pin') } }, 'ami-pin'],
  ["the revision's, in a rollback", { launched: 'ami-old', restored: { pins: pin('ami-then') } }, 'ami-then'],
  [
    'not a pin that was never applied, in a rollback',
    { launched: 'ami-old', record: { machineImages: pin('ami-pin') }, restored: { pins: {} } },
    'ami-old',
  ],
])('the image is %s', async (_, given, id) => {
  const { resolved } = await resolve(given);
  expect(resolved).toMatchObject({ machineImages: pin(id) });
  expect(resolved.freshImages).toEqual(id === 'ami-new' ? pin(id) : {});
});

test("a revision's image that is gone stops a rollback, unless today's may stand in", async () => {
  const attempt = (mayFallBack) => resolve({ launched: 'ami-old', restored: { pins: pin('ami-gone'), mayFallBack } });
  expect((await attempt(false)).findings).toMatchObject([
    { severity: 'error', message: expect.stringMatching(/ami-gone has been deregistered.*--skip-checks/) },
  ]);
  const { resolved, findings } = await attempt(true);
  expect(resolved.machineImages).toEqual(pin('ami-old'));
  expect(findings[0]).toMatchObject({ severity: 'notice', message: expect.stringContaining('ami-gone') });
});

test("0.1.0's revisions go back to its last image, even if the first update after it is an upgrade", async () => {
  let record = { applied: { kwarmVersion: '0.1.0' }, machineImages: pin('ami-new') };
  for (const launched of ['ami-old', 'ami-new']) {
    const { resolved } = await resolve({ record, launched });
    record = {
      ...toRecordPins(record, { ...resolved, rolledBackDigests: {}, rolledBackCommits: {} }),
      applied: { kwarmVersion: '0.2.0' },
    };
    expect(getRevisionPins({ kwarmVersion: '0.1.0' }, record)).toEqual({ machineImages: pin('ami-old') });
  }
});
