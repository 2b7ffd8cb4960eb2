import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { BOOTSTRAP } from '../../src/model/user-data/bootstrap.js';
import { planEks } from './eks/plans.js';
import { planManifests } from './plans.js';

/** After a change that is meant to show here, run `npx vitest run tests/model/golden.test.ts --update` and read the diff. */

const profileRoles = new Map([['own', 'own-role']]);
const entryRoles = [{ name: 'own-role', arn: 'arn:aws:iam::111122223333:role/own-role', id: 'AROAEXAMPLE' }];

const PLANS = {
  minimal: planManifests,
  full: (manifests) =>
    planManifests(manifests, undefined, {
      ownBucket: 'state',
      secretRegistries: ['registry.example.com'],
      profileRoles,
    }),
  eks: (manifests) => planEks(manifests, { profileRoles, entryRoles }),
};

test.for(Object.keys(PLANS))('the %s cluster gives its golden plan, node configs and user data', async (name) => {
  const manifests = readFileSync(new URL(`golden/${name}/manifests.yaml`, import.meta.url), 'utf8');
  const { changes, listNeeds } = PLANS[name](manifests);
  const files = {};
  const plan = changes.map(({ kind, name, fields: { Contents, UserData, PolicyDocument, ...fields } }) => {
    if (Contents) files[kind === 'WarmPoolContent' ? `content-${name}.txt` : `${name}.txt`] = Contents;
    if (UserData) files[`user-data-${name}.txt`] = UserData.replace(BOOTSTRAP, '# See ../bootstrap.txt\n');
    const title = `${kind}/${name}`;
    return {
      title,
      needs: listNeeds(title).sort(),
      ...fields,
      PolicyDocument: PolicyDocument && JSON.parse(PolicyDocument),
    };
  });
  files['plan.yaml'] = stringify(JSON.parse(JSON.stringify(plan)), { lineWidth: 0 });

  for (const [file, text] of Object.entries(files)) await expect(text).toMatchFileSnapshot(`golden/${name}/${file}`);
});

test('the bootstrap script in all user data is the golden one', async () => {
  await expect(BOOTSTRAP).toMatchFileSnapshot('golden/bootstrap.txt');
});
