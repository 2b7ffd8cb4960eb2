import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { redact } from '../../src/api/redaction.js';

test.for([
  ['proxy http://me:p%40ss@proxy:3128 refused', 'proxy http://*@proxy:3128 refused'],
  ['GET "https://b.s3.amazonaws.com/k?X-Amz-Signature=abc": 403', 'GET "https://b.s3.amazonaws.com/k?*": 403'],
  ['Authorization: Basic dXNlcjpwYXNz', 'Authorization: Basic *'],
  ['sent Bearer abc.def-123', 'sent Bearer *'],
  ['AWS_SECRET_ACCESS_KEY=abc HOME=/root', 'AWS_SECRET_ACCESS_KEY=* HOME=/root'],
  ['{"password": "two words", "user": "me"}', '{"password": *, "user": "me"}'],
  ["+ login --password 'two words' --api-token abcdef.0123 -v", '+ login --password * --api-token * -v'],
  ['password: hunter2', 'password: *'],
  ['id AKIAIOSFODNN7EXAMPLE key wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY', 'id * key *'],
  [`the Hub refused hf_${'aB'.repeat(17)}`, 'the Hub refused *'],
  ['as eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.c2ln', 'as *'],
  ['&Container{Name:a,Env:[]EnvVar{EnvVar{Name:A,Value:b}}', '&Container{Name:a,Env:[]EnvVar*'],
])('the secret in %j is masked by its shape', ([text, masked]) => {
  expect(redact(text)).toBe(masked.replaceAll('*', '(sensitive)'));
});

test.for([
  `Pulling registry.k8s.io/pause@sha256:${'0123456789abcdef'.repeat(4)}`,
  'Cannot fetch hf://org/model@main: failed to fetch anonymous token: unexpected status 401',
  'Basic authentication failed; --token-auth-file=/etc/kubernetes/pki/tokens.csv',
  'the flag --token is unknown; use --password --password-stdin',
  'unrecognized feature gate: MatchLabelKeysInPodTopologySpreadSelectorMerge',
  'arn:aws:sts::111122223333:assumed-role/nodes.example.com/i-0123456789abcdef0 may not',
])('%j stays as it is', (text) => {
  expect(redact(text)).toBe(text);
});

test('nothing is left of a private key, with or without its first lines', () => {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const lines = privateKey.export({ type: 'sec1', format: 'pem' }).trim().split('\n');
  const texts = [lines.map((line) => `12:00 hook: ${line}`).join('\n'), lines.slice(2).join(' | ')];
  const body = lines.slice(1, -1);
  expect(texts.map((text) => body.filter((line) => redact(text).includes(line)))).toEqual([[], []]);
});

test('a known secret is masked line by line, percent-encoded and in base64', () => {
  const text = `a: first line\nb: second line\n${encodeURIComponent('p@ss/word')} ${btoa('p@ss/word')}`;
  expect(redact(text, ['first line\n  second line', 'p@ss/word']).replaceAll('(sensitive)', '*')).toBe(
    'a: *\nb: *\n* *',
  );
});

test('a file that is printed whole does not take the next line with it', () => {
  expect(redact('before\nthe-whole-file\nafter', ['the-whole-file\n'])).toBe('before\n(sensitive)\nafter');
});
