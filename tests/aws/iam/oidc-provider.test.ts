import { GetOpenIDConnectProviderCommand, ListOpenIDConnectProvidersCommand } from '@aws-sdk/client-iam';
import { expect, test } from 'vitest';
import { oidcProvider } from '../../../src/aws/iam/oidc-provider.js';
import { listCalls, listInputs, mockCloud, OWNED } from '../mock-cloud.js';

const buildProviderArn = (name) => `arn:aws:iam::111122223333:oidc-provider/${name}`;

function account() {
  const { cloud, iam } = mockCloud();
  const names = ['keys.example.com/ours', 'keys.example.com/theirs', 'oidc.eks.us-east-1.amazonaws.com/id/A'];
  iam
    .on(ListOpenIDConnectProvidersCommand)
    .resolves({ OpenIDConnectProviderList: names.map((name) => ({ Arn: buildProviderArn(name) })) });
  iam
    .on(GetOpenIDConnectProviderCommand, { OpenIDConnectProviderArn: buildProviderArn(names[0]) })
    .resolves({ ClientIDList: ['b', 'a'], Tags: OWNED });
  return { cloud, iam };
}

test("only a tagged provider is the cluster's, and EKS's are not even read", async () => {
  const { cloud, iam } = account();
  expect(await oidcProvider.list(cloud)).toMatchObject([
    { name: 'keys.example.com/ours', fields: { ClientIDs: ['a', 'b'] } },
  ]);
  expect(await oidcProvider.foreign(['keys.example.com/theirs', 'new.example.com'], cloud)).toEqual([
    'keys.example.com/theirs',
  ]);
  expect(listInputs(iam, GetOpenIDConnectProviderCommand)).toHaveLength(2);
});

test('a new audience is added before an old one goes', async () => {
  const { cloud, iam } = account();
  const [existing] = await oidcProvider.list(cloud);
  iam.resetHistory();
  await oidcProvider.update(existing, { ...existing.fields, ClientIDs: ['a', 'c'] }, cloud);
  expect(listCalls(iam)).toEqual(['AddClientIDToOpenIDConnectProvider', 'RemoveClientIDFromOpenIDConnectProvider']);
  expect(iam.calls().map(({ args }) => args[0].input.ClientID)).toEqual(['c', 'b']);
});
