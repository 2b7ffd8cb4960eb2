import { expect, onTestFinished, test, vi } from 'vitest';
import { launchTemplate } from '../../../src/aws/compute/launch-template.js';
import { checkSurges } from '../../../src/operations/capacity/surges.js';
import { parseLifecycleState } from '../../../src/pool/lifecycle.js';
import { awsError } from '../../aws/mock-cloud.js';
import { mockPools } from '../pools/mock-pools.js';
import { G, mockAccount, running } from './mock-account.js';

/** A group with one node and three parked instances, of which those in these states are due. */
function setUp(limit, ...states) {
  const pools = mockPools({ gpu: { size: 3, instances: [{ state: 'InService' }, {}, {}, {}] } });
  const mocks = mockAccount({ limits: { [G]: limit }, instances: [running('i-a0')] }, pools);
  const list = vi.spyOn(launchTemplate, 'list');
  list.mockResolvedValue([{ outputs: { id: 'lt-1' }, fields: { InstanceType: 'g5.xlarge' } }]);
  onTestFinished(() => list.mockRestore());
  const instances = states.map((name) => ({ state: parseLifecycleState(name) }));
  const check = () =>
    checkSurges(mocks.cloud, [{ name: 'gpu', autoScalingGroup: 'gpu', role: 'Node', instances }], () => 1);
  return { ...mocks, check };
}

const PARKED = 'Warmed:Stopped';

test.for([
  [12, [PARKED, PARKED], []],
  [12, [PARKED, PARKED, PARKED], [/^A refresh of gpu can warm 2 of 3 .* refreshSurge is at most 2: .*L-DB2E81BA/]],
  [4, [PARKED], [/can warm 0 of 1 replacements at once, so it will fail/]],
  [8, ['InService'], []],
  [4, ['InService'], [/^A roll of gpu can add 0 of the 1 .* cost a parked instance/]],
])('with a quota of %i, replacing %j gives the notices that apply', async ([limit, states, patterns]) => {
  expect(await setUp(limit, ...states).check()).toEqual(patterns.map((each) => expect.stringMatching(each)));
});

test('a roll with nothing to replace asks nothing', async () => {
  const { check, quotas, autoScaling } = setUp(0);
  expect({ notices: await check(), calls: [...quotas.calls(), ...autoScaling.calls()] }).toEqual({
    notices: [],
    calls: [],
  });
});

test('a roll goes on without access to the quotas', async () => {
  const { check, quotas } = setUp(0, PARKED);
  quotas.reset();
  quotas.rejects(awsError('AccessDeniedException', 'denied'));
  expect(await check()).toEqual(['The vCPU quotas could not be checked in full: denied']);
});
