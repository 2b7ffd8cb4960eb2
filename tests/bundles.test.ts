import { isAscii } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

// esbuild escapes strings, but not regular expressions. One such character adds 3 MiB to the agent as it loads.
test.for(['agent', 'control-plane-agent', 'eks-agent', 'controller'])(
  'the %s is all ASCII, so that V8 keeps its source at one byte a character',
  (program) => {
    expect(isAscii(readFileSync(`dist/${program}.mjs`))).toBe(true);
  },
);

// A function that is exported beside a schema brings all of TypeBox into each program that calls it.
test('the schemas are compiled, so no program holds TypeBox', () => {
  expect(readFileSync('dist/THIRD-PARTY-NOTICES.txt', 'utf8').match(/^(@sinclair\/typebox|yaml) /gm)).toEqual([
    'yaml ',
  ]);
});
