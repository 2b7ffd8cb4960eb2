import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { userDataScripts } from './user-data.js';

const [FIRST, SECOND] = ['#!/bin/sh\n\necho first\n', '#!/bin/sh\necho second\n'];

test('a script is run as it is, compressed or not', () => {
  expect([Buffer.from(FIRST), gzipSync(FIRST)].map(userDataScripts)).toEqual([[FIRST], [FIRST]]);
});

test('the parts of a MIME message are run in order', () => {
  const part = ['--edge', 'Content-Type: text/x-shellscript'];
  const message = [
    ...['Content-Type: multipart/mixed; boundary="edge"', 'MIME-Version: 1.0', ''],
    ...[...part, '', FIRST],
    ...[...part, 'Content-Transfer-Encoding: base64', '', btoa(SECOND)],
    '--edge--',
  ];
  expect(userDataScripts(Buffer.from(message.join('\r\n')))).toEqual([FIRST, SECOND]);
});

test("nodeadm's part is left to nodeadm", () => {
  const message = [
    ...['Content-Type: multipart/mixed; boundary="edge"', ''],
    ...['--edge', 'Content-Type: application/node.eks.aws; charset="utf-8"', '', 'kind: NodeConfig'],
    ...['--edge', 'Content-Type: text/x-shellscript', '', FIRST],
    '--edge--',
  ];
  expect(userDataScripts(Buffer.from(message.join('\n')))).toEqual([FIRST]);
});

test('cloud-config is refused rather than ignored', () => {
  expect(() => userDataScripts(Buffer.from('#cloud-config\nruncmd: []\n'))).toThrow('#cloud-config');
});
