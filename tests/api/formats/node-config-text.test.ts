import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseKubeadmNodeConfig } from '../../../src/api/formats/node-config-text.js';
import { CONFIG } from '../../nodeup/fakes.js';

test('a node config is read from YAML', () => {
  expect(parseKubeadmNodeConfig(stringify(CONFIG))).toEqual(CONFIG);
});

test('a node config of a later format is refused as that', () => {
  expect(() => parseKubeadmNodeConfig(stringify({ formatVersion: 2 }))).toThrow(
    'has format 2, and this kwarm reads up to 1',
  );
});

test('a damaged node config is refused by its field', () => {
  expect(() => parseKubeadmNodeConfig(stringify({ ...CONFIG, region: 1 }))).toThrow('/region');
});
