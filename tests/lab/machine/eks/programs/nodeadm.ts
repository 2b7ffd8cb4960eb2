/** `nodeadm init`, as the image's two units call it. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { callAws, readMetadata } from './aws-access.js';
import { CONTAINERD_CONFIG, formatContainerdConfig, formatKubeletFiles, isFormat2 } from './daemon-files.js';
import { mergeSpecs, readSpecs } from './node-config.js';

async function main() {
  const options = {
    skip: { type: 'string' },
    'config-source': { type: 'string', multiple: true },
    'config-cache': { type: 'string' },
  };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  const { skip, 'config-source': sources, 'config-cache': cache } = values;
  if (positionals.join() !== 'init' || !sources || !cache)
    throw new Error("The lab has only the units' own `nodeadm init`");

  const specs = [];
  for (const source of sources) specs.push(...(await readSource(source)).flatMap(readSpecs));
  const spec = mergeSpecs(specs);
  const hasChanged = existsSync(cache) && readFileSync(cache, 'utf8') !== JSON.stringify(spec);
  if (skip !== 'config' || hasChanged) {
    await configure(spec);
    write(cache, JSON.stringify(spec));
  }
  if (skip === 'run') return;
  write('/run/nodeadm/init', '');
  await restart('containerd.service');
  await restart('kubelet.service');
}

async function readSource(source) {
  if (source === 'imds://user-data') return [await readMetadata('user-data')];
  const folder = new URL(source).pathname;
  const names = readdirSync(folder).filter((name) => /\.(ya?ml|json)$/i.test(name));
  return names.sort().map((name) => readFileSync(join(folder, name)));
}

async function configure(spec) {
  const identity = JSON.parse(await readMetadata('dynamic/instance-identity/document'));
  const query = { Action: 'DescribeInstances', Version: '2016-11-15', 'InstanceId.1': identity.instanceId };
  const [, dnsName] = /<privateDnsName>(.+?)</.exec(await callAws({ service: 'ec2', region: identity.region, query }));
  write(CONTAINERD_CONFIG, formatContainerdConfig(spec.containerd));
  if (isFormat2(spec.containerd)) write(CONTAINERD_CONFIG, execFileSync('containerd', ['config', 'migrate']));
  for (const [path, text] of Object.entries(formatKubeletFiles(spec, { ...identity, dnsName }))) write(path, text);
  console.log('Configured containerd and kubelet');
}

/** It does not wait for the job, but for the unit to be active, however long that takes. */
async function restart(unit) {
  const systemctl = (...args) => execFileSync('systemctl', [...args, unit], { encoding: 'utf8' }).trim();
  console.log(`Restarting ${unit}`);
  systemctl('restart', '--no-block');
  while (systemctl('show', '--value', '--property=ActiveState') !== 'active') await sleep(250);
  console.log(`${unit} is active`);
}

function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

void main();
