import { STSClient } from '@aws-sdk/client-sts';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from '../../src/operations/connect.js';
import { ClusterState } from '../../src/state/cluster-state.js';
import { DOCKER_SECRET, listSecretRegistries } from '../../src/state/docker-secret.js';
import { readSecret } from '../../src/state/secrets.js';
import { createFolderStore } from '../../src/state/folder-store.js';
import { formatStored } from '../../src/state/stored-json.js';
import { cluster, controlPlane, group } from '../manifests.js';
import { planManifests } from '../model/plans.js';
import { scratch } from '../scratch.js';

const TOKEN = { '444455556666.dkr.ecr.eu-west-1.amazonaws.com': { username: 'AWS', password: 'expired' } };
const OTHER = { 'nvcr.io': { username: 'me', password: 'kept' } };

/** A secret as 0.1.0 stored it. */
async function storing(auths) {
  const state = new ClusterState(createFolderStore(scratch()), 'test.example.com');
  await state.store.write(state.key('secrets/dockerconfig.json'), formatStored({ formatVersion: 1, auths }));
  const sts = mockClient(STSClient);
  sts.resolves({ Account: '111111111111' });
  onTestFinished(() => sts.restore());
  const { cloud } = await connect(state, { id: 'id' }, { region: 'us-east-1', configBase: 's3://bucket/base' });
  return {
    published: await cloud.secrets.byName.get('dockerconfig').read(),
    secretRegistries: listSecretRegistries(await readSecret(state, DOCKER_SECRET)),
  };
}

test('a stored ECR token is not published to nodes', async () => {
  expect(await storing({ ...TOKEN, ...OTHER })).toEqual({
    published: formatStored({ formatVersion: 1, auths: OTHER }),
    secretRegistries: ['nvcr.io'],
  });
});

test('a secret that held only an ECR token stays readable, since older agents read it before they use their role', async () => {
  const { published, secretRegistries } = await storing(TOKEN);
  const plan = planManifests([cluster(), controlPlane(), group()], undefined, { secretRegistries });
  expect(JSON.parse(published).auths).toEqual({});
  expect(plan.titles).toContain('create Secret/dockerconfig');
  expect(JSON.stringify(plan.statements('nodes'))).toContain('secrets/dockerconfig.json');
  expect(plan.nodeConfig('nodes')).not.toHaveProperty('secretRegistries');
});
