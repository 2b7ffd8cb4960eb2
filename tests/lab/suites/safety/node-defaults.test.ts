import { expect, test } from 'vitest';
import { labForSuite } from '../../suite.js';
import { RunningCluster } from '../cluster/running-cluster.js';
import { callApi } from '../fields/component-parts.js';

const lab = await labForSuite();
const cluster = new RunningCluster(lab, 'defaults.lab.test');
const SAVE = '#!/bin/sh\numask 077\nprintf "%s|" "$@" >>/var/tmp/seen\n';
const ODD = `CANARY 'a' "b" $c \\ 100%`;
let worker;

/** Gives the pool's first instance. Unheld, it is stopped as it boots, and user data that is cut short never reruns. */
async function holdUntilUserDataHasRun() {
  const instance = await lab.launched(cluster.groupName());
  const letStop = lab.hold(cluster.groupName(), 'Warmed:Pending');
  await expect.poll(() => instance.journal('cloud-final')).toContain('Finished');
  letStop();
  return instance;
}

test('an instance that was parked with no hook wakes and joins once its pool has the default one', async () => {
  cluster.spec.fileAssets = [{ path: '/usr/local/bin/save', content: SAVE, mode: '0755' }];
  const script = 'printf "%s|" "$BOXED" >>/rootfs/var/tmp/seen';
  cluster.spec.hooks = [
    {
      name: 'unit',
      before: ['box.service'],
      manifest: [
        'Type=oneshot',
        String.raw`Environment=PLAIN=CANARY "ODD=CANARY 'a' \"b\" $c \\ 100%%" UNIT=%N`,
        'ExecStart=/usr/local/bin/save ${PLAIN} ${ODD} ${UNIT}',
      ].join('\n'),
    },
    {
      name: 'box',
      execContainer: { image: 'example.com/hook:1', command: ['sh', '-c', script], environment: { BOXED: ODD } },
    },
  ];
  cluster.groups.nodes.warmPool = { enableLifecycleHook: false };
  await cluster.store();
  [worker] = await Promise.all([holdUntilUserDataHasRun(), cluster.update()]);
  await worker.reaches('Warmed:Stopped');
  expect(worker.lifecycleStates).not.toContain('Warmed:Pending:Wait');

  cluster.groups.nodes.warmPool = {};
  await cluster.apply();
  await cluster.exportKubeconfig();
  await cluster.validate();
  await cluster.scale(1);
  await worker.reaches('InService', { seconds: 180 });
  expect(worker.lifecycleStates).toContain('Pending:Wait');
  await cluster.kubectl('wait', `node/${worker.id}`, '--for=condition=Ready', '--timeout=60s');
}, 500_000);

test('anonymous callers get only the health checks', async () => {
  expect((await callApi(cluster.kubeconfig, '/readyz')).status).toBe(200);
  expect((await callApi(cluster.kubeconfig, '/version')).status).toBe(401);
});

test("hooks get their variables, and the instance's other users cannot read them", async () => {
  expect(await worker.run('cat /var/tmp/seen')).toContain(`CANARY|${ODD}|unit|${ODD}|`);
  const search = 'grep -rls CANARY /etc /opt/kwarm/*.yaml /var/lib/kwarm; true';
  const asNobody = (script) => worker.run(`setpriv --reuid=65534 --regid=65534 --clear-groups bash -c '${script}'`);
  expect(await worker.run(search)).toMatch(/box.service.env[^]*config-/);
  expect(await asNobody(search)).toBe('');
  const shown = await asNobody('systemctl show unit.service box.service');
  expect(shown).toContain('EnvironmentFiles=');
  expect(shown).not.toContain('CANARY');
});
