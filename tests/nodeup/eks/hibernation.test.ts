import { expect, test } from 'vitest';
import { prepareHibernation } from '../../../src/nodeup/eks/hibernation.js';
import { failure } from '../prepare/fake-machine.js';
import { eksMachine } from './fake-eks-machine.js';

async function boundFor(target) {
  const fake = await eksMachine();
  fake.machine.metadata.read.mockResolvedValue(target);
  return fake;
}

test("an instance that is to hibernate installs EC2's hibernation agent, and waits for its end", async () => {
  const { machine, ran } = await boundFor('Warmed:Hibernated');
  await prepareHibernation(machine);
  expect(ran(/^(dnf|systemctl)/)).toEqual([
    'dnf install --assumeyes --quiet ec2-hibinit-agent',
    'systemctl start --wait hibinit-agent.service',
  ]);
});

test.each(['Warmed:Stopped', 'Warmed:Running'])('an instance bound for %s runs nothing for it', async (target) => {
  const { machine, commands } = await boundFor(target);
  await prepareHibernation(machine);
  expect(commands).toEqual([]);
});

test('a hibernation agent that fails is quoted', async () => {
  const { machine, on } = await boundFor('Warmed:Hibernated');
  on(/start --wait/, failure('failed'));
  on(/^journalctl --boot/, 'Insufficient disk space');
  await expect(prepareHibernation(machine)).rejects.toThrow('hibinit-agent.service failed: Insufficient disk space');
});
