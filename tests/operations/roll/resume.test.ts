import { expect, test } from 'vitest';
import { rolling } from './rolling.js';

const getOutcome = (world) => ({
  live: world.live('nodes'),
  sizes: [world.groups.nodes.desired, world.groups.nodes.max],
  marked: world.marked(),
  rolls: world.record.rolls,
});
const settled = (live) => ({ live, sizes: [live.length, live.length], marked: [], rolls: undefined });

test('cut off after any write, the next run ends with the same group', async () => {
  for (let cut = 1, isCut = true; isCut; cut++) {
    const world = rolling({ nodes: { live: ['1a', '2a'] } });
    const { update } = world.state;
    let writes = 0;
    world.after = () => {
      if (++writes === cut) throw new Error('killed');
    };
    world.state.update = async (change) => (await update(change), world.after());
    isCut = await world.roll().then(
      () => false,
      ({ message }) => (expect(message).toContain('killed'), true),
    );
    world.after = () => {};
    await world.roll();
    expect(getOutcome(world), `after write ${cut}`).toEqual(settled(['new1a', 'new2a']));
    expect(new Set(world.removed)).toEqual(new Set(['1a', '2a']));
    if (!isCut) expect(cut).toBeGreaterThan(10);
  }
});

test('an interrupted --force does not start again, with or without the flag', async () => {
  for (const force of [true, false]) {
    const world = rolling({ nodes: { live: ['1a', '2a'], launches: 1 } });
    await world.killAt('1a', { force: true });
    await world.roll({ force });
    expect(getOutcome(world)).toEqual(settled(['new1a', 'new2a']));
  }
});

test('after a rollback, nodes that are up to date again stay, and are uncordoned', async () => {
  const world = rolling(
    { nodes: { live: ['1a', '2a', '3a'] } },
    { versions: { 1: '1.34.1', 2: '1.34.2', 3: '1.34.1' } },
  );
  await world.killAt('1a');
  world.groups.nodes.launches = 3;
  expect(await world.reasons()).toEqual({ new1a: 'launched from template version 2, not 3 (node config)' });
  await world.roll();
  expect(getOutcome(world)).toEqual(settled(['2a', '3a', 'new2a']));
});

test('after a rollback, a broken canary does not count as capacity for the node that it was to replace', async () => {
  const world = Object.assign(rolling({ nodes: { live: ['1a'] } }), { prefix: 'bad' });
  await expect(world.roll()).rejects.toThrow('bad1a is not Ready');
  [world.groups.nodes.launches, world.prefix] = [1, 'new'];
  await world.roll();
  expect(world.log).toEqual(['grow to 2', 'bad1a', 'grow to 2', '1a']);
  expect(getOutcome(world)).toEqual(settled(['new2a']));
});

test('deleting one instance does not set off the rest of an unfinished roll', async () => {
  const world = rolling({ nodes: { live: ['1a', '2a', '3a'] } });
  await world.killAt('grow to 4');
  expect(await world.reasons({ instance: '3a' })).toEqual({ '1a': 'left by an unfinished roll', '3a': 'asked for' });
  await world.roll({ instance: '3a' });
  expect(getOutcome(world)).toEqual(settled(['2a', 'new1a', 'new2a']));
});

test('a roll of other groups leaves an unfinished one as it is', async () => {
  const world = rolling({ nodes: { live: ['1a'] }, other: { live: ['2a'] } });
  await world.killAt('grow to 2');
  await world.roll({ groups: ['other'] });
  expect({ drained: world.drained, unfinishedRolls: Object.keys(world.record.rolls) }).toEqual({
    drained: ['2a'],
    unfinishedRolls: ['nodes'],
  });
});

test('nodes are uncordoned although AWS is what has failed', async () => {
  const world = rolling({ nodes: { live: ['1a', '2a'] } });
  world.onDrain = () => {
    world.autoScaling.reset();
    world.autoScaling.rejects(new Error('The token has expired'));
  };
  await expect(world.roll()).rejects.toThrow('The token has expired');
  expect(world.marked()).toEqual([]);
});

test('an instance that someone detaches, during a run or between two, is not waited for and keeps its Node', async () => {
  const [during, between] = [0, 1].map(() => rolling({ nodes: { live: ['1a', '2a'] } }));
  during.after = (line) => line === '1a' && during.detach('2a');
  await between.killAt('1a');
  between.detach('2a');
  for (const world of [during, between]) {
    await world.roll();
    expect({ live: world.live('nodes'), rolls: world.record.rolls }).toEqual({ live: ['new1a'], rolls: undefined });
    expect(world.removed).not.toContain('2a');
  }
});
